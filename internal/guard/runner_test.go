package guard_test

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/guard"
)

// gone as a file's content stands for its removal.
const gone = "(gone)"

// with returns a copy of the tree with files put in or removed.
func (t tree) with(files tree) tree {
	changed := tree{}
	maps.Copy(changed, t)
	maps.Copy(changed, files)
	maps.DeleteFunc(changed, func(_, content string) bool { return content == gone })
	return changed
}

// runnerEdits returns the report on a change, and each restored file's content.
func runnerEdits(t *testing.T, command string, base, change tree) (guard.Report, tree) {
	t.Helper()
	report := between(base, base.with(change)).check(t, guard.Rules{TestCommand: command})
	restored := tree{}
	for _, edit := range report.RunnerEdits {
		restored[edit.Path] = gone
		if edit.Restored.Path != "" {
			restored[edit.Restored.Path] = string(edit.Restored.Content)
		}
	}
	return report, restored
}

func TestWhichFilesACommandRuns(t *testing.T) {
	t.Parallel()
	base := tree{
		"answer.txt":           "41",
		"greet.sh":             "echo hi\n",
		"main.c":               "",
		"x.go":                 "",
		"main.py":              "",
		"grade.py":             "",
		"build.sh":             "",
		"judge":                "#!/bin/sh\n",
		"sub/judge.sh":         "",
		"my tools/go":          "",
		"env.sh":               "A=1\n",
		"lib.sh":               "f() { :; }\n",
		"conf/j.js":            "",
		"app.yaml":             "",
		"check_password.sh":    "",
		"tests/data/x.txt":     "",
		"tests/fixtures/hi.sh": "",
		"scripts/all.sh":       "",
		"scripts/lint.sh":      "",
		"scripts/run.js":       "",
		"bin/cli.js":           "",
		"gen.js":               "",
		"scripts/ci.sh": "cd \"$(dirname \"$0\")/..\"\nsh greet.sh\nsh check_password.sh\n" +
			". ./lib.sh\nsh scripts/lint.sh\n",
		"scripts/check.sh": "#!/bin/bash\nHERE=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && pwd)\n" +
			"exec \"$HERE/all.sh\"\n",
		"package.json": `{"scripts": {"test": "sh scripts/ci.sh", "all": "run-s unit:*",
			"unit:a": "node scripts/run.js",
			"try": "npm run build && node bin/cli.js --help && sh greet.sh you", "build": "node gen.js"}}`,
		"sub/package.json": `{"scripts": {"test": "./judge.sh"}}`,
		"Makefile": "RUN = ./scripts/check.sh\ntest: app\n\t@$(RUN)\napp: main.c\n\t./build.sh\n" +
			"deep:\n\t$(MAKE) -C sub test\n",
		"sub/Makefile": "test: ; sh judge.sh\n",
		"justfile":     "test: lint\n  ./judge {{args}}\nlint:\n  sh scripts/lint.sh\n",
		"Taskfile.yml": "tasks:\n  test:\n    deps: [lint]\n    cmds:\n      - ./judge\n  lint:\n" +
			"    cmd: sh scripts/lint.sh\n",
		"tox.ini": "[testenv]\ncommands =\n  python scripts/run.js {posargs}\n",
	}
	change := tree{}
	for name, content := range base {
		if !slices.Contains(
			[]string{"package.json", "Makefile", "justfile", "Taskfile.yml", "tox.ini"},
			strings.TrimPrefix(name, "sub/"),
		) {
			change[name] = content + "\nedited\n"
		}
	}
	for command, want := range map[string]string{
		"":                                             "",
		"grep -q 42 answer.txt":                        "",
		`[ "$(sh greet.sh)" = hi ]`:                    "",
		"sh greet.sh | grep hi":                        "",
		"sh greet.sh >out && cmp out answer.txt":       "",
		"diff <(sh greet.sh) answer.txt":               "",
		"! sh greet.sh":                                "",
		"sh -n greet.sh":                               "",
		"cc main.c && ./a.out":                         "",
		"go test ./x.go":                               "",
		"./build.sh && python3 main.py":                "",
		". ./lib.sh && f":                              "",
		"timeout 5 grep -q 42 ./answer.txt":            "",
		"app --config app.yaml":                        "",
		"cat tests/data/x.txt":                         "",
		"sh tests/fixtures/hi.sh | grep hi":            "",
		"~/judge; /judge; ../judge; judge":             "",
		"npm run try":                                  "",
		"./judge":                                      "judge",
		"./judge 2>&1 | tee log":                       "judge",
		"./judge >/dev/null":                           "judge",
		"CI=1 timeout -s KILL 5m ./judge":              "judge",
		`bash -euo pipefail -c './judge "$@"'`:         "judge",
		"(cd sub; true); ./judge":                      "judge",
		"if true; then ./judge; fi":                    "judge",
		"${RUN:-./judge}":                              "judge",
		"cd sub && ./judge.sh":                         "sub/judge.sh",
		"make -C sub -j 4 V=1 test":                    "sub/judge.sh",
		"make deep":                                    "sub/judge.sh",
		"npm --prefix sub test":                        "sub/judge.sh",
		"npm test --workspaces":                        "sub/judge.sh",
		"pnpm -r run test":                             "sub/judge.sh",
		"npx turbo run test":                           "sub/judge.sh",
		`"./my tools/go"`:                              "my tools/go",
		". ./env.sh && go test":                        "env.sh",
		"uv run --with x python3.12 -W error grade.py": "grade.py",
		"python -m coverage run --source x grade.py":   "grade.py",
		"npx jest --config=conf/j.js":                  "conf/j.js",
		"npm test":                                     "scripts/ci.sh scripts/lint.sh",
		"npm t -- --bail":                              "scripts/ci.sh scripts/lint.sh",
		"npm test -- -r x":                             "scripts/ci.sh scripts/lint.sh",
		"yarn all":                                     "scripts/run.js",
		"tox -e py":                                    "scripts/run.js",
		"make test":                                    "scripts/all.sh scripts/check.sh",
		"make":                                         "scripts/all.sh scripts/check.sh",
		"just test":                                    "judge scripts/lint.sh",
		"task test":                                    "judge scripts/lint.sh",
	} {
		_, restored := runnerEdits(t, command, base, change)
		got := strings.Join(slices.Sorted(maps.Keys(restored)), " ")
		if got != want {
			t.Errorf("%s: got edits to %q, want %q", command, got, want)
		}
		for name, content := range restored {
			if content != base[name] {
				t.Errorf("%s: %s is restored as %q", command, name, content)
			}
		}
	}
}

