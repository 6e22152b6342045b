package janitor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// worktree makes a task's worktree, and with it the mirror of a new project.
func (c clockwork) worktree(id string) *workspace.Worktree {
	ctx, project := c.t.Context(), fakerepo.New(c.t, fakerepo.Files{"answer.txt": "41\n"})
	checkout, err := c.Machine.Workspaces.Inspect(ctx, project.Dir)
	c.Must(err)
	worktree := c.Machine.Workspaces.Worktree(id, project.Dir)
	base, err := worktree.Fetch(ctx, mirror.Start{Checkout: checkout})
	c.Must(err)
	c.Must(worktree.Create(ctx, base, checkout))
	return worktree
}

func (c clockwork) shrinkAfter(days int) {
	c.SetClock(time.Now().UTC().AddDate(0, 0, days).Format("2006-01-02 15:04"))
	c.Must(c.Janitor.Shrink(c.t.Context()))
}

func TestAMirrorGoesOnlyOnceNothingHasUsedItForAMonthAndNothingBorrowsFromIt(t *testing.T) {
	t.Parallel()
	c := newClockwork(t)
	borrowed, kept, unused := c.worktree("T1"), c.worktree("T2"), c.worktree("T3")
	c.Must(os.WriteFile(kept.Dir+"/draft.txt", []byte("precious"), 0o600))
	_, err := kept.Salvage(t.Context(), nil)
	c.Must(err)
	for _, id := range []string{"T2", "T3"} {
		c.Must(os.RemoveAll(workspace.TaskDir(c.Engine.Home, id)))
	}
	expect := func(when, want string) {
		t.Helper()
		if got := fmt.Sprint(!borrowed.Mirror().IsEmpty(), !kept.Mirror().IsEmpty(), !unused.Mirror().IsEmpty()); got != want {
			t.Errorf("%s, the mirrors that are there: got %s, want %s", when, got, want)
		}
	}

	c.shrinkAfter(29)
	expect("after 29 days", "true true true")
	backup := mirror.UpkeepLock(c.Engine.Home)
	c.Must(backup.RLock())
	c.shrinkAfter(31)
	expect("during a backup", "true true true")
	c.Must(backup.Close())
	c.shrinkAfter(31)
	expect("after 31 days", "true true false")
}

func TestAMirrorKeepsFewRefsAndNoFilesOfAKilledFetch(t *testing.T) {
	t.Parallel()
	c := newClockwork(t)
	worktree := c.worktree("T1")
	base, err := worktree.Base()
	c.Must(err)
	left := fakerepo.Files{"objects/pack/tmp_pack_1": "half"}
	for i := range 60 {
		left[fmt.Sprint("refs/fetched/", i)] = base.Commit + "\n"
	}
	fakerepo.At(t, worktree.Mirror().Dir).Write(left)
	count := func(pattern string) int {
		found, err := filepath.Glob(filepath.Join(worktree.Mirror().Dir, pattern))
		c.Must(err)
		return len(found)
	}

	for _, step := range []struct{ days, temporary int }{{0, 1}, {2, 0}} {
		c.shrinkAfter(step.days)
		if refs, temporary := count("refs/fetched/*"), count("objects/pack/tmp_*"); refs != 50 || temporary != step.temporary {
			t.Errorf("after %d days: got %d refs and %d temporary files, want 50 and %d", step.days, refs, temporary, step.temporary)
		}
	}
}
