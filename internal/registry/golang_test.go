package registry_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestGoSymbols(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{"cache.go": `package cache

// Deprecated: use Size.
const Limit, _ = 1, 2

var (
	hits int
	old  int // Deprecated: unused.
)

type Store interface{ Get() }

// Cache is not Deprecated: that word starts no paragraph.
type Cache[K comparable] struct{}

//line other.go:900
// Get gets.
//
// Deprecated: use Load.
func (c *Cache[K]) Get(key K) {
	for range 3 {
		switch {
		case hits > 0 && old > 0:
		default:
		}
	}
}

func New() {}
`}, func(p *project) {
		p.expectSymbols("4+1 constant Limit 0 deprecated", "7+1 variable hits 0", "8+1 variable old 0 deprecated",
			"11+1 interface Store 0",
			"14+1 type Cache 0", "20+8 method Cache.Get 4 deprecated", "29+1 function New 1")
	})
}

func TestGoImports(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{
		"go.mod": "// The app.\nmodule \"example.com/app\" // quoted\n",
		"main.go": "package main\nimport (\n\"fmt\"\n_ " +
			"\"example.com/app/store\"\n\"example.com/app/tools/v2/lint\"\n\"example.com/application\"\n)\n",
		"store/store.go":         "package store\nfunc Open() { connect().close() }\n",
		"store/connect.go":       "package store\ntype conn struct{}\nfunc connect() conn\n",
		"store/close_windows.go": "package store\nfunc (conn) close() {}\n",
		"store/shadow.go":        "package store\nfunc shadow(connect int) int { return connect }\n",
		"store/gen.go":           "//go:build ignore\n\npackage main\nfunc main() { connect() }\n",
		"store/inner_test.go":    "package store\nfunc TestInner() { shadow(1) }\n",
		"store/outer_test.go":    "package store_test\nimport \"example.com/app/store\"\n",
		"store/testdata/bad.go":  "package bad\nimport \"example.com/app/store\"\n",
		"devtools/go.mod":        "module example.com/app/tools/v2\n",
		"devtools/lint/lint.go":  "package lint\n",
		"vendor/x/x.go":          "package x\nimport \"example.com/app/store\"\n",
	}, func(p *project) {
		const store = " store/store.go store/connect.go store/close_windows.go store/shadow.go"
		p.expectImports(map[string]string{
			"main.go":                "devtools/lint/lint.go" + store,
			"store/store.go":         "store/connect.go store/close_windows.go",
			"store/close_windows.go": "store/connect.go",
			"store/inner_test.go":    "store/shadow.go",
			"store/outer_test.go":    store,
		})
	})
}

// listedPackage is what `go list` says of a package. It leaves out the files that build constraints do.
type listedPackage struct {
	ImportPath                                   string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Imports, TestImports, XTestImports           []string
}

// The modules are among our own dependencies, so they are at hand wherever this test compiles.
func TestGoGraphEqualsGoList(t *testing.T) {
	t.Parallel()
	for _, module := range []string{"github.com/riverqueue/river", "github.com/modelcontextprotocol/go-sdk"} {
		t.Run(path.Base(module), func(t *testing.T) {
			t.Parallel()
			p := copyOf(t, string(bytes.TrimSpace(goList(t, ".", nil, "-m", "-f={{.Dir}}", module))), ".")
			imports, packages := p.imports(), map[string]listedPackage{}
			// Without a module cache, the listing is the same on every machine.
			listing := goList(t, p.repo.Dir, []string{"GOMODCACHE=" + t.TempDir(), "GOWORK=off"}, "-e", "-json",
				"./...")
			for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
				var listed listedPackage
				p.check(decoder.Decode(&listed))
				packages[listed.ImportPath] = listed
			}

			edges := 0
			for name, listed := range packages {
				var got []string
				for _, file := range slices.Concat(listed.GoFiles, listed.CgoFiles, listed.TestGoFiles,
					listed.XTestGoFiles) {
					for _, target := range imports[path.Join("."+strings.TrimPrefix(name, module), file)] {
						got = append(got, path.Join(module, path.Dir(target)))
					}
				}
				others := func(names []string) []string {
					slices.Sort(names)
					return slices.DeleteFunc(slices.Compact(names), func(other string) bool { return other == name })
				}
				want := others(slices.DeleteFunc(slices.Concat(listed.Imports, listed.TestImports, listed.XTestImports),
					func(imported string) bool { return packages[imported].ImportPath == "" }))
				expect(t, "imports of "+name, others(got), want...)
				edges += len(want)
			}
			t.Logf("%d packages, %d imports between them", len(packages), edges)
			if edges < 30 {
				t.Errorf("go list found only %d imports", edges)
			}
		})
	}
}

func goList(t *testing.T, dir string, env []string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), env, []string{"GOPROXY=off"})
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("go list: %s", exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	return output
}
