package detect_test

import "testing"

func TestGo(t *testing.T) {
	const requiring = "module m\nrequire example.com/x v1.0.0\n"
	runExamples(t, map[string]example{
		"a module, and tools that it does not use": {
			files:     files{"go.mod": requiring, "a_test.go": ""},
			installed: "go gofmt gofumpt golangci-lint staticcheck",
			setups:    []string{"go: go mod download"}, suites: []string{"go: go test ./..."},
			formatters: []string{`gofmt: gofmt -w "$@"`}, checks: []string{"vet: go vet ./..."},
		},
		"tools that it uses": {
			files: files{
				"go.mod": "module m", "a.go": "", ".golangci.yml": "formatters:\n  enable: [gofumpt]\n",
				".github/workflows/ci.yml": "- run: staticcheck ./...\n",
			},
			installed: "gofmt gofumpt golangci-lint staticcheck",
			setups:    none, suites: none, formatters: []string{`gofumpt: gofumpt -w "$@"`},
			checks: []string{
				"golangci-lint: golangci-lint run --fix=false --allow-parallel-runners",
				"staticcheck: staticcheck ./...",
			},
		},
		"tools that are not installed": {
			files:     files{"go.mod": "module m", "a.go": "", ".golangci.yml": "formatters:\n  enable: [gofumpt]\n"},
			installed: "gofmt", formatters: []string{`gofmt: gofmt -w "$@"`}, checks: none,
		},
		"vendored": {files: files{"go.mod": requiring, "a_test.go": "", "vendor/modules.txt": ""}, setups: none},
		"a module that go.work leaves out, and one of tools": {
			files: files{
				"go.work": "use ./a\n", "a/go.mod": "module a", "a/a_test.go": "",
				"b/go.mod": "module b", "b/b_test.go": "",
				"go.mod": "module root", "tools/go.mod": requiring, "tools/tools.go": "",
			},
			installed: "go", setups: none,
			suites: []string{"go (a): go test ./...", "go (b): GOWORK=off go test ./..."},
			checks: []string{"vet (a): go vet ./...", "vet (b): GOWORK=off go vet ./..."},
		},
	})
}

func TestGoModulesThatDependOnEachOther(t *testing.T) {
	repository := files{
		"lib/go.mod": "module x.y/lib", "lib/a_test.go": "",
		"local/go.mod": "module x.y/local\nrequire x.y/lib v1.0.0\nreplace x.y/lib => ../lib", "local/a_test.go": "",
		"pinned/go.mod": "module x.y/pinned\nrequire x.y/lib v1.0.0", "pinned/a_test.go": "",
		"tool/go.mod": "module x.y/tool", "tool/main.go": "", "tool/a_test.go": "",
	}
	wantSuites(t, repository.steps(t, ""), map[string]string{
		"lib/a.go": "go (lib), go (local)", "local/a.go": "go (local)",
	})
	repository["go.work"] = "use (\n./lib\n./local\n./pinned\n./tool\n)\n"
	const all = "go (lib), go (local), go (pinned), go (tool)"
	wantSuites(t, repository.steps(t, ""), map[string]string{"lib/a.go": all, "go.work": all, "tool/a.go": "go (tool)"})
}
