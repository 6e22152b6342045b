package registry_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/registry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type files = fakerepo.Files

// project is a real repository with a registry of its own.
type project struct {
	t        *testing.T
	repo     fakerepo.Repo
	cacheDir string
	registry *registry.Registry
	head     registry.Revision
}

func newProject(t *testing.T, content files) *project {
	t.Helper()
	p := &project{t: t, repo: fakerepo.New(t, content), cacheDir: filepath.Join(t.TempDir(), "registry")}
	p.registry = registry.New(p.cacheDir, proc.NewRunner("test", redact.New()))
	p.follow()
	return p
}

// copyOf makes a project of the files in a folder, which it puts at the given path.
func copyOf(t *testing.T, dir, at string) *project {
	t.Helper()
	p := newProject(t, nil)
	p.repo.Git("rm", "--quiet", "README.md")
	if err := os.CopyFS(filepath.Join(p.repo.Dir, at), os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	p.repo.Git("add", "--force", ".")
	p.commit(nil)
	return p
}

func (p *project) follow() {
	p.head = registry.Revision{
		Project: p.repo.Dir, GitDir: filepath.Join(p.repo.Dir, ".git"), Tree: p.repo.Git("rev-parse", "HEAD^{tree}"),
		Commit: p.repo.Git("rev-parse", "HEAD"),
	}
}

func (p *project) commit(content files) {
	p.repo.Commit(content)
	p.follow()
}

func (p *project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) impact(text string) registry.Impact {
	p.t.Helper()
	impact, err := p.registry.Impact(p.t.Context(), p.head, text)
	p.check(err)
	return impact
}

func (p *project) reach(paths ...string) registry.Impact {
	p.t.Helper()
	impact, err := p.registry.Reach(p.t.Context(), p.head, paths)
	p.check(err)
	return impact
}

func (p *project) totals() registry.Totals {
	p.t.Helper()
	totals, err := p.registry.Totals(p.t.Context(), p.head)
	p.check(err)
	return totals
}

func (p *project) search(query registry.Query) []registry.Symbol {
	p.t.Helper()
	symbols, err := p.registry.Search(p.t.Context(), p.head, query)
	p.check(err)
	return symbols
}

func (p *project) names(query registry.Query) []string {
	p.t.Helper()
	var names []string
	for _, symbol := range p.search(query) {
		names = append(names, symbol.Name)
	}
	return names
}

func (p *project) imports() map[string][]string {
	p.t.Helper()
	imports, err := p.registry.DirectImports(p.t.Context(), p.head)
	p.check(err)
	return imports
}

// expectImports compares the whole graph with want, which has each file's targets between spaces.
func (p *project) expectImports(want map[string]string) {
	p.t.Helper()
	got := p.imports()
	for _, file := range slices.Compact(
		slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))))) {
		expect(p.t, "imports of "+file, slices.Sorted(slices.Values(got[file])),
			slices.Sorted(strings.FieldsSeq(want[file]))...)
	}
}

// expectSymbols compares all symbols, each as "line+lines kind name complexity", in the order of their lines.
func (p *project) expectSymbols(want ...string) {
	p.t.Helper()
	symbols := p.search(registry.Query{})
	slices.SortFunc(symbols, func(a, b registry.Symbol) int {
		return strings.Compare(fmt.Sprintf("%04d%s", a.Line, a.Name), fmt.Sprintf("%04d%s", b.Line, b.Name))
	})
	var got []string
	for _, s := range symbols {
		got = append(got,
			strings.TrimSpace(fmt.Sprintf("%d+%d %s %s %d %s", s.Line, s.Lines, s.Kind, s.Name, s.Complexity,
				registry.Marks{Deprecated: s.Deprecated}.Words())))
	}
	expect(p.t, "symbols", got, want...)
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// savings are the ways in which editors write the same text.
var savings = map[string]func(string) string{
	"clean":        func(text string) string { return text },
	"BOM and CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16": func(text string) string {
		return "\xFF\xFE" + strings.Join(strings.Split(text, ""), "\x00") + strings.Repeat("\x00", min(len(text), 1))
	},
}

// forEachSaving checks a project of ASCII files in each of the savings.
func forEachSaving(t *testing.T, content files, check func(*project)) {
	t.Helper()
	for name, save := range savings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			saved := files{}
			for path, text := range content {
				saved[path] = save(text)
			}
			check(newProject(t, saved))
		})
	}
}
