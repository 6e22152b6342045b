package repowork

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/task"
)

// Prepared is a worktree that has been brought to a base.
type Prepared struct {
	Base mirror.Base
	// Summary says in a line what was done.
	Summary string
	// Edit, if set, notes on the task any other result of the preparation.
	// Save, if set, stores the results that are kept outside the task.
	Edit func(*store.Task)
	Save executor.Conclusion

	// repository is where the work will get its pull request, or nil.
	repository codehost.Repo
}

func (p Prepared) applyTo(t *store.Task) {
	t.Progress.BaseCommit, t.Progress.BaseTree, t.Progress.BaseBranch = p.Base.Commit, p.Base.Tree, p.Base.Branch
	if p.Edit != nil {
		p.Edit(t)
	}
}

// Store records the new base of t, and the end of the stage that has brought it there. The caller saves t.
func (p Prepared) Store(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	p.applyTo(t)
	if p.Save != nil {
		if err := p.Save(ctx, tx, t); err != nil {
			return err
		}
	}
	if t.Progress.Stalls > 0 { // so the origin may have had a problem, and now answers
		if err := tx.ClearCondition(ctx, executor.OriginSubject(t)); err != nil {
			return err
		}
	}
	return executor.FinishStage(ctx, tx, t, p.Summary, t.Stage)
}

// BaseOf returns the base on which the work of t builds.
func BaseOf(t *store.Task) mirror.Base {
	return mirror.Base{Commit: t.Progress.BaseCommit, Tree: t.Progress.BaseTree}
}

// DescribeBase names a base for people.
func DescribeBase(base mirror.Base) string {
	if base.Branch == "" {
		return base.Commit[:12]
	}
	return base.Branch + " at " + base.Commit[:12]
}

// WantsPullRequest reports whether the work of t goes to a code host if its origin is on one. A person's `run` ends
// in their checkout, unless they have asked for a pull request.
func WantsPullRequest(t *store.Task) bool {
	return !t.IsReplay() && (t.Source != task.FromRun || t.Options.PullRequest)
}

// ReadyWorktree brings the worktree to the run's base, and copies in the files that the project's copy setting names.
func (s *Stage) ReadyWorktree(ctx context.Context) (Prepared, error) {
	start, err := s.startingPoint(ctx)
	if err != nil {
		return Prepared{}, err
	}
	ready := s.moveToChosenBase
	if s.work.Ready != nil {
		ready = s.work.Ready
	}
	prepared, err := ready(ctx, start)
	if err != nil {
		return Prepared{}, err
	}
	if start.ForPullRequest {
		prepared.repository, _ = s.Hosts.Repo(start.Checkout.Origin...)
	}
	return prepared, s.Worktree.Copy(ctx, start.Checkout, s.Project.Copy)
}

// moveToChosenBase chooses the run's base, and brings the worktree there.
func (s *Stage) moveToChosenBase(ctx context.Context, usual mirror.Start) (Prepared, error) {
	choose := s.chooseByBlockers
	if s.work.ChooseBase != nil {
		choose = s.work.ChooseBase
	}
	choice, err := choose(ctx, usual)
	if err != nil {
		return Prepared{}, err
	}
	move := s.moveToBaseBranch
	if s.Task.Part.Unmerged != "" {
		move = s.moveFinishedWork
	}
	prepared, err := move(ctx, choice.Start)
	noteMove := prepared.Edit
	prepared.Edit = func(t *store.Task) {
		if noteMove != nil {
			noteMove(t)
		}
		t.Progress.Below, t.Progress.Extends = choice.Below, choice.Extends
	}
	return prepared, err
}

func (s *Stage) moveToBaseBranch(ctx context.Context, start mirror.Start) (Prepared, error) {
	base, err := s.Worktree.Fetch(ctx, start)
	if err != nil {
		return Prepared{}, err
	}
	prepared, err := s.MoveTo(ctx, base, start.Checkout)
	isNewBase := prepared.Base.Commit != s.Task.Progress.BaseCommit
	if err != nil || s.Task.Source != task.FromRun || !start.ForPullRequest || !isNewBase {
		return prepared, err
	}
	// The base of a `run --pr` may have commits that origin has never had.
	start.Branch = prepared.Base.Branch
	forkPoint, err := s.Worktree.Mirror().ForkPoint(ctx, start, prepared.Base.Commit)
	prepared.Edit = func(t *store.Task) { t.Progress.ForkPoint = forkPoint }
	return prepared, err
}