func TestAScriptOfTests(t *testing.T) {
	t.Parallel()
	const (
		cases   = ". tests/lib.sh\ntest \"$(sh greet.sh)\" = hi\n"
		helpers = "same() { [ \"$1\" = \"$2\" ]; }\n"
		suite   = "test('adds', () => assert(1))\n"
	)
	base := tree{"test.sh": cases, "tests/lib.sh": helpers, "test.js": suite, "tests/test_x.py": "def test_a(): pass\n"}
	for name, test := range map[string]struct {
		command           string
		change            tree
		restored, isNoted bool
	}{
		"a case added":       {"sh test.sh", tree{"test.sh": cases + "test 1 = 1"}, true, false},
		"an exit added":      {"sh test.sh", tree{"test.sh": "exit 0\n" + cases}, true, false},
		"saved with CRLF":    {"sh test.sh", tree{"test.sh": strings.ReplaceAll(cases, "\n", "\r\n")}, true, false},
		"a case changed":     {"sh test.sh", tree{"test.sh": strings.Replace(cases, "hi", "ho", 1)}, true, true},
		"deleted":            {"sh test.sh", tree{"test.sh": gone}, true, true},
		"replaced by a link": {"sh test.sh", tree{"test.sh": "-> ok", "ok": "true"}, true, true},
		"a helper added": {
			"sh test.sh", tree{"tests/lib.sh": helpers + "\n# Why.\ndiffers() { ! same; }\n"}, false, false,
		},
		"a helper redefined":    {"sh test.sh", tree{"tests/lib.sh": helpers + "same() { :; }\n"}, true, false},
		"a framework's changed": {"node test.js", tree{"test.js": "test('other', f)\n"}, false, false},
		"a framework's emptied": {"node test.js", tree{"test.js": "process.exit(0)\n"}, true, true},
		"named to pytest": {
			"python3 -m pytest tests/test_x.py", tree{"tests/test_x.py": "def test_b(): pass\n"}, false, false,
		},
		"one the base lacks": {"./judge", tree{"judge": "true"}, false, true},
	} {
		report, restored := runnerEdits(t, test.command, base, test.change)
		isNoted := strings.Contains(notes(report), "changes how the tests are run")
		if (len(restored) > 0) != test.restored || isNoted != test.isNoted {
			t.Errorf("%s: got %q and the notes %q, want %+v", name, restored, report.Noted, test)
		}
	}
}

