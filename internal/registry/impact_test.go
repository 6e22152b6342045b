package registry_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/openswarm/openswarm/internal/registry"
)

// shop is layered: main and report over api, over billing, over money.
var shop = files{
	"go.mod":             "module example.com/shop\n",
	"main.go":            "package main\nimport \"example.com/shop/api\"\nfunc main() {}\n",
	"api/routes.go":      "package api\nimport \"example.com/shop/billing\"\nfunc Handle() {}\nfunc New() {}\n",
	"api/routes_test.go": "package api\nfunc TestHandle() { Handle() }\n",
	"api/throttle.go":    "package api\n// Clients that exceed their quota must wait.\nfunc slowDown() {}\n",
	"billing/invoice.go": "package billing\nimport \"example.com/shop/money\"\ntype Invoice struct{}\nfunc " +
		"(*Invoice) Total() {}\nfunc New() {}\n",
	"billing/refund.go":       "package billing\ntype Refund struct{ Invoice }\nfunc (Refund) Total() {}\n",
	"billing/other_test.go":   "package billing\nfunc TestNothing() {}\n",
	"money/round.go":          "package money\n// Deprecated: use Round.\nfunc RoundHalfUp() {}\n",
	"money/round_test.go":     "package money\nfunc TestRound() { RoundHalfUp() }\n",
	"report/routes.go":        "package report\nimport \"example.com/shop/api\"\nfunc Print() {}\nvar limit int\n",
	"docs/user guide.md":      "",
	"web/pages/[id].vue":      "",
	"web/src/cart.ts":         "",
	"jobs/tasks.py":           "",
	"jobs/utils.py":           "",
	"jvm/com/acme/a/Job.kt":   "",
	"jvm/com/acme/b/Job.kt":   "",
	"lib/tax.rb":              "",
	"spec/tax_spec.rb":        "",
	"Makefile":                "",
	"scripts/build":           "",
	"vendor/dep/dep.go":       "package dep\nfunc VendoredThing() {}\n",
	"node_modules/x/index.js": "",
}

func TestImpactFindsWhatTheTextNames(t *testing.T) {
	t.Parallel()
	p := newProject(t, shop)
	for text, want := range map[string]string{
		"Something is off in billing/invoice.go.":                  "billing/invoice.go",
		"See (./money/round.go:3), then refund.go":                 "money/round.go|billing/refund.go",
		`C:\work\shop\api\routes.go:12`:                            "api/routes.go",
		"https://github.com/acme/shop/blob/main/api/routes.go#L3":  "api/routes.go",
		"A typo in docs/user guide.md, and in web/pages/[id].vue":  "docs/user guide.md|web/pages/[id].vue",
		"The Makefile should build faster":                         "Makefile",
		"RoundHalfUp is off by one":                                "money/round.go",
		"`Print` says too much":                                    "report/routes.go",
		"Handle() hangs":                                           "api/routes.go",
		"Refund.Total is negative":                                 "billing/refund.go",
		"billing.New hangs":                                        "billing/invoice.go",
		`File "/venv/site-packages/jobs/tasks.py", line 1`:         "jobs/tasks.py",
		"jobs.tasks hangs":                                         "jobs/tasks.py",
		"example.com/shop/billing.(*Invoice).Total(0x0)":           "billing/invoice.go",
		"TypeError\n    at add (/srv/app/web/dist/cart.js:10:5)":   "web/src/cart.ts",
		"Exception\n\tat app//com.acme.b.Job$1.run(Job.kt:7)":      "jvm/com/acme/b/Job.kt",
		"money/round_test.go fails since money/round.go was moved": "money/round.go|money/round_test.go",
		"panic: nil\n\t/usr/local/go/src/runtime/main.go:1 +0x1\n\t/build/money/round.go:3 " +
			"+0x1d\n\t/build/api/routes.go:9 +0x2": "money/round.go|api/routes.go",
		"Traceback (most recent call last):\n  File \"/my app/jobs/tasks.py\", " +
			"line 1\n  File \"/my app/jobs/utils.py\", line 2": "jobs/utils.py|jobs/tasks.py",
		"File \"/usr/lib/python3/dist-packages/requests/utils.py\", line 2\nFile \"/srv/jobs/tasks.py\", line 1": "jobs/tasks.py",
	} {
		impact, paths := p.impact(text), strings.Split(want, "|")
		expect(t, "top files for "+text, impact.Top, paths...)
		expect(t, "first files for "+text, impact.Files[:min(len(paths), len(impact.Files))], paths...)
	}
}

