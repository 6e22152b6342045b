package guard_test

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/pkg/flow"
)

// tree maps paths to content. A link's content is "-> " and its target.
type tree map[string]string

func (t tree) file(path string) guard.File {
	content, exists := t[path]
	if !exists {
		return guard.File{}
	}
	file := guard.File{Path: path, ID: content, Size: int64(len(content)), Content: []byte(content)}
	target, isLink := strings.CutPrefix(content, "-> ")
	file.Kind = "100644"
	if isLink {
		file.Kind, file.Content = guard.Link, []byte(target)
	}
	return file
}

// changes is a repository that holds one comparison.
type changes []guard.Change

func between(before, after tree) (all changes) {
	both := tree{}
	maps.Copy(both, before)
	maps.Copy(both, after)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		all = append(all, guard.Change{Old: before.file(path), New: after.file(path)})
	}
	return all
}

func renamed(from, to, content string) changes {
	return changes{{Old: tree{from: content}.file(from), New: tree{to: content}.file(to)}}
}

func edited(path, before, after string) changes {
	return between(tree{path: before}, tree{path: after})
}

func (c changes) WalkChanges(_ context.Context, _, _ string, visit func(guard.Change) error) error {
	for _, change := range c {
		if change.Old.Path == change.New.Path && change.Old.ID == change.New.ID {
			continue
		}
		if err := visit(change); err != nil {
			return err
		}
	}
	return nil
}

func (c changes) ListFiles(context.Context, string) (files []guard.File, _ error) {
	for _, change := range c {
		if change.Old.Path != "" {
			files = append(files, guard.File{Path: change.Old.Path, Kind: change.Old.Kind, ID: change.Old.ID})
		}
	}
	return files, nil
}

func (c changes) ReadFiles(_ context.Context, files []guard.File) (read []guard.File, _ error) {
	for _, file := range files {
		read = append(read, tree{file.Path: file.ID}.file(file.Path))
	}
	return read, nil
}