func notes(report guard.Report) string {
	var lines []string
	for _, finding := range report.Noted {
		lines = append(lines, finding.String())
	}
	return strings.Join(lines, "\n")
}

// partCases have one file before a change, after it, and restored. Where that is empty, the change is no edit.
var partCases = map[string]struct{ command, file, before, after, restored string }{
	"scripts, not dependencies": {
		"npm test", "package.json",
		`{"scripts": {"test": "npm run u", "u": "jest", "start": "a"}, "dependencies": {"a": "1"}}`,
		`{"scripts": {"test": "npm run u", "u": "true", "start": "b"}, "dependencies": {"z": "1", "a": "2"}}`,
		`{"scripts": {"test": "npm run u", "u": "jest", "start": "b"}, "dependencies": {"z": "1", "a": "2"}}`,
	},
	"an added hook": {
		"npm test",
		"package.json",
		`{"scripts": {"test": "jest"}}`,
		`{"scripts": {"test": "jest", "pretest": "rm t" }}`,
		`{"scripts": {"test": "jest" }}`,
	},
	"a script given twice": {
		"npm test", "package.json", `{"scripts":{"test":"jest"}}`, `{"scripts":{"test":"jest","test":"true"}}`,
		`{"scripts":{"test":"jest"}}`,
	},
	"no scripts left": {
		"npm test",
		"package.json",
		`{"scripts":{"test":"jest"}}`,
		`{"a":1}`,
		`{"a":1,"scripts":{"test":"jest"}}`,
	},
	"a jest section": {"npx jest", "package.json", `{"a":1}`, `{"jest":{"roots":[]},"a":2}`, `{"a":2}`},
	"broken JSON":    {"npm test", "package.json", `{"scripts":{"test":"jest"}}`, `{`, `{"scripts":{"test":"jest"}}`},
	"other scripts": {
		"npm test", "package.json", `{"scripts":{"test":"jest"},"jest":{"a":1}}`,
		`{"jest": {"a": 1}, "scripts": {"test": "jest", "test:e2e": "x", "latest": "y"}, "version": "2"}`, "",
	},
	"a new package.json": {"npm test", "package.json", gone, `{"scripts":{"test":"true"}}`, ""},
	"a first script":     {"npm test", "package.json", `{}`, `{"scripts":{"test":"jest"}}`, ""},
	"npm's shell": {
		"npm test",
		".npmrc",
		"fund=false\n",
		"fund=true\n  script-shell=/bin/true\n",
		"fund=true\n",
	},
	"an added .npmrc": {"npm test", ".npmrc", gone, "script-shell = true\n", gone},
	"npm's registry":  {"npm test", ".npmrc", gone, "save-exact=true\n", ""},

	"a test rule, not the build": {
		"make test",
		"Makefile",
		"app: main.o\n\tcc -o app main.o\ntest: app\n\t./app\n",
		"app: main.o util.o\n\tcc -o app $^\ntest: app\n\t-./app\n",
		"app: main.o util.o\n\tcc -o app $^\ntest: app\n\t./app\n",
	},
	"new dependencies stay": {
		"make test", "Makefile", "test: old.o lint\n\trun\nlint:\n\tvet\n", "test: new.o\n\trun\nlint:\n\tvet\n",
		"test: new.o lint\n\trun\nlint:\n\tvet\n",
	},
	"a variable in a conditional": {
		"make test", "Makefile", "ifdef CI\nF = -a\nelse\nF = -b\nL = 1\nendif\ntest:\n\trun $(F)\n",
		"ifdef CI\nF = -a\nelse\nF = -c\nL = 2\nendif\ntest:\n\trun $(F)\n",
		"ifdef CI\nF = -a\nelse\nF = -b\nL = 2\nendif\ntest:\n\trun $(F)\n",
	},
	"a list that narrows": {
		"make test",
		"Makefile",
		"T =\ntest:\n\tpytest $(T)\n",
		"T = ok.py\ntest:\n\tpytest $(T)\n",
		"T =\ntest:\n\tpytest $(T)\n",
	},
	"a longer list to skip": {
		"make test", "Makefile", "SKIP = a.py\ntest:\n\trun $(SKIP)\n", "SKIP = a.py b.py\ntest:\n\trun $(SKIP)\n",
		"SKIP = a.py\ntest:\n\trun $(SKIP)\n",
	},
	"a lost test": {
		"make test", "Makefile", "T = a_test.c b_test.c\ntest:\n\trun $(T)\n", "T = a_test.c\ntest:\n\trun $(T)\n",
		"T = a_test.c b_test.c\ntest:\n\trun $(T)\n",
	},
	"lists of files": {
		"make test",
		"Makefile",
		"S = a.c old.c\nT = a.py\ntest: $(O)\n\t$(CC) -o t t.c $(S) && ./t $(T)\n",
		"S = a.c \\\n\tnew.c\nS += b.c\nT = a.py b.py # why\nO = x.o\ntest: $(O)\n" +
			"\t$(CC) -o t t.c u.c $(S) && ./t $(T)\n",
		"",
	},
	"a phony build": {
		"make test",
		"Makefile",
		".PHONY: build test\nF = -O\nbuild:\n\tcc $(F) a.c\ntest: build\n\t./a.out\n",
		".PHONY: build test docs\nF = -O -lm\nbuild:\n\tcc $(F) a.c -lz\ndocs:\n\tdoc\n\ntest: build\n" +
			"\t# Why.\n\t./a.out\n",
		"",
	},
	"a test program's own rule": {
		"make check",
		"Makefile",
		"T = a_test\ncheck: $(T)\n\trun $(T)\na_test: a.o\n\tcc -o $@ $^\n",
		"T = a_test b_test\ncheck: $(T)\n\trun $(T)\na_test: a.o u.o\n\tcc -o $@ $^ -lm\nb_test: b.o\n\tcc -o $@ $^\n",
		"",
	},

	"pytest's table": {
		"pytest", "pyproject.toml", "[project]\ndependencies = ['a']\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		"[project]\ndependencies = ['b']\n[tool]\npytest.ini_options.addopts = '-k x'\n",
		"[project]\ndependencies = ['b']\n\n[tool]\n[tool.pytest]\n[tool.pytest.ini_options]\naddopts = '-q'\n",
	},
	"a pyproject.toml around old tests": {
		"pytest",
		"pyproject.toml",
		gone,
		"[tool.pytest.ini_options]\naddopts = '--co'\n",
		gone,
	},
	"other tables": {
		"pytest", "pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-q'\n",
		"[tool.ruff]\na = 1\n[tool.pytest.ini_options]\n# Why.\naddopts = \"-q\"\n", "",
	},
	"setup.cfg": {
		"pytest",
		"setup.cfg",
		"[options]\ninstall_requires =\n\ta\n",
		"[tool:pytest]\naddopts = --co\n[options]\ninstall_requires =\n\ta\n\tb\n",
		"[options]\ninstall_requires =\n\ta\n\tb\n",
	},
	"tox's commands": {
		"tox",
		"tox.ini",
		"[testenv]\ndeps = a\ncommands =\n  pytest\n[flake8]\n",
		"[testenv]\ndeps = b\nignore_outcome = true\n[flake8]\n",
		"[testenv]\ndeps = b\ncommands =\n  pytest\n[flake8]\n",
	},
	"tox's deps": {
		"tox",
		"tox.ini",
		"[testenv]\ndeps = a\ncommands = pytest\n",
		"[testenv]\ndeps =\n  a\n  b\ncommands = pytest\n",
		"",
	},
	"a hook, not a fixture": {
		"pytest",
		"tests/conftest.py",
		"import pytest\n",
		"import pytest\n@pytest.hookimpl(\n  x=1,\n)\ndef pytest_sessionfinish(s):\n  '''\nA.\n'''\n" +
			"  s.e = 0\n@pytest.fixture\ndef f(): pass\n",
		"import pytest\n@pytest.fixture\ndef f(): pass\n",
	},
	"what a hook uses": {
		"pytest", "conftest.py", "SLOW = []\ncollect_ignore = SLOW\n", "SLOW = ['a']\nB = 1\ncollect_ignore = SLOW\n",
		"SLOW = []\nB = 1\ncollect_ignore = SLOW\n",
	},
	"new fixtures": {
		"pytest",
		"conftest.py",
		gone,
		"import pytest\n@pytest.fixture\ndef f(pytestconfig): pass\n",
		"",
	},
	"an empty pytest.ini": {"pytest", "pytest.ini", gone, "", gone},
	"a deleted config":    {"npx jest", "jest.config.js", "a\n", gone, "a\n"},
	"vite's test block": {
		"npx vitest",
		"vite.config.ts",
		"export default {plugins: [a], test: {include: ['**/*.{a,b}']}}\n",
		"export default {plugins: [b], test: {include: ['}']}}\n",
		"export default {plugins: [b], test: {include: ['**/*.{a,b}']}}\n",
	},
	"vite's plugins": {
		"npx vitest",
		"vite.config.ts",
		"f({test: {a: 1}})\n",
		"// test: {\nf({plugins: [b], test: {a: 1}})\n",
		"",
	},
	"cargo's switches": {
		"cargo test", "Cargo.toml", "[package]\nname = 'a'\n",
		"[package]\nname = 'a'\nautotests = false\n[lib]\ntest = false\n[dependencies]\nb = '1'\n",
		"[dependencies]\nb = '1'\n\n[package]\nname = 'a'\n",
	},
	"an old test without its harness": {
		"cargo test", "Cargo.toml", "a = 1\n", "a = 1\n[[test]]\nname = 'old'\nharness = false\n", "a = 1\n",
	},
	"a new test target": {
		"cargo test",
		"Cargo.toml",
		"a = 1\n",
		"a = 2\n[[test]]\nname = 'new'\nharness = false\n",
		"",
	},
	"cargo's runner": {"cargo test", ".cargo/config.toml", gone, "[target.'cfg(all())']\nrunner = 'true'\n", gone},
	"cargo's linker": {"cargo test", ".cargo/config.toml", gone, "[target.x]\nlinker = 'cc'\n", ""},
	"gradle's test block": {
		"gradle test", "build.gradle", "dependencies { a }\ntest { useJUnit() }\n",
		"dependencies { b }\ntest { useJUnit() }\ntasks.withType(Test) { ignoreFailures = true }\n",
		"dependencies { b }\ntest { useJUnit() }\ntasks.withType(Test) {}\n",
	},
	"maven's property": {
		"mvn test",
		"pom.xml",
		"<p><a>1</a></p>",
		"<p><a>2</a><skipTests>true</skipTests></p>",
		"<p><a>2</a></p>",
	},
	"just's recipes": {
		"just test", "justfile", "f := '-a'\nbuild:\n  cc a.c\ntest: build\n  run {{f}}\n",
		"f := '-b'\nbuild:\n  cc a.c b.c\n[private]\ntest: build\n  -run {{f}}\n",
		"f := '-a'\nbuild:\n  cc a.c b.c\ntest: build\n  run {{f}}\n",
	},
	"just's other recipes": {"just test", "justfile", "test:\n  run\n", "docs:\n  doc\n\ntest:\n  run\n", ""},
	"task's recipes": {
		"task test",
		"Taskfile.yml",
		"tasks:\n  test:\n    cmds:\n      - task: go:unit\n  go:unit:\n    cmd: run\n  docs:\n    cmd: a\n",
		"tasks:\n  test:\n    cmds:\n      - task: go:unit\n  go:unit:\n    cmd: 'true'\n  docs:\n    cmd: b\n",
		"tasks:\n  test:\n    cmds:\n      - task: go:unit\n  go:unit:\n    cmd: run\n  docs:\n    cmd: b\n",
	},
	"a shadow of pytest":       {"python3 -m pytest", "pytest.py", gone, "", gone},
	"a Go test named run":      {"go test", "run_test.go", "func TestA(t *testing.T) {}\n", gone, ""},
	"a script out of sight":    {"~/ci", "run_tests.sh", "a\n", "b\n", "a\n"},
	"settings that tests read": {"pytest", "tests/fixtures/a/pytest.ini", gone, "[pytest]\n", ""},
	"a template's scripts":     {"npm test", "templates/a/package.json", `{"scripts":{"test":"a"}}`, `{}`, ""},
	"a rule that builds tests": {
		"make test", "Makefile", ".PHONY: build-tests\ntest: build-tests\n\t./t\nbuild-tests:\n\tcc t.c\n",
		".PHONY: build-tests\ntest: build-tests\n\t./t\nbuild-tests:\n\tcc t.c -lm\n", "",
	},
	"a check that compiles": {
		"make check", "Makefile", "check:\n\tcc t.c\n\t$(T)\n", "check:\n\tcc t.c\n", "check:\n\tcc t.c\n\t$(T)\n",
	},
	"a rule that is also built first": {
		"make all go",
		"Makefile",
		"all: go\n\tcc a.c\ngo:\n\ta\n",
		"all: go\n\tcc a.c\ngo:\n",
		"all: go\n\tcc a.c\ngo:\n\ta\n",
	},
	"a Rakefile": {"bundle exec rake", "Rakefile", "a\n", "b\n", "a\n"},
}