func TestImpactIsNotSureOfGuesses(t *testing.T) {
	t.Parallel()
	p := newProject(t, shop)
	for text, want := range map[string][]string{
		"Throttling is too strict":                   {"api/throttle.go"},
		"A client that exceeds its quota is let in":  {"api/throttle.go"},
		"Refunds come twice":                         {"billing/refund.go"},
		"Tidy routes.go":                             {"api/routes.go", "report/routes.go"},
		"Total() overflows":                          {"billing/invoice.go", "billing/refund.go"},
		"Please fix the bug that we have":            {},
		"VendoredThing in vendor/dep/dep.go crashes": {},
	} {
		impact := p.impact(text)
		expect(t, "files for "+text, impact.Files, want...)
		expect(t, "top files for "+text, impact.Top)
	}
	for _, text := range []string{
		"Write docs/README.md", "Write jobs/money/tasks.py", "Support cart.js", "Print(s) are dear",
		"Send the `limit` along", "We build and Print",
		"at f (/app/node_modules/lib/web/src/cart.js:1:2)",
		`File "/usr/lib/python3/dist-packages/celery/jobs/tasks.py"`,
	} {
		expect(t, "top files for "+text, p.impact(text).Top)
	}
	if top := p.impact("main.go tasks.py utils.py cart.ts tax.rb").Top; len(top) != 3 {
		t.Errorf("got %q, want three top files", top)
	}
}

func TestReach(t *testing.T) {
	t.Parallel()
	p := newProject(t, shop)
	deep := p.reach("money/round.go")
	expect(t, "dependents", deep.Dependents, "billing/invoice.go", "billing/refund.go", "api/routes.go", "main.go",
		"report/routes.go")
	expect(t, "tests", deep.Tests, "money/round_test.go", "api/routes_test.go")

	expect(t, "tests of a language that is not parsed", p.reach("lib/tax.rb").Tests, "spec/tax_spec.rb")

	added := p.reach("billing/new.go", "billing/new_test.go")
	expect(t, "new files", added.Files, "billing/new.go", "billing/new_test.go")
	expect(t, "tests of new files", added.Tests, "billing/new_test.go", "billing/other_test.go")
}

func TestSureDependentsAndOwnTestsComeFirst(t *testing.T) {
	t.Parallel()
	impact := newProject(t, files{
		"a_maybe.go":    "package p\nvar _ = x.String()\n",
		"b_never.go":    "package p\nimport \"flag\"\nvar _ = flag.String()\n",
		"c_sure.go":     "package p\nvar _ Price\n",
		"other.go":      "package p\nfunc (Other) String() {}\n",
		"price.go":      "package p\ntype Price int\nfunc (Price) String() {}\n",
		"all_test.go":   "package p\nvar _ Price\n",
		"price_test.go": "package p\nvar _ Price\n",
	}).reach("price.go")
	expect(t, "dependents", impact.Dependents, "c_sure.go", "a_maybe.go")
	expect(t, "tests", impact.Tests, "price_test.go", "all_test.go")
}

func TestScopeCountsTheFilesToChangeAndNotTheirDependents(t *testing.T) {
	t.Parallel()
	content := files{"hub.go": "package p\nvar hub = 1\n"}
	var users []string
	for i := range 16 {
		users = append(users, fmt.Sprint("user", i, ".go"))
		content[users[i]] = "package p\nvar _ = hub\n"
	}
	p := newProject(t, content)
	for text, want := range map[string]registry.Scope{
		"hub.go":                            registry.Small,
		strings.Join(users[:4], " "):        registry.Small,
		strings.Join(users[:5], " "):        registry.Medium,
		strings.Join(users[:15], " "):       registry.Medium,
		strings.Join(users, " "):            registry.Large,
		strings.Join(users, ":2 +0x1d\n\t"): registry.Small,
	} {
		if got := p.impact(text).Scope; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestFixturesAndDerivedFilesRankLow(t *testing.T) {
	t.Parallel()
	const code = "package p\n// The shebang is checked here.\n"
	p := newProject(t, files{
		"src/lint.go":                      code,
		"api/lint_gen.go":                  code,
		"tests/fixtures/shebang/lint.go":   code,
		"tests/fixtures/cli/executable.go": "package p\nfunc RunBinary() {}\n",
	})
	expect(t, "the first file", p.impact("The shebang is checked wrongly").Files[:1], "src/lint.go")
	expect(t, "a name that a fixture shares", p.impact("lint.go is slow").Top, "src/lint.go")
	expect(t, "a user's own file and symbol", p.impact("My executable.go calls RunBinary").Top)
	expect(t, "a fixture with its folder", p.impact("Mend cli/executable.go").Top, "tests/fixtures/cli/executable.go")
}

func TestShortNamesAndLanguagesWithoutAParserAreFoundByWords(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"ip.go":      "package p\n",
		"lib/a.rb":   "def settle(invoice)\nend\n",
		"lib/gen.rb": "# Generated by a tool. Do not edit.\ndef settle(invoice)\nend\n",
	})
	expect(t, "a name of two letters", p.impact("An empty IP is refused").Files, "ip.go")
	expect(t, "Ruby", p.impact("Invoices settle late").Files, "lib/a.rb")
}

func TestAHintThatIsLikelyWrongIsWithheld(t *testing.T) {
	t.Parallel()
	content := files{"retry.go": "package p\n// It logs an error, and backs off.\n"}
	for i := range 60 {
		content[fmt.Sprint("part", i, ".go")] = "package p\n// It logs an error.\n"
	}
	p := newProject(t, content)
	expect(t, "words that fit every file", p.impact("Log errors better").Files)
	expect(t, "words that fit one", p.impact("Log errors on a retry").Files[:1], "retry.go")
}

