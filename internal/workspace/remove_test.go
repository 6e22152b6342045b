package workspace_test

import (
	"os"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

func TestRemovingTheFilesLosesNoWork(t *testing.T) {
	t.Parallel()
	checkout, outside := fakerepo.New(t, files{".gitignore": "cache/\n"}), fakerepo.New(t, nil)
	f := open(t, checkout)
	f.agent.Write(files{"work.txt": "never stored", "cache/mod/go.mod": "read-only"})
	f.check(os.Symlink(outside.Dir, f.Dir+"/cache/link"))
	f.check(os.Chmod(f.Dir+"/cache/mod", 0o500))
	f.check(os.Chmod(f.Dir+"/cache", 0o500))
	f.setUp(func() {})
	if !f.IsSetUp("key") {
		t.Error("setup has run, and is asked for again")
	}

	for range 2 {
		f.check(f.RemoveFiles(t.Context()))
	}
	if f.HasFiles() || !f.Exists() || outside.Read("README.md") == "" {
		t.Fatal("want the files gone, and the snapshots and all outside the worktree kept")
	}
	f.check(f.Recover(t.Context()))
	f.expectChanged("work.txt")
	if status := f.agent.Git("status", "--porcelain"); status != "?? work.txt" || f.IsSetUp("key") {
		t.Errorf("the agent sees %q; want its own change, and setup asked for again", status)
	}
}

func TestAWorktreeThatIsMadeWhereOneWasDiscardedIsWhole(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, nil))
	f.check(f.Discard())
	if f.IsComplete() || f.HasFiles() {
		t.Fatal("it is still there")
	}
	f.check(f.Create(t.Context(), f.base, f.checkout))
	if !f.IsComplete() {
		t.Error("it would be replaced by its last snapshot")
	}
}
