package workspace_test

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
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/publish"
)

type files = fakerepo.Files

// fixture is a task's worktree on a checkout.
type fixture struct {
	*workspace.Worktree
	t        *testing.T
	manager  *workspace.Manager
	checkout git.Checkout
	base     mirror.Base
	// agent works in the worktree.
	agent fakerepo.Repo
}

func newManager(home string) *workspace.Manager {
	return workspace.NewManager(home, proc.NewRunner("test", redact.New()), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1",
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, checkout fakerepo.Repo) *fixture {
	t.Helper()
	f := &fixture{t: t, manager: newManager(t.TempDir())}
	f.Worktree, f.checkout = f.manager.Worktree("T1", checkout.Dir), must(f.manager.Inspect(t.Context(), checkout.Dir))
	f.base, f.agent = f.fetch(), fakerepo.At(t, f.Dir)
	f.check(f.Create(t.Context(), f.base, f.checkout))
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) fetch() mirror.Base {
	return must(f.Fetch(f.t.Context(), mirror.Start{Checkout: f.checkout}))
}

func (f *fixture) expectChanged(want ...string) {
	f.t.Helper()
	if got := must(f.Diff(f.t.Context(), f.base.Tree, must(f.Snapshot(f.t.Context())))).Paths; !slices.Equal(got,
		want) {
		f.t.Errorf("the change has %q, want %q", got, want)
	}
}

func (f *fixture) push() (string, error) {
	commit := git.Commit{
		Tree: must(f.Snapshot(f.t.Context())), Parent: f.base.Commit, Message: "Do it", Time: time.Unix(1e9, 0),
	}
	return f.Push(f.t.Context(), publish.Request{Commit: commit, Branch: "swarm/T1-do-it", Checkout: f.checkout})
}

func TestTheBaseIsFetchedFromOriginNotTakenFromAStaleCheckout(t *testing.T) {
	t.Parallel()
	origin := fakerepo.New(t, nil)
	origin.Git("branch", "--move", "trunk")
	checkout := origin.Clone()
	checkout.Git("switch", "--quiet", "--create", "my-feature")
	checkout.Commit(files{"mine.txt": "unpushed"})
	newest := origin.Commit(files{"new.txt": "new"})

	f := open(t, checkout)
	if f.base.Commit != newest || f.base.Branch != "trunk" || f.agent.Read("new.txt") != "new" ||
		f.agent.Read("mine.txt") != "" {
		t.Errorf("got the base %+v, want trunk at %s", f.base, newest)
	}

	_, err := f.Fetch(t.Context(), mirror.Start{Checkout: f.checkout, Branch: "--no-such-branch"})
	if _, refused := errors.AsType[*git.RefusedError](err); !refused || !strings.Contains(err.Error(), "baseBranch") {
		t.Errorf("a missing branch gave %v", err)
	}
	f.check(os.RemoveAll(origin.Dir))
	if base, err := f.Fetch(t.Context(), mirror.Start{Checkout: f.checkout}); err == nil {
		t.Errorf("without origin, got the stale base %+v", base)
	}
}

func TestTheMirrorGainsNoRefWithEachTaskAndLosesNoBase(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, files{"a.txt": "first"})
	f := open(t, checkout)
	mirrored := fakerepo.At(t, f.Mirror().Dir)
	ref := mirrored.Git("for-each-ref", "--format=%(refname)")
	mirrored.Write(files{ref + ".lock": ""}) // as a killed fetch leaves it

	checkout.Write(files{"a.txt": "rewritten"})
	checkout.Git("commit", "--quiet", "--all", "--amend", "--no-edit")
	must(f.manager.Worktree("T2", checkout.Dir).Fetch(t.Context(), mirror.Start{Checkout: f.checkout}))
	if got := mirrored.Git("for-each-ref", "--format=%(refname)"); got != ref {
		t.Errorf("the mirror has the refs %q, want only %q", got, ref)
	}

	longAgo := time.Unix(1e9, 0)
	for _, object := range must(filepath.Glob(f.Mirror().Dir + "/objects/??/*")) {
		f.check(os.Chtimes(object, longAgo, longAgo))
	}
	for _, packing := range [][]string{{"repack", "-adk"}, {"gc", "--quiet"}} { // the manual gives the first
		mirrored.Git(packing...)
		if got := f.agent.Git("show", "HEAD:a.txt"); got != "first" {
			t.Errorf("after git %s, the first task's base has %q", packing[0], got)
		}
	}
}

