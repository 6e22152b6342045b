package config_test

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/openswarm/openswarm/internal/config"
)

const wholeRecipe = `setup: pnpm install
test: TOKEN=${HOME} pnpm test
teardown: "true"
format: pnpm prettier --write .
checks:
  - {name: api, run: go test ./..., dir: api, paths: "api/**"}
services:
  - {name: db, run: ./db.sh, ready: pg_isready}
instructions: |
  Never add a dependency. Like this:
  ` + "```\n  note:\u00a0kept\n  ```" + `
redBase: publish
`

func TestARepositorysRecipeLoadsHoweverItIsSavedAndExpandsNothing(t *testing.T) {
	t.Parallel()
	want := config.Recipe{
		Setup: "pnpm install", Test: "TOKEN=${HOME} pnpm test", Teardown: "true", Format: "pnpm prettier --write .",
		Checks:       []config.Check{{Name: "api", Run: "go test ./...", Dir: "api", Paths: []string{"api/**"}}},
		Services:     []config.RecipeService{{Name: "db", Run: "./db.sh", Ready: "pg_isready"}},
		Instructions: "Never add a dependency. Like this:\n```\nnote:\u00a0kept\n```\n", RedBase: config.RedBasePublish,
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(wholeRecipe)
	for name, content := range map[string]string{
		"plain": wholeRecipe, "CRLF": strings.ReplaceAll(wholeRecipe, "\n", "\r\n"), "a BOM": "\ufeff" + wholeRecipe,
		"UTF-16": utf16, "a document's marks": "---\n" + wholeRecipe + "...\n",
	} {
		if got, err := config.ReadRepositoryFile([]byte(content)); err != nil || !reflect.DeepEqual(got.Recipe, want) {
			t.Errorf("%s: got %+v: %v", name, got, err)
		}
	}
}

func TestAnInvalidRecipeNamesItsLineAndCause(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"setup: a\ntset: b":       "line 2: tset: unknown key; did you mean test?",
		"sandbox: {mode: off}":    "line 1: sandbox: a repository cannot set this",
		"\nmaxAttempts: 99":       "line 2: maxAttempts: a repository cannot set this",
		"worker: {model: dear}":   "line 1: worker: ",
		"redBase: yes":            `line 1: redBase: "yes" is not one of: hold, publish`,
		"checks: pnpm lint":       "line 1: checks: want a list",
		"checks:\n- {name: lint}": "line 2: checks[0]: run is missing",
		"checks:\n- {run: a}":     "line 2: checks[0]: name is missing",
		"checks:\n- {name: a, run: a}\n- {name: a, run: b}": "line 3: checks[1].name: an earlier one",
		"checks:\n- {name: a, run: a, dir: ../b}":           "line 2: checks[0].dir: ../b is not inside",
		"checks:\n- {name: a, run: a, paths: ['!x']}":       "line 2: checks[0].paths[0]: a pattern cannot be negated",
		"services:\n- {name: db, ready: x}":                 "line 2: services[0]: run is missing",

		"pullRequest: {draft: maybe}":           `line 1: pullRequest.draft: want true or false, not "maybe"`,
		"pullRequest: {merge: green}":           "line 1: pullRequest.merge: a repository cannot set this",
		"pullRequest: {maxOpen: 99}":            "line 1: pullRequest.maxOpen: a repository cannot set this",
		"pullRequest: {mergePaths: docs}":       "line 1: pullRequest.mergePaths: a repository cannot set this",
		"pullRequest: {label: [a]}":             "line 1: pullRequest.label: unknown key; did you mean labels?",
		"pullRequest:\n  title: {title}":        "line 2: pullRequest.title: YAML reads a value that begins with { as a block",
		"pullRequest:\n  title: '{id}'":         "line 2: pullRequest.title: want one line that has {title} once",
		"pullRequest:\n  branch: main":          "line 2: pullRequest.branch: every task would get the same branch",
		"pullRequest:\n  reviewers: alice, bob": "line 2: pullRequest.reviewers[0]: want a list of logins",

		"setup: a\ntest:\u00a0b\nformat: c": "line 2: it has a no-break space",
		"setup: a\ntest: npm\u00a0test":     "line 2: test: it has a no-break space",
		"test: ' '":                         "line 1: test: it is blank",
		"test:\u00a0b":                      "line 1: it has a no-break space",
		"checks:\n\u00a0\u00a0- {name: a}":  "line 2: it has a no-break space",
		"checks:\n- {name: a, run:\u00a0b}": "line 2: it has a no-break space",
		"```yaml\ntest: b\n```\n":           "line 1: this is a Markdown fence",
		"# mine\nsetup: a\ntest: b\n```\n":  "line 4: this is a Markdown fence",
	} {
		if _, err := config.ReadRepositoryFile([]byte(content)); err == nil || !strings.Contains(err.Error(), ".openswarm.yaml: "+want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}

func TestTheConfigsPullRequestSettingsWinKeyByKey(t *testing.T) {
	t.Parallel()
	file, err := config.ReadRepositoryFile([]byte(
		`pullRequest: {branch: "a/{id}", title: "${X} {title}", draft: yes, labels: bot, reviewers: [alice], signOff: true}`))
	if err == nil || !strings.Contains(err.Error(), "{X} stands for nothing") {
		t.Fatalf("got %+v and %v, want ${X} left as it is", file, err)
	}
	file, err = config.ReadRepositoryFile([]byte(
		`pullRequest: {branch: "a/{id}", title: "- {title}", draft: yes, labels: bot, reviewers: [alice], signOff: true}`))
	got := config.PullRequest{Branch: "b/{id}", Draft: new(false), Reviewers: []string{}}.Over(file.PullRequest)
	want := config.PullRequest{
		Branch: "b/{id}", Title: "- {title}", Draft: new(false), SignOff: new(true),
		Labels: []string{"bot"}, Reviewers: []string{},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v: %v", got, want, err)
	}
}
