package detect_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTaskRunners(t *testing.T) {
	const goTest = "go: go test ./..."
	alone := func(makefile string, suites ...string) example {
		return example{files: files{"Makefile": makefile}, installed: "make", suites: append(none, suites...)}
	}
	besideGo := func(makefile string, suites ...string) example {
		repository := files{"Makefile": makefile, "go.mod": "module m", "a_test.go": ""}
		return example{files: repository, installed: "make", suites: suites}
	}
	lint := func(command string, checks ...string) example {
		repository := files{"Makefile": "lint:\n\t" + command + "\n", "go.mod": "module m", "a.go": ""}
		return example{files: repository, installed: "make go gofmt shellcheck", checks: checks}
	}
	runExamples(t, map[string]example{
		"prerequisites": alone(".PHONY: test\nall test: unit ## help\nunit: ; ./unit\n", "make: make test"),
		"a loop":        alone("test:\n\tfor t in t/*; do \\\n\t  $$t; done\n", "make: make test"),
		"check":         alone("check:\n\t./run-tests\n", "make: make check"),
		"check lints":   alone("check:\n\tshellcheck *.sh\n"),
		"a variable":    alone("test := yes\nall:\n\t./build\n"),
		"a container":   alone("test: db\n\t./unit\ndb:\n\tdocker run db\n"),
		"a secret":      alone("API_TOKEN ?= x\ntest:\n\t./unit $(API_TOKEN)\n"),
		"only go test": besideGo("GO ?= go\nRUN = $(GO) test\ntest: build\n\t@echo hi\n\tCGO_ENABLED=1 $(RUN) ./...\n"+
			"\t$(info linting)\n\tgolangci-lint run\nbuild:\n\t./build\n", goTest),
		"more than go test": besideGo("test:\n\tgo test ./...\n\t$(MAKE) test-cli\ntest-cli:\n\t./cli.sh\n",
			goTest, "make: make test"),
		"a Makefile below another": {
			files:     files{"Makefile": "test:\n\t$(MAKE) -C a test\n", "a/Makefile": "test:\n\t./unit\n"},
			installed: "make", suites: []string{"make: make test"},
		},
		"just": {
			files: files{
				"justfile": "set quiet\ntest *args='':\n    ./unit {{args}}\n\n@lint:\n    shellcheck a\n",
			},
			installed: "just shellcheck",
			suites:    []string{"just: just test"}, checks: []string{"just lint: just lint"},
		},
		"a new linter":         lint("shellcheck *.sh", "vet: go vet ./...", "make lint: make lint"),
		"a known linter":       lint("go vet ./...", "vet: go vet ./..."),
		"a missing linter":     lint("revive ./...", "vet: go vet ./..."),
		"a rewriting linter":   lint("gofmt -s -w .", "vet: go vet ./..."),
		"a missing pre-commit": {files: files{".pre-commit-config.yaml": ""}, checks: none},
	})
}

func TestAMakefileInAModuleLeavesItsCodeToTheModule(t *testing.T) {
	steps := files{"go.mod": "module m", "a_test.go": "", "cli/Makefile": "test:\n\t./cli.sh\n"}.steps(t, "make")
	wantSuites(t, steps, map[string]string{"cli/main.go": "go, make (cli)"})
}

func TestPreCommitFailsWithoutRewritingTheCheckout(t *testing.T) {
	repository := files{
		".pre-commit-config.yaml": "", "a.txt": "before",
		"bin/pre-commit": "#!/bin/sh\ncat a.txt; echo after > a.txt; exit 1\n",
	}
	checkout := repository.write(t)
	output, err := run(t, checkout, repository.steps(t, "pre-commit").Checks[0])
	if err == nil || output != "before" {
		t.Errorf("the check ends with %v and %q, want the hook's failure", err, output)
	}
	content, err := os.ReadFile(filepath.Join(checkout, "a.txt"))
	if string(content) != "before" {
		t.Errorf("a.txt holds %q (%v), want it unchanged", content, err)
	}
}