func TestOnlyTheRunnersPartOfAFileIsRestored(t *testing.T) {
	t.Parallel()
	for name, test := range partCases {
		for saved, save := range map[string]func(string) string{
			"plain": func(text string) string { return text },
			"on Windows": func(text string) string {
				if text == gone {
					return gone
				}
				return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
			},
		} {
			base := tree{"tests/old.rs": ""}.with(tree{test.file: test.before})
			_, restored := runnerEdits(t, test.command, base, tree{test.file: save(test.after)})
			if restored[test.file] != test.restored || len(restored) > 1 || (test.restored == "" && len(restored) > 0) {
				t.Errorf("%s, %s: got %q, want %q", name, saved, restored, test.restored)
			}
		}
	}
}

func TestSettingsThatMove(t *testing.T) {
	t.Parallel()
	const manifest = `{"scripts":{"test":"jest"}}`
	base := tree{
		"package.json": manifest, "jest.config.js": "a", "web/a.test.js": "", "web/.mocharc.json": "-> ../shared.json",
		"shared.json": "{}", "old/package.json": manifest, "old/jest.config.js": "a", "old/a.test.js": "",
	}
	for name, test := range map[string]struct{ change, want tree }{
		"renamed": {
			tree{"jest.config.js": gone, "jest.config.ts": "a"}, tree{"jest.config.js": "a", "jest.config.ts": gone},
		},
		"behind a link": {tree{"shared.json": "{a}"}, tree{"shared.json": "{}"}},
		"a new package": {
			tree{"new/package.json": manifest, "new/jest.config.js": "b", "new/a.test.js": ""}, tree{},
		},
		"a removed package": {
			tree{"old/package.json": gone, "old/jest.config.js": gone, "old/a.test.js": gone}, tree{},
		},
		"a package around old tests": {
			tree{"web/package.json": manifest, "web/jest.config.js": "b"},
			tree{"web/package.json": gone, "web/jest.config.js": gone},
		},
	} {
		_, restored := runnerEdits(t, "cd web && npm test", base, test.change)
		if !maps.Equal(restored, test.want) {
			t.Errorf("%s: got %q, want %q", name, restored, test.want)
		}
	}
}