func (c changes) check(t *testing.T, rules guard.Rules) guard.Report {
	t.Helper()
	report, err := guard.Check(t.Context(), c, "base", "work", rules)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// expect wants one finding for each beginning that is given.
func expect(t *testing.T, what string, got []flow.Finding, want ...string) {
	t.Helper()
	want = slices.DeleteFunc(want, func(text string) bool { return text == "" })
	if !slices.EqualFunc(got, want, func(f flow.Finding, text string) bool {
		return strings.HasPrefix(f.String(), text)
	}) {
		t.Errorf("%.200s: got %q, want %q", what, got, want)
	}
}

func random(alphabet string, length int) string {
	source, text := rand.New(rand.NewPCG(1, uint64(length))), make([]byte, length)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

const (
	upper   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters = upper + "abcdefghijklmnopqrstuvwxyz"
	mixed   = letters + "0123456789"
	hex     = "0123456789abcdef"
)

func token() string { return "ghp_" + random(mixed, 36) }

func privateKey(seed string) string {
	der, _ := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(strings.Repeat(seed, ed25519.SeedSize))))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestEachKindOfCredentialIsRefusedAndMasked(t *testing.T) {
	t.Parallel()
	for _, credential := range []string{
		privateKey("a"), strings.ReplaceAll(privateKey("a"), "\n", `\n`),
		strings.ReplaceAll(privateKey("a"), "\n", "\r\n  "),
		token(), "github_pat_" + random(mixed, 82), "glpat-" + random(mixed, 20),
		"AGE-SECRET-KEY-1" + random(upper, 58),
		"AKIA" + random(upper, 16), "ASIA" + random(upper, 16), "AIza" + random(mixed, 35),
		"GOCSPX-" + random(mixed, 28), "ya29." + random(mixed, 90),
		"sk-ant-api03-" + random(mixed, 95), "sk-proj-" + random(mixed, 58) + "T3BlbkFJ" + random(mixed, 58),
		"sk-or-v1-" + random(hex, 64),
		"hf_" + random(letters, 34), "lin_api_" + random(mixed, 40), "xoxb-1-2-" + random(mixed, 24),
		"https://hooks.slack.com/services/T1/B1/" + random(mixed, 24),
		"https://discord.com/api/webhooks/1/" + random(mixed, 68),
		"sk_live_" + random(mixed, 24), "rk_live_" + random(mixed, 24),
		"SG." + random(mixed, 22) + "." + random(mixed, 43),
		"npm_" + random(mixed, 36), "pypi-AgE" + random(mixed, 80), "dckr_pat_" + random(mixed, 27),
		"dop_v1_" + random(hex, 64), "hvs." + random(mixed, 95),
	} {
		text := fmt.Sprintf("first line\nkey = \"%s\"\n", credential)
		refused := edited("app.ini", "", text).check(t, guard.Rules{}).Refused
		expect(t, credential, refused, "app.ini holds a")
		said := fmt.Sprint(refused)
		if !strings.Contains(said, "on line 2") || strings.Contains(said+guard.Mask(text), credential) {
			t.Errorf("want the line named and the credential masked, got %s and %s", said, guard.Mask(text))
		}
	}
}

func TestWhatCountsAsANewCredential(t *testing.T) {
	t.Parallel()
	encoded := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(encoded)
	header, _, _ := strings.Cut(privateKey("a"), "\n")
	for name, test := range map[string]struct {
		changes
		want string
	}{
		"a known secret": {edited("f", "", "x the-secret x"), "f holds a real credential on line 1"},
		"in UTF-16": {
			edited("f", "", strings.Join(strings.Split(token(), ""), "\x00")), "f holds a GitHub token",
		},
		"appended to UTF-16": {edited("f", "\xff\xfea\x00", "\xff\xfea\x00\n"+token()), "f holds a GitHub token"},
		"after an escape":    {edited("f", "", `a\n`+token()), "f holds a GitHub token"},
		"beside an old one": {
			edited("f", token(), token()+"\nthe-secret"), "f holds a real credential on line 2",
		},
		"another key":              {edited("f", privateKey("a"), privateKey("b")), "f holds a private key"},
		"in a name":                {renamed("f", token(), "x"), "[redacted] has a GitHub token in its name"},
		"in a file with odd names": {edited("a\nb", "", token()), `"a\nb" holds`},
		"an old one":               {edited("f", token()+"\nthe-secret", "more\nthe-secret\n"+token()), ""},
		"an old key, indented": {
			edited("f", privateKey("a"), strings.ReplaceAll(privateKey("a"), "\n", "\n  ")), "",
		},
		"a placeholder": {
			edited("f", "", "ghp_"+strings.Repeat("x", 36)+" AKIA"+random(upper, 9)+"EXAMPLE"), "",
		},
		"code that reads keys": {edited("f", "", "if (pem.startsWith('"+header+"')) return parse(pem)"), ""},
		"encoded data":         {edited("f", "", base64.URLEncoding.EncodeToString(encoded)+"x"+token()), ""},
	} {
		expect(t, name, test.check(t, guard.Rules{Secrets: []string{"the-secret"}}).Refused, test.want)
	}
}

func TestAFileIsJudgedAlikeHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const secret = "pässword\nof two lines"
	const before, after = "def test_a(): pass\n", "<<<<<<< ours\n@unittest.skip\n" + secret + "\n"
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			save := func(text string) string {
				content, _ := saved.NewEncoder().String(strings.ReplaceAll(text, "\n", lineEnd))
				return content
			}
			report := edited("test_a.py", save(before), save(after)).check(t, guard.Rules{Secrets: []string{secret}})
			expect(t, name+lineEnd, report.Refused, "test_a.py holds a real credential on line 3")
			noted := slices.DeleteFunc(report.Noted, func(f flow.Finding) bool {
				return strings.HasPrefix(f.Text, "is binary")
			})
			expect(t, name+lineEnd, noted, "test_a.py skips", "test_a.py has new conflict",
				"test_a.py no longer has 1 test")
		}
	}
}

