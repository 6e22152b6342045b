package pullhistory_test

import (
	"os"
	"strings"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/pullhistory"
)

type files = fakerepo.Files

// fixture is a repository whose branch work has two commits of ours, and whose branch base has moved on.
type fixture struct {
	fakerepo.Repo
	reader pullhistory.Reader
	ours   pullhistory.Pushed
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	f := fixture{Repo: fakerepo.New(t, files{"a.txt": "one\n"})}
	f.Git("checkout", "-qB", "base")
	f.Git("checkout", "-qb", "work")
	f.ours.Published = f.Commit(files{"a.txt": "two\n"})
	f.ours.Added = []string{f.Commit(files{"b.txt": "repair\n"})}
	f.Git("tag", "ours")
	f.Git("checkout", "-q", "base")
	f.Commit(files{"c.txt": "theirs\n"})
	f.Git("checkout", "-q", "work")

	runner := git.NewRunner(proc.NewRunner("test", redact.New()), []string{"PATH=" + os.Getenv("PATH")})
	checkout, err := runner.Inspect(t.Context(), f.Dir)
	if err != nil {
		t.Fatal(err)
	}
	f.reader = pullhistory.Reader{
		Git: runner, Mirror: mirror.New(runner, t.TempDir(), f.Dir), Start: mirror.Start{Checkout: checkout, Branch: "base"},
	}
	return f
}

func TestOnlyAChangeOfContentIsAnEdit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		act       func(fixture)
		commits   int
		rewritten bool
	}{
		"a merge of the base": {act: func(f fixture) { f.Git("merge", "-q", "--no-edit", "base") }},
		"a rebase":            {act: func(f fixture) { f.Git("rebase", "-q", "base") }},
		"an empty commit":     {act: func(f fixture) { f.Git("commit", "-qm", "Run CI", "--allow-empty") }},
		"a new message":       {act: func(f fixture) { f.Git("commit", "-qm", "Reworded", "--amend") }},
		"a commit":            {act: func(f fixture) { f.Commit(files{"a.txt": "three\n"}) }, commits: 1},
		"a dropped repair":    {act: func(f fixture) { f.Git("reset", "-q", "--hard", "HEAD^") }, rewritten: true},
		"an amend": {commits: 1, rewritten: true, act: func(f fixture) {
			f.Write(files{"b.txt": "better\n"})
			f.Git("commit", "-qa", "--amend", "--no-edit")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			c.act(f)
			listed := strings.Fields(f.Git("rev-list", "--no-merges", "base..work"))
			edits, err := f.reader.Edits(t.Context(), f.ours, f.Git("rev-parse", "work"), listed)
			if err != nil || len(edits.Commits) != c.commits || edits.Rewritten != c.rewritten {
				t.Errorf("got %+v and %v, want %d commits and rewritten %t", edits, err, c.commits, c.rewritten)
			}
		})
	}
}

func TestARevertIsKnownByItsMessageOrItsContent(t *testing.T) {
	t.Parallel()
	says := func(message string) func(fixture, string) {
		return func(f fixture, merge string) {
			f.Git("commit", "-q", "--allow-empty", "-m", strings.ReplaceAll(message, "MERGE", merge[:12]))
		}
	}
	byGit := func(f fixture, merge string) { f.Git("revert", "--no-edit", "-m", "1", merge) }
	for name, c := range map[string]struct {
		act      func(f fixture, merge string)
		late     bool
		reverted bool
	}{
		"git revert":         {act: byGit, reverted: true},
		"too late":           {act: byGit, late: true},
		"a short id":         {act: says("Back out\n\nThis reverts commit MERGE."), reverted: true},
		"GitHub's button":    {act: says("Undo (#9)\n\nReverts Acme/App#7"), reverted: true},
		"a squashed subject": {act: says(`Revert "Fix it (#7)" (#9)`), reverted: true},
		"another number":     {act: says("Undo\n\nReverts acme/app#70")},
		"another repository": {act: says("Undo\n\nReverts acme/web#7")},
		"one file of two":    {act: func(f fixture, _ string) { f.Commit(files{"a.txt": "one\n"}) }},
		"by hand": {reverted: true, act: func(f fixture, _ string) {
			f.Git("rm", "-q", "b.txt")
			f.Commit(files{"a.txt": "one\n"})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Git("checkout", "-q", "base")
			f.Git("merge", "-q", "--no-edit", "work")
			merge := pullhistory.Merge{
				Repository: "acme/app", Number: 7, Commit: f.Git("rev-parse", "HEAD"), Until: time.Now().Add(time.Hour),
			}
			c.act(f, merge.Commit)
			if c.late {
				merge.Until = time.Unix(1, 0)
			}
			want := ""
			if c.reverted {
				want = f.Git("rev-parse", "HEAD")
			}
			for _, branch := range []string{"base", "deleted"} {
				log, err := f.reader.Log(t.Context(), branch, time.Unix(1e6, 0))
				if got := log.RevertOf(merge); err != nil || got != want {
					t.Errorf("on %s: got %q and %v, want %q", branch, got, err, want)
				}
			}
		})
	}
}