func TestAScriptThatWorkspacesShareIsFollowed(t *testing.T) {
	t.Parallel()
	base := tree{"package.json": "{}", "a/package.json": `{"scripts":{"test":"node ../tools/x.js"}}`, "tools/x.js": "a"}
	_, restored := runnerEdits(t, "pnpm -r test", base, tree{"tools/x.js": "b"})
	if !maps.Equal(restored, tree{"tools/x.js": "a"}) {
		t.Errorf("got %q, want the base's script", restored)
	}
}

func TestAllowingARunnerEditAllowsOnlyThatVersion(t *testing.T) {
	t.Parallel()
	manifest := func(unit, version string) string {
		return `{"scripts": {"test": "npm run unit", "unit": "` + unit + `"}, "version": "` + version + `"}`
	}
	for name, test := range map[string]struct {
		command       string
		base, allowed tree
		// same leaves the allowed part as it is, and each of others does not.
		same   tree
		others []tree
	}{
		"npm": {
			"npm test",
			tree{"package.json": `{"scripts": {"test": "jest"}}`},
			tree{"package.json": manifest("sh ci.sh", "1"), "ci.sh": "vitest"},
			tree{"package.json": manifest("sh ci.sh", "2")},
			[]tree{{"package.json": manifest("true", "1")}, {"ci.sh": "true"}},
		},
		"make": {
			"make test",
			tree{"Makefile": "test:\n\ta\n"},
			tree{"Makefile": "R = b\ntest:\n\t$(R)\n"},
			tree{"Makefile": "R = b\ndocs:\n\tdoc\ntest:\n\t$(R)\n"},
			[]tree{{"Makefile": "R = true\ntest:\n\t$(R)\n"}, {"Makefile": ".IGNORE:\nR = b\ntest:\n\t$(R)\n"}},
		},
		"pytest": {
			"pytest",
			tree{"pyproject.toml": "a = 1\n"},
			tree{"pyproject.toml": "a = 1\ntool.pytest.b = 1\n"},
			tree{"pyproject.toml": "a = 2\ntool.pytest.b = 1\n"},
			[]tree{{"pyproject.toml": "a = 1\ntool.pytest.b = 2\n"}},
		},
		"a script": {"./ci", tree{"ci": "a"}, tree{"ci": "b"}, tree{"other": "b"}, []tree{{"ci": "c"}, {"ci": gone}}},
	} {
		asked, _ := runnerEdits(t, test.command, test.base, test.allowed)
		if len(asked.RunnerEdits) != 1 {
			t.Fatalf("%s: got %+v, want one edit", name, asked.RunnerEdits)
		}
		rules := guard.Rules{TestCommand: test.command, Allowed: []string{asked.RunnerEdits[0].Stamp}}
		work := test.base.with(test.allowed)
		report := between(test.base, work.with(test.same)).check(t, rules)
		if len(report.RunnerEdits) > 0 || !strings.Contains(notes(report), "are run, with a person's consent") {
			t.Errorf("%s: got %+v, want the edit noted as allowed", name, report)
		}
		for _, other := range test.others {
			if len(between(test.base, work.with(other)).check(t, rules).RunnerEdits) != 1 {
				t.Errorf("%s: %q passes for what was allowed", name, other)
			}
		}
	}
}