func branching(name string, branches int) string {
	return "func " + name + "() {\n" + strings.Repeat("if true {}\n", branches) + "}\n"
}

func TestStateTellsWhatIsNotableWithinItsBound(t *testing.T) {
	t.Parallel()
	p := newProject(t, shop)
	p.commit(files{"report/sums.go": "package report\n" + branching("plain", 1) + branching("knotty", 9)})
	state := p.impact("money/round.go and report/sums.go").State
	for _, want := range []string{
		"Go: files 11,",
		"\nmoney/round.go: lines 3, symbols 1\n  function RoundHalfUp, line 3, complexity 1: deprecated\n",
		"\nreport/sums.go: lines 15, symbols 2; no test reaches it\n  function knotty, line 5, complexity 10: " +
			"untested, risky",
	} {
		if !strings.Contains(state, want) {
			t.Errorf("want %q in:\n%s", want, state)
		}
	}

	crowd, text := files{}, ""
	for i := range 20 {
		name := fmt.Sprint("crowd/file", i, ".go")
		crowd[name], text = "package crowd\n"+strings.Repeat(branching(strings.Repeat("long", 500), 20), 20), text+" "+
			name
	}
	p.commit(crowd)
	if size := len(p.impact(text).State); size > 4<<10 || size < 2<<10 {
		t.Errorf("the state has %d bytes, want nearly 4 KiB", size)
	}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"a/a.go": "package a\n" + branching("LoadAll", 18) + branching("Load", 0) + branching("knot", 19) +
			"// Deprecated: no.\nvar Loader = 1\n",
		"a/a_test.go": "package a\n" + branching("TestKnot", 30),
		"b/b.go":      "package b\n" + branching("easy", 8) + branching("reload", 9),
	})
	expect(t, "by name", p.names(registry.Query{Name: "load"}), "Load", "LoadAll", "reload", "Loader")
	expect(t, "deprecated", p.names(registry.Query{Marks: registry.Marks{Deprecated: true}}), "Loader")
	expect(t, "untested", p.names(registry.Query{Marks: registry.Marks{Untested: true}}), "reload", "easy")
	expect(t, "risky", p.names(registry.Query{Marks: registry.Marks{Risky: true}}), "knot", "reload")
	expect(t, "all at once", p.names(registry.Query{Name: "LOAD", Marks: registry.Marks{Risky: true, Untested: true}}),
		"reload")
	got := p.totals()
	if got.Symbols != 7 || got.Tests != 1 || got.Deprecated != 1 || got.Untested != 2 || got.Risky != 2 {
		t.Errorf("got %+v, want totals that agree with the searches", got)
	}
}

func TestWhatIsNotTheProjectsOwnIsSkipped(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"go.mod":       "module m\n",
		"base/base.go": "package base\nfunc Own() {}\n",
		"pb/pb.go": "// Code generated by protoc. DO NOT EDIT.\n\npackage pb\nimport \"m/base\"\nfunc " +
			"GeneratedThing() {}\n",
		"app/app.go":  "package app\nimport \"m/pb\"\nfunc BeforeTheFault() {}\nfunc ( {{{",
		"binary.go":   "package p\nfunc BinaryThing() {}\n\x00",
		"huge.go":     "package p\nfunc HugeThing() {}\n" + strings.Repeat("\n", 1<<20),
		"vendor/v.go": "package v\nfunc VendoredThing() {}\n",
		"empty.go":    "",
	})
	expect(t, "symbols", p.names(registry.Query{Name: "Thing"}))
	expect(t, "dependents through generated code", p.reach("base/base.go").Dependents, "app/app.go")
	expect(t, "a file with a syntax error", p.impact("BeforeTheFault").Files, "app/app.go")
	expect(t, "an oversized file by its path", p.impact("huge.go").Files, "huge.go")
	if got := p.totals(); got.Files != 9 || got.Skipped != 4 || got.Unparsed != 2 {
		t.Errorf("got %+v, want 9 files, 4 skipped and 2 unparsed", got)
	}
}

func TestAnyTextHasAnImpact(t *testing.T) {
	t.Parallel()
	p := newProject(t, shop)
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"routes.go", "cart.js", "api", "Total", "/", `\`, ".", "::", "(", "`", " ", "\xff", "\tat a.b.C.d(Job.kt:", "É",
	}))
	rapid.Check(t, func(t *rapid.T) {
		impact := p.impact(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))
		if impact.Files == nil || impact.Dependents == nil || impact.Tests == nil {
			t.Fatalf("got %+v, want no list to be null", impact)
		}
		for i, top := range impact.Top {
			if impact.Files[i] != top {
				t.Fatalf("%q do not lead %q", impact.Top, impact.Files)
			}
		}
	})
	expect(t, "a path after 1 MiB", p.impact(strings.Repeat("routes.go x ", 1<<20/12)+"jobs/tasks.py").Top,
		"jobs/tasks.py")
}
