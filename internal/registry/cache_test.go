package registry_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/registry"
)

func declaring(name string) string { return "package p\nfunc " + name + "() {}\n" }

func (p *project) cached(pattern string) []string {
	p.t.Helper()
	paths, err := filepath.Glob(filepath.Join(p.cacheDir, "*", pattern))
	p.check(err)
	return paths
}

// hideBlob takes a file's content out of git, until the returned function is called.
func (p *project) hideBlob(file string) (restore func()) {
	id := p.repo.Git("rev-parse", "HEAD:"+file)
	object := filepath.Join(p.head.GitDir, "objects", id[:2], id[2:])
	p.check(os.Rename(object, object+"-hidden"))
	return func() { p.check(os.Rename(object+"-hidden", object)) }
}

func TestAKnownTreeNeedsNoProcess(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.go": declaring("First")})
	p.change("Stop the flicker", "a.go")
	p.impact("flicker")
	p.registry = registry.New(p.cacheDir, nil)
	expect(t, "symbols", p.names(registry.Query{}), "First")
	expect(t, "files by history", p.impact("flicker").Files, "a.go")
}

func TestOnlyNewBlobsAreRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.go": declaring("Kept"), "b.go": declaring("Old"), "c.go": declaring("Removed")})
	p.totals()
	p.repo.Git("mv", "a.go", "moved.go")
	p.repo.Git("rm", "c.go")
	p.commit(files{"b.go": declaring("New")})
	p.hideBlob("moved.go")
	expect(t, "symbols", p.names(registry.Query{}), "New", "Kept")
	expect(t, "files", p.impact("Kept()").Files, "moved.go")
}

func TestABlobThatGitLacksIsReadOnceItIsThere(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.go": declaring("Late"), "b.go": declaring("There")})
	restore := p.hideBlob("a.go")
	expect(t, "symbols", p.names(registry.Query{}), "There")
	restore()
	p.commit(files{"README": ""})
	expect(t, "symbols", p.names(registry.Query{}), "Late", "There")
}

func TestASparseCloneFetchesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.go": declaring("Near"), "far/b.go": declaring("Far")})
	p.repo.Git("config", "uploadpack.allowFilter", "true")
	p.repo = p.repo.Clone("--no-local", "--filter=blob:none", "--sparse")
	p.follow()
	expect(t, "symbols", p.names(registry.Query{}), "Near")
	expect(t, "files", p.impact("far/b.go").Files, "far/b.go")
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"empty":       func([]byte) []byte { return nil },
		"cut":         func(b []byte) []byte { return b[:len(b)/3] },
		"cut late":    func(b []byte) []byte { return b[:len(b)-1] },
		"altered":     func(b []byte) []byte { return []byte(strings.ReplaceAll(string(b), "First", "Worst")) },
		"another use": func([]byte) []byte { return []byte(strings.Repeat("\xff", 100)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"a.go": declaring("First")})
			p.totals()
			snapshot := p.cached(p.head.Tree)[0]
			sound, err := os.ReadFile(snapshot)
			p.check(err)
			p.check(os.WriteFile(snapshot, damage(sound), 0o600))
			expect(t, "symbols", p.names(registry.Query{}), "First")

			// So a killed build leaves it.
			p.check(os.WriteFile(snapshot, damage(sound), 0o600))
			p.check(os.WriteFile(filepath.Join(snapshot, "../draft"), slices.Repeat(sound, 3), 0o600))
			p.commit(files{"b.go": "package p\nvar _ = First\n"})
			expect(t, "dependents in the next tree", p.reach("a.go").Dependents, "b.go")
		})
	}
}

func TestManyTreesAtOnce(t *testing.T) {
	t.Parallel()
	const trees, kept = 9, 6
	p := newProject(t, files{"a.go": declaring("Shared")})
	var revisions []registry.Revision
	for i := range trees {
		p.commit(files{"b.go": declaring(fmt.Sprint("Only", i))})
		revisions = append(revisions, p.head)
	}
	var callers sync.WaitGroup
	for i := range 2 * trees {
		callers.Go(func() {
			own := registry.New(p.cacheDir, proc.NewRunner("test", redact.New()))
			symbols, err := own.Search(t.Context(), revisions[i%trees], registry.Query{})
			if err != nil || len(symbols) != 2 || symbols[1].Name != fmt.Sprint("Only", i%trees) {
				t.Errorf("tree %d: got %v, %v", i%trees, symbols, err)
			}
		})
	}
	callers.Wait()
	if snapshots := p.cached(strings.Repeat("?", len(p.head.Tree))); len(snapshots) != kept {
		t.Errorf("%d snapshots are left, want %d", len(snapshots), kept)
	}
}

func TestAFailedBuildLeavesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.go": declaring("First")})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.registry.Totals(cancelled, p.head); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	for _, tree := range []string{"HEAD", "../lock", strings.Repeat("1", 40)} {
		if _, err := p.registry.Totals(t.Context(), registry.Revision{
			Project: p.head.Project, GitDir: p.head.GitDir, Tree: tree,
		}); err == nil {
			t.Errorf("%s was taken for a tree", tree)
		}
	}
	expect(t, "symbols", p.names(registry.Query{}), "First")
}