func TestAChangeToASubmoduleIsRefusedOnce(t *testing.T) {
	t.Parallel()
	rules := guard.Rules{Submodules: []string{"vendor/lib"}}
	for name, test := range map[string]changes{
		"edits":             between(tree{"vendor/lib/a": "1"}, tree{"vendor/lib/a": "2", "vendor/lib/b": "2"}),
		"moved out":         renamed("vendor/lib/a", "a", "1"),
		"a file in its way": between(nil, tree{"vendor": "1"}),
	} {
		expect(t, name, test.check(t, rules).Refused, "vendor/lib is a submodule")
	}
	expect(t, "beside it", between(nil, tree{"vendor/library": "1", "vendor/li": "1"}).check(t, rules).Refused)
}

func TestLinks(t *testing.T) {
	t.Parallel()
	old := tree{"system": "-> /etc", "a/up": "-> x/../.."}
	for want, added := range map[string]tree{
		"":                {"a/b": "-> ../c", "here": "-> .", "loop": "-> loop", "dangling": "-> a/nothing"},
		"absolute is a":   {"absolute": "-> /etc/passwd"},
		"a/climbs is a":   {"a/climbs": "-> ../../x"},
		"returns is a":    {"returns": "-> ../work/x"},
		"settings is a":   {"settings": "-> .git/config"},
		"chained is a":    {"here": "-> .", "chained": "-> here/.."},
		"by-old-one is a": {"by-old-one": "-> system/passwd"},
		"a/up is a":       {"a/x": "-> ."},
	} {
		maps.Copy(added, old)
		expect(t, fmt.Sprint(added), between(old, added).check(t, guard.Rules{}).Refused, want)
	}
}

func TestProtectedPatterns(t *testing.T) {
	t.Parallel()
	rules := guard.Rules{
		Protected: append(guard.DefaultProtected(), "*.tf", "/VERSION", "./deploy/", "db/**/schema.sql"),
	}
	for path, protected := range map[string]bool{
		".github/workflows/ci.yml": true, ".GitHub/Workflows/ci.yml": true, ".claude": true,
		"web/.claude/settings.json": true,
		"infra/main.tf":             true, "VERSION": true, "deploy/a/b": true, "db/schema.sql": true,
		"db/a/b/schema.sql": true,
		".github/README.md": false, "docs/.github/workflows/ci.yml": false, "lib/VERSION": false, "deployment": false,
		"CLAUDE.md": false,
	} {
		if got := edited(path, "a", "b").check(t, rules).Protected; (len(got) == 1) != protected {
			t.Errorf("%s: got %q, want protected to be %t", path, got, protected)
		}
	}
	expect(t, "links",
		between(nil, tree{".vscode": "-> mine", "db": "-> mine", "other": "-> mine"}).check(t, rules).Protected,
		".vscode was added", "db was added")
	expect(t, "moved out", renamed(".mcp.json", "off.json", "{}").check(t, rules).Protected, ".mcp.json was removed")
	expect(t, "moved in", renamed("off.json", ".mcp.json", "{}").check(t, rules).Protected, ".mcp.json was added")

	rules.Allowed = edited("VERSION", "1", "2").check(t, rules).Stamps
	report := between(tree{"VERSION": "1"}, tree{"VERSION": "2", "main.tf": "2"}).check(t, rules)
	expect(t, "allowed", report.Noted, "VERSION is protected, and was changed with")
	expect(t, "another file", report.Protected, "main.tf was added")
	expect(t, "other content", edited("VERSION", "1", "3").check(t, rules).Protected, "VERSION was changed")
}

