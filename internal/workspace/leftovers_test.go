package workspace_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
)

func (f *fixture) setUp(setup func()) {
	f.t.Helper()
	f.check(f.SetUp(f.t.Context(), "key", func() bool {
		setup()
		return true
	}))
}

func (f *fixture) scratch(use func()) {
	f.t.Helper()
	f.check(f.Scratch(f.t.Context(), use))
}

func (f *fixture) snapshot() string { return must(f.Snapshot(f.t.Context())) }

func (f *fixture) expectFiles(want files) {
	f.t.Helper()
	for name, content := range want {
		if got := f.agent.Read(name); got != content {
			f.t.Errorf("%s holds %q, want %q", name, got, content)
		}
	}
}

func (f *fixture) expectRefusal(err error, want string) {
	f.t.Helper()
	if _, refused := errors.AsType[*git.RefusedError](err); !refused || !strings.Contains(err.Error(), want) {
		f.t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func manyFiles(dir string) files {
	many := files{}
	for i := range 1100 {
		many[fmt.Sprint(dir, "/", i)] = "generated"
	}
	return many
}

func TestWorkCountsAmongAnyNumberOfLeftovers(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, nil))
	f.setUp(func() {
		f.agent.Write(manyFiles("deps"))
		f.agent.Write(files{"gen/stub": "a", "gen/same": "a"})
		fakerepo.NewIn(t, f.Dir+"/cloned", nil)
	})
	if status := f.agent.Git("status", "--porcelain"); status != "" {
		t.Errorf("the agent takes setup's files for changes: %.100s", status)
	}
	f.agent.Write(files{"gen/mine": "work", "gen/stub": "b", "gen/same": "a", "deps/7": "work", "deps/mine": "work"})
	f.scratch(func() {
		f.expectFiles(files{"gen/mine": "work", "deps/mine": "work", "deps/8": "generated"})
		f.agent.Write(manyFiles("reports"))
		f.check(os.Chmod(f.Dir+"/reports", 0o500))
	})
	f.expectChanged("deps/7", "deps/mine", "gen/mine", "gen/stub")
	f.expectFiles(files{"cloned/.git/HEAD": "ref: refs/heads/main\n"})
	if _, err := os.Stat(f.Dir + "/reports"); err == nil {
		t.Error("the tests' files are still there")
	}
}

func TestDependenciesOutliveAnyOtherGitignore(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, nil)
	f := open(t, checkout)
	installed := files{"vendor/lib": "installed", "vendor/cloned/.git/HEAD": "ref: refs/heads/main\n"}
	f.agent.Write(files{".gitignore": "vendor/\n", "vendor/lib": "installed"})
	fakerepo.NewIn(t, f.Dir+"/vendor/cloned", nil)

	f.scratch(func() { f.check(os.Remove(f.Dir + "/.gitignore")) })
	f.expectFiles(installed)
	checkout.Commit(files{"b.txt": "b"})
	f.base = must(f.Rebase(t.Context(), f.base, f.fetch()))
	f.expectFiles(installed)
	f.expectChanged(".gitignore")
}

func TestCopiedFilesReachNoSnapshot(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, files{".gitignore": ".env.test\n"})
	private := files{".env.test": "A=1", "my certs/dev/cert": "cert", "bin/tool": "#!/bin/sh\n"}
	checkout.Write(private)
	f := open(t, checkout)
	f.check(f.Copy(t.Context(), f.checkout, []string{".env.test", "./my certs/", "bin/tool"}))
	status := f.agent.Git("status", "--porcelain")
	if status != "" || must(os.Stat(f.Dir+"/bin/tool")).Mode()&0o100 == 0 {
		t.Errorf("want the copies hidden from the agent's git, and their modes kept; got %q", status)
	}
	f.expectFiles(private)

	f.agent.Commit(files{".gitignore": "!.env.test\n!my certs\n", ".env.test": "A=2", "bin/mine": "work"})
	f.expectChanged(".gitignore", "bin/mine")

	for name, want := range map[string]string{
		"missing": "create it", "README.md": "git tracks", ".git/config": "git's own", ".": "git's own",
	} {
		f.expectRefusal(f.Copy(t.Context(), f.checkout, []string{name}), want)
	}
}

// ssh and PostgreSQL refuse a key that others may read.
func TestACopiedFolderKeepsItsModes(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, nil)
	checkout.Write(files{"certs/private/key": "key", "certs/cert": "cert"})
	f, modes := open(t, checkout), map[string]os.FileMode{
		"certs": 0o750, "certs/private": 0o700, "certs/private/key": 0o400, "certs/cert": 0o644,
	}
	for name, mode := range modes {
		f.check(os.Chmod(checkout.Dir+"/"+name, mode))
	}
	f.check(os.Symlink("private/key", checkout.Dir+"/certs/shortcut"))
	f.check(f.Copy(t.Context(), f.checkout, []string{"certs"}))
	f.expectFiles(files{"certs/shortcut": "key"})
	for name, want := range modes {
		if got := must(os.Stat(f.Dir + "/" + name)).Mode().Perm(); got != want {
			t.Errorf("%s has the mode %v, want %v", name, got, want)
		}
	}
}