func TestManyWorktreesAtOnce(t *testing.T) {
	t.Parallel()
	checkout, home := fakerepo.New(t, files{"a.txt": "a"}), t.TempDir()
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			manager := newManager(home)
			worktree := manager.Worktree(fmt.Sprint("T", i), checkout.Dir)
			base, err := worktree.Fetch(t.Context(),
				mirror.Start{Checkout: must(manager.Inspect(t.Context(), checkout.Dir))})
			if err == nil {
				err = worktree.Create(t.Context(), base, git.Checkout{})
			}
			if got := fakerepo.At(t, worktree.Dir).Read("a.txt"); err != nil || got != "a" {
				t.Errorf("worktree %d has %q: %v", i, got, err)
			}
		})
	}
	all.Wait()
}

func TestOnlyFilesCountWhateverTheAgentDoesWithGit(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, files{
		"edit.txt": "a", "gone.txt": "a", "was-file": "a", "was-dir/x": "a", ".gitignore": "*.log\n",
	}))
	if status := f.agent.Git("status", "--porcelain"); status != "" {
		t.Errorf("the agent starts with changes: %s", status)
	}
	f.check(os.Remove(f.Dir + "/gone.txt"))
	f.check(os.Remove(f.Dir + "/was-file"))
	f.check(os.RemoveAll(f.Dir + "/was-dir"))
	f.agent.Commit(files{"edit.txt": "b", "was-file/x": "b", "was-dir": "b"})
	f.agent.Git("switch", "--quiet", "--create", "elsewhere")
	f.agent.Write(files{"-new\nline é.txt": "b", "debug.log": "ignored", "pkg/__pycache__/x.pyc": "cache"})
	fakerepo.NewIn(t, f.Dir+"/nested", nil)

	f.expectChanged("-new\nline é.txt", "edit.txt", "gone.txt", "nested/README.md", "was-dir", "was-dir/x", "was-file",
		"was-file/x")
	f.check(f.Restore(t.Context(), f.base.Tree))
	f.expectChanged()
	if f.agent.Read("was-dir/x") != "a" || f.agent.Read("debug.log") != "ignored" {
		t.Error("restoring did not bring files back, or removed an ignored one")
	}
}

func TestAFolderThatBecomesALink(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, files{"d/f": "a", "l/z": "b"}))
	f.check(os.RemoveAll(f.Dir + "/d"))
	f.check(os.Symlink("l", f.Dir+"/d"))
	f.expectChanged("d", "d/f")
	f.check(f.Restore(t.Context(), f.base.Tree))
	if f.agent.Read("d/f") != "a" || f.agent.Read("l/f") != "" {
		t.Error("the folder was not restored in place of the link")
	}
}

func TestAttributesChangeNoFileThatNobodyTouched(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, files{"w.txt": "a\r\n", "z.bat": "b\r\n", "mixed.bat": "c\r\nd\n"})
	checkout.Write(files{".gitattributes": "*.txt text\n*.bat text eol=crlf\n"})
	checkout.Git("add", ".gitattributes")
	checkout.Git("commit", "--quiet", "--message=Normalise from now on")
	f := open(t, checkout)
	f.agent.Write(files{"w.txt": "a\r\n", "z.bat": "b\r\n", "mixed.bat": f.agent.Read("mixed.bat")})
	f.expectChanged()
	f.check(f.Restore(t.Context(), f.base.Tree))
}

func TestNoHookOrConfigOfTheAgentOrTheCheckoutRuns(t *testing.T) {
	t.Parallel()
	checkout, ran := fakerepo.New(t, nil), filepath.Join(t.TempDir(), "ran")
	trap := "#!/bin/sh\ntouch '" + ran + "'\n"
	f := open(t, checkout)
	for _, hook := range []string{
		"pre-push", "post-index-change", "reference-transaction", "pre-receive", "post-update",
	} {
		f.agent.Write(files{".git/hooks/" + hook: trap})
		checkout.Write(files{".git/hooks/" + hook: trap})
	}
	for _, key := range []string{"core.fsmonitor", "filter.trap.clean", "diff.trap.textconv"} {
		f.agent.Git("config", key, f.Dir+"/.git/hooks/pre-push")
	}
	f.agent.Write(files{
		".gitattributes": "* filter=trap diff=trap\nhidden.txt -diff\n", "hidden.txt": "in plain sight\n",
	})

	patch := must(f.Diff(t.Context(), f.base.Tree, must(f.Snapshot(t.Context())))).Patch
	must(f.push())
	if _, err := os.Stat(ran); err == nil {
		t.Error("a hook or filter ran")
	}
	if !strings.Contains(patch, "+in plain sight") {
		t.Errorf(".gitattributes hid a change from the diff:\n%s", patch)
	}
}