// MoveTo creates the worktree at base, or moves its work there. Work that does not merge cleanly stays where it is.
func (s *Stage) MoveTo(ctx context.Context, base mirror.Base, checkout git.Checkout) (Prepared, error) {
	if !engine.HasWorktree(&s.Task) {
		return Prepared{Base: base, Summary: "checked out " + DescribeBase(base)}, s.Worktree.Create(ctx, base, checkout)
	}
	if err := s.takeSubmission(ctx, base); err != nil {
		return Prepared{}, err
	}
	reached, err := s.Worktree.Rebase(ctx, BaseOf(&s.Task), base)
	if err != nil {
		return Prepared{}, err
	}
	if reached.Commit == base.Commit {
		return Prepared{Base: base, Summary: "the kept work is on " + DescribeBase(base)}, nil
	}
	return Prepared{Base: reached, Summary: fmt.Sprintf(
		"the kept work stays on %.12s, since it does not merge cleanly with %s", reached.Commit, DescribeBase(base))}, nil
}

// takeSubmission replaces the worktree's files with a person's, if they have submitted any. base is the run's.
func (s *Stage) takeSubmission(ctx context.Context, base mirror.Base) error {
	takeover := s.Task.Progress.Takeover
	if takeover.Submitted == nil {
		return nil
	}
	checkout, err := s.Machine.Workspaces.Inspect(ctx, takeover.Dir)
	if err != nil {
		return err
	}
	edits := mirror.Start{Checkout: checkout, Commit: takeover.Submitted.Commit, Token: s.Hosts.Token(checkout.Origin...)}
	return s.Worktree.TakeEdits(ctx, edits, base)
}

// MergeOnto moves the task's unmerged work onto base, and leaves the markers of any conflicts in the files.
func (s *Stage) MergeOnto(ctx context.Context, base mirror.Base) (Prepared, error) {
	merged, err := s.Worktree.RebaseWithMarkers(ctx, s.Task.Part.Unmerged, BaseOf(&s.Task), base)
	if err != nil {
		return Prepared{}, err
	}
	conflict := store.Conflict{
		Merge: merged.Merge.Merge, Work: merged.Work, Others: merged.Commit, Ancestor: merged.Ancestor,
	}
	conflict.Report, conflict.Theirs = s.Engine.Secrets.Clean(conflict.Report), s.Engine.Secrets.Clean(conflict.Theirs)
	return Prepared{
		Base:    base,
		Summary: fmt.Sprintf("merged the work onto %s; conflicts: %d", DescribeBase(base), len(conflict.Conflicts)),
		Edit:    func(t *store.Task) { t.Part.Unmerged, t.Part.Conflict = "", &conflict },
	}, nil
}

// moveFinishedWork moves work that could not be published onto a new base. Work that built on a base branch goes to
// that branch's tip. Work that built on other work of ours goes to start.
func (s *Stage) moveFinishedWork(ctx context.Context, start mirror.Start) (Prepared, error) {
	if progress := s.Task.Progress; progress.Below == 0 && progress.Extends == "" {
		start.Branch, start.Commit = progress.BaseBranch, ""
	}
	base, err := s.Worktree.Fetch(ctx, start)
	if err != nil {
		return Prepared{}, err
	}
	prepared, err := s.MergeOnto(ctx, base)
	noteMerge := prepared.Edit
	prepared.Edit = func(t *store.Task) {
		noteMerge(t)
		if len(t.Part.Conflict.Conflicts) == 0 {
			t.Part.Conflict = nil
		}
		t.Progress.ForkPoint, t.Progress.Moved = base.Commit, true
	}
	return prepared, err
}

// BranchContains reports whether a branch of the project's origin still has a commit.
func (s *Stage) BranchContains(ctx context.Context, checkout git.Checkout, branch, commit string) (bool, error) {
	start := mirror.Start{Checkout: checkout, Branch: branch, Token: s.Hosts.Token(checkout.Origin...)}
	return s.Worktree.Mirror().BranchContains(ctx, start, commit)
}