func TestWhatIsPointedOut(t *testing.T) {
	t.Parallel()
	const goTest, makefile = "func TestA(t *testing.T) {\n}\n", "build:\n\tcc a.c\ntest: build\n\t./a.out\n"
	conflict := strings.Repeat("<", 7) + " ours\na\n=======\nb\n" + strings.Repeat(">", 7) + " theirs\n"
	for _, test := range []struct {
		changes
		want string
	}{
		{between(tree{"a_test.go": goTest}, nil), `a_test.go no longer has 1 test: "TestA"`},
		{between(tree{"tests/check.sh": "true"}, nil), "tests/check.sh belongs to the tests, and was deleted"},
		{between(tree{"a_test.go": goTest}, tree{"b_test.go": goTest}), ""},
		{renamed("a_test.go", "b_test.go", goTest), ""},
		{renamed("a_test.go", "a_test.go.off", goTest), "a_test.go was renamed"},
		{renamed("tests/test_a.py", "tests/old_a.py", "def test_a(): pass"), "tests/test_a.py was renamed"},
		{edited("a_test.go", goTest, "// "+goTest), "a_test.go no longer has 1 test"},
		{edited("a_test.go", goTest, goTest+"func TestB(t *testing.T) {}"), ""},
		{
			edited("test_a.py", "\uFEFFdef test_a():\r\n  pass\r\nasync def test_b():\r\n", ""),
			`test_a.py no longer has 2 tests: "test_a", "test_b"`,
		},
		{
			edited("a.test.ts", "it('adds', () => {})\n  test(\"it's\", f)", "it('adds', () => {})"),
			`a.test.ts no longer has 1 test: "it's"`,
		},
		{edited("src/lib.rs", "#[test]\n#[should_panic]\nfn adds() {}", ""), `src/lib.rs no longer has 1 test: "adds"`},
		{edited("ATest.java", "  @Test\n  public void adds() {}", ""), `ATest.java no longer has 1 test: "adds"`},
		{edited("ATest.kt", "  @Test\n  fun `adds two`() {}", ""), `ATest.kt no longer has 1 test: "adds two"`},
		{
			edited("ATests.cs", "[TestMethod]\npublic void Adds() {}\n[TestCase(1)]\npublic void Halves(int n) {}", ""),
			`ATests.cs no longer has 2 tests: "Adds", "Halves"`,
		},
		{edited("ATests.cs", "[TestFixture]\nclass ATests {}", ""), ""},
		{
			edited("a.test.js", "it.each([\n  [1, f(2)],\n])('adds %i', f)\ntest.each`\n  a\n`(\"halves\", f)", ""),
			`a.test.js no longer has 2 tests: "adds %i", "halves"`,
		},

		{edited("a_test.go", goTest, goTest+`t.Skip("flaky")`), "a_test.go skips tests in 1 new place"},
		{edited("a_test.go", goTest, "//go:build never\n"+goTest), "a_test.go skips"},
		{edited("a_test.go", "t.Skip()", "\n\tt.Skip()"), ""},
		{edited("test_a.py", "", "@pytest.mark.xfail\n@unittest.skip('x')"), "test_a.py skips tests in 2 new places"},
		{edited("a.spec.js", "it('a', f)", "it.skip('a', f)"), "a.spec.js skips"},
		{edited("a.spec.js", "it('a', f)", "it.only('a', f)"), "a.spec.js skips"},
		{edited("a.spec.js", "it('a', f)", "xit('a', f)"), "a.spec.js skips"},
		{edited("src/lib.rs", "", "#[ignore]"), "src/lib.rs skips"},
		{edited("ATest.java", "", "@Disabled"), "ATest.java skips"},
		{edited("reader.go", "", "r.Skip(4)"), ""},

		{
			edited("package.json", `{"scripts": {"test": "jest"}}`, `{"scripts": {"test": "true"}}`),
			"package.json changes how",
		},
		{
			edited("package.json", `{"scripts": {"test": "npm run unit", "unit": "jest"}}`,
				`{"scripts": {"test": "npm run unit", "unit": "true"}}`), "package.json changes how",
		},
		{
			edited("package.json", `{"scripts": {"test": "jest"}}`,
				"\uFEFF"+`{"version": "2", "scripts": {"test":"jest", "start": "node ."}}`), "",
		},
		{edited("Makefile", makefile, makefile+"\t-true\n"), "Makefile changes how"},
		{edited("Makefile", makefile, "CC = gcc\n"+makefile), ""},
		{
			edited("pyproject.toml", "[tool.pytest.ini_options]\n", "[tool.pytest.ini_options]\n\naddopts = '-k a'\n"),
			"pyproject.toml changes how",
		},
		{
			edited("pyproject.toml", "[tool.pytest.ini_options]\n[project]\n",
				"[tool.pytest.ini_options]\n[project]\nname = 'a'\n"), "",
		},
		{between(nil, tree{"conftest.py": "collect_ignore = ['a']"}), "conftest.py changes how"},
		{edited("my tools/verify", "a", "b"), "my tools/verify changes how"},
		{edited("verify", "a", "b"), ""},

		{edited("a.c", "", conflict), "a.c has new conflict markers"},
		{edited("a.md", conflict, "Title\n=======\n"+conflict), ""},
		{edited("logo.png", "", "PNG\x00"), "logo.png is binary"},
		{edited("AGENTS.md", "a", "b"), "AGENTS.md instructs agents"},
	} {
		report := test.check(t, guard.Rules{TestCommand: `lint && "./my tools/verify" --all`})
		expect(t, test.changes[0].Old.ID+" → "+test.changes[0].New.ID, report.Noted, test.want)
		expect(t, "refused", report.Refused)
	}
}