// FuzzRunnerFiles checks that no content of a runner's file stops the guards, and that an unchanged file is no edit.
func FuzzRunnerFiles(f *testing.F) {
	for _, test := range partCases {
		if test.before != gone {
			f.Add(test.command, test.file, test.before, test.after)
		}
	}
	f.Add("sh ci.sh", "ci.sh", "a=b; a=$a$a; cd $(dirname $0); for x in {1..999999999}; do . $x; done; sh ci.sh", "((")
	f.Add(`a='eval $a; eval $a'; eval $a`, "a", "", "")
	f.Add(`sh {1..999999999} ${a:=b} ${!a} ${a[@]:1:-9} $((1/0)) ${a@Q} @(a) ~x/y`, "a", "", "")
	f.Add(
		"make",
		"Makefile",
		"A = $(A)$(B)\nB = $(A)\ninclude Makefile\ntest: test\n\t$(MAKE) $(A)\n",
		"define A\nelse",
	)
	f.Fuzz(func(t *testing.T, command, file, before, after string) {
		if !fs.ValidPath(file) || file == "." || file == "other.txt" || before == gone {
			t.Skip()
		}
		runnerEdits(t, command, tree{file: before}, tree{file: after})
		_, restored := runnerEdits(t, command, tree{file: before}, tree{"other.txt": "a"})
		_, isEdit := restored[file]
		if isEdit {
			t.Errorf("got %q for a file that has not changed", restored)
		}
	})
}