func TestScratchUndoesChanges(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, files{"lock.json": "a"}))
	f.setUp(func() {
		f.agent.Write(files{"lock.json": "rewritten", "deps/lib.js": "dependency", "odd [name]*": "x"})
	})
	f.agent.Write(files{"work.txt": "work", "odd n": "work", "deps/mine.js": "work"})
	f.check(f.Scratch(t.Context(), func() {
		f.agent.Write(files{".gitignore": "sneaky\n", "sneaky": "x", "coverage.out": "x"})
	}))
	f.expectChanged("deps/mine.js", "odd n", "work.txt")
	if f.agent.Read("deps/lib.js") != "dependency" || f.agent.Read("coverage.out") != "" {
		t.Error("want setup's files kept, and the tests' removed")
	}
}

func TestRecoverBringsTheWorkBackAfterAnInterruption(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, nil)
	f := open(t, checkout)
	f.agent.Write(files{"work.txt": "work", ".gitignore": "*.local", "notes.local": "ignored"})
	ctx, cancel := context.WithCancel(t.Context())
	if err := f.Scratch(ctx, func() {
		f.agent.Write(files{"work.txt": "spoilt", "stray.txt": "stray"})
		cancel()
	}); err == nil || f.LastTree() != "" {
		t.Fatalf("got %v and the tree %q, want an interruption", err, f.LastTree())
	}
	f.agent.Write(files{"../git/index.lock": ""})

	f.Worktree = f.manager.Worktree("T1", checkout.Dir)
	f.check(f.Recover(t.Context()))
	f.expectChanged(".gitignore", "work.txt")
	if f.agent.Read("notes.local") != "ignored" {
		t.Error("an ignored file is gone")
	}

	f.check(os.RemoveAll(f.Dir))
	f.check(f.Recover(t.Context()))
	f.expectChanged(".gitignore", "work.txt")
}

func TestRebase(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, files{"a.txt": "a\n"})
	f := open(t, checkout)
	f.agent.Write(files{"a.txt": "work\n"})

	checkout.Commit(files{"b.txt": "b\n"})
	newer := f.fetch()
	stale := f.base
	if must(f.Rebase(t.Context(), f.base, newer)) != newer || f.agent.Read("b.txt") != "b\n" {
		t.Fatal("the work was not moved onto the new base")
	}
	f.base = newer
	f.expectChanged("a.txt")
	if status := f.agent.Git("status", "--porcelain"); status != "M a.txt" {
		t.Errorf("the agent sees %q, want only its own change", status)
	}

	checkout.Commit(files{"a.txt": "theirs\n"})
	// The stale base is what the caller has if it was killed right after the first move.
	if must(f.Rebase(t.Context(), stale, f.fetch())) != newer || f.agent.Read("a.txt") != "work\n" {
		t.Error("a conflict did not leave the work as it was")
	}
}

func TestPushRepeatsSafelyAndOverwritesOnlyItsOwnCommit(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, nil)
	checkout.Git("branch", "swarm/T1-do-it")
	checkout.Git("config", "user.name", "The User")
	checkout.Write(files{"README.md": "uncommitted"})
	theirs, f := checkout.Git("rev-parse", "HEAD"), open(t, checkout)
	expect := func(work, want string) {
		t.Helper()
		f.agent.Write(files{"work.txt": work})
		if got := must(f.push()); got != want || checkout.Git("show", want+":work.txt") != work {
			t.Errorf("pushed %q to %s, want %s", work, got, want)
		}
	}

	expect("one", "swarm/T1-do-it-2")
	f.check(os.Remove(f.Dir + "/../git/pushed")) // as if killed right after the push
	expect("one", "swarm/T1-do-it-2")
	checkout.Git("branch", "-D", "swarm/T1-do-it-2")
	expect("one", "swarm/T1-do-it-2")
	expect("two", "swarm/T1-do-it-2")
	checkout.Git("branch", "--force", "swarm/T1-do-it-2", theirs)
	expect("three", "swarm/T1-do-it-3")

	if got := checkout.Git("rev-parse", "HEAD", "swarm/T1-do-it",
		"swarm/T1-do-it-2"); got != strings.Join([]string{theirs, theirs, theirs}, "\n") {
		t.Errorf("a branch of the user's has moved:\n%s", got)
	}
	if checkout.Read("README.md") != "uncommitted" ||
		checkout.Git("log", "-1", "--format=%an", "swarm/T1-do-it-3") != "The User" {
		t.Error("want the user's files untouched, and their name on the commit")
	}
}

func TestAShallowCheckout(t *testing.T) {
	t.Parallel()
	origin := fakerepo.New(t, nil)
	origin.Commit(files{"a.txt": "a"})
	checkout := origin.Clone("--depth=1")
	checkout.Git("remote", "remove", "origin")
	f := open(t, checkout)
	f.agent.Git("log")
	f.agent.Write(files{"b.txt": "b"})
	if got := checkout.Git("show", must(f.push())+":b.txt"); got != "b" {
		t.Errorf("got %q", got)
	}
}