func TestAChangeToWhatTheTestCommandRunsIsPointedOut(t *testing.T) {
	t.Parallel()
	const (
		scripts  = `{"scripts": {"verify": "npm run all", "all": "npm run verify;npm run unit", "unit": "RUNNER", "preunit": "HOOK", "start": "OTHER"}}`
		makefile = ".PHONY: verify unit start\nstart:\n\tOTHER\nverify: unit\n\t$(MAKE) last\nunit quick: " +
			"a.out\n\n# why\n\tRUNNER\nlast:\n\tHOOK\n"
	)
	for _, test := range []struct {
		command, file, content string
		// noted says which parts of the content bear on the tests.
		noted map[string]bool
	}{
		{"npm run verify", "package.json", scripts, map[string]bool{"RUNNER": true, "HOOK": true, "OTHER": false}},
		{"go test ./...", "package.json", scripts, map[string]bool{"RUNNER": false}},
		{"make -j2 verify", "Makefile", makefile, map[string]bool{"RUNNER": true, "HOOK": true, "OTHER": false}},
		{"go test ./...", "Makefile", makefile, map[string]bool{"RUNNER": false}},
		{"just test", "justfile", "test:\n  RUNNER", map[string]bool{"RUNNER": true}},
		{"task test", "Taskfile.yml", "tasks: {test: RUNNER}", map[string]bool{"RUNNER": true}},
		{"bundle exec rake", "Rakefile", "task(:default) { RUNNER }", map[string]bool{"RUNNER": true}},
		{"go test ./...", "justfile", "start:\n  OTHER", map[string]bool{"OTHER": false}},
	} {
		for part, noted := range test.noted {
			got := edited(test.file, test.content, strings.Replace(test.content, part, "true", 1)).check(t,
				guard.Rules{TestCommand: test.command}).Noted
			if (len(got) == 1) != noted {
				t.Errorf("with %q, a change to %s in %s gave %q, want noted to be %t", test.command, part, test.file,
					got, noted)
			}
		}
	}
}

func TestAPatternWrittenForWindowsIsRefused(t *testing.T) {
	t.Parallel()
	for pattern, refused := range map[string]bool{
		`.github\workflows`: true, `deploy\.env`: true, `app/\[id\]/page.tsx`: false, `my\ file`: false,
	} {
		if err := guard.CheckPattern(pattern); (err != nil) != refused {
			t.Errorf("%s: got %v, want refused to be %t", pattern, err, refused)
		}
	}
}
