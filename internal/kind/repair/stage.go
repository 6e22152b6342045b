package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/kind/pair"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/publish"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// staleViewPause keeps a change that a code host is slow to report from being acted on again and again.
const staleViewPause = 2 * time.Second

var errNothingToRepair = errors.New("there is nothing to repair")

// stage is one stage of a repair.
type stage struct {
	*repowork.Stage
	repair prstate.Repair
}

func describe(ctx context.Context, base *repowork.Stage) (repowork.Work, error) {
	repair, err := base.Engine.Store.Repair(ctx, base.Task.ID)
	if err != nil {
		return repowork.Work{}, err
	}
	s := stage{Stage: base, repair: repair}
	work := repowork.Work{
		Flow:  func() flow.Flow { return pair.Pipeline(s.Project, s.Roles) },
		Ready: s.ready, Describe: s.describe, Opener: s.opener, Verdicts: s.verdicts, Publish: s.publish,
		Base: gatekeeper.Base{Inherited: true, Broken: true, RecipeCommit: repair.Head},
		Also: s.noteSteeringHeard, Fail: s.fail,
	}
	if repair.Merge == nil {
		work.PublishUnchanged = s.publishUnchanged
		return work, nil
	}
	work.Base.TestsAll = true // the base has the other branch's changes already
	work.Base.Merge = mirror.Merge{Merge: *repair.Merge, Commit: repair.Merged, Ancestor: repair.Ancestor, Label: repair.Label}
	work.Base.Ours = repair.Head
	return work, nil
}

func (s stage) describe(ctx context.Context, run *flow.Run) error {
	run.Repair = &flow.Repair{Merge: s.repair.Merge, Failures: s.repair.Failures, Labels: s.repair.Labels, Files: s.repair.Files}
	// The task's title begins with the pull request's id. An agent that is to mend the title must see the real one.
	run.Text.Title = strings.TrimPrefix(run.Text.Title, s.Task.Pull().String()+": ")
	for _, comment := range s.repair.Comments {
		run.Repair.Comments = append(run.Repair.Comments, comment.ReviewComment)
	}
	opener, err := s.opener(ctx)
	if err != nil || opener.ID == "" {
		return err
	}
	issue, err := s.Engine.Store.Text(ctx, opener.ID)
	run.Repair.Issue = &issue
	return err
}

// opener returns the task that opened the pull request, or the zero value if a person did.
func (s stage) opener(ctx context.Context) (store.Task, error) {
	pull, err := s.Engine.Store.Pull(ctx, s.Task.Pull())
	if err != nil || pull.OpenedBy == "" {
		return store.Task{}, err
	}
	return s.Engine.Store.Task(ctx, pull.OpenedBy)
}

// verdicts asks for no review of a merge that git has made alone.
func (s stage) verdicts(tree string) []string {
	if !s.Roles.Reviewer.Enabled || s.isMergedByGitAlone(tree) {
		return nil
	}
	return []string{flow.GateReview}
}

// isMergedByGitAlone reports whether tree is what git made of merging the base, with no conflict and no edit.
func (s stage) isMergedByGitAlone(tree string) bool {
	merge := s.repair.Merge
	return merge != nil && len(merge.Conflicts) == 0 && tree == s.Task.Progress.BaseTree
}

// noteSteeringHeard keeps the steering that the stage has taken in, in case the repair is abandoned.
func (s stage) noteSteeringHeard(_ context.Context, _ *engine.Txn, t *store.Task) error {
	t.Progress.Heard = append(t.Progress.Heard, s.Task.Progress.Steering...)
	return nil
}

// ready brings the worktree to the pull request's head, with any merge that is asked for.
func (s stage) ready(ctx context.Context, start mirror.Start) (repowork.Prepared, error) {
	prepared, err := s.fetchAndMerge(ctx, start)
	if err != nil {
		return prepared, dropIfOvertaken(err)
	}
	if !engine.HasWorktree(&s.Task) {
		return prepared, s.Worktree.Create(ctx, prepared.Base, start.Checkout)
	}
	keptWork, err := s.moveTo(ctx, prepared.Base)
	if keptWork {
		prepared.Summary += ", with the work of the repair that was cancelled"
	}
	return prepared, err
}

// fetchAndMerge returns the base of the repair:
// the pull request's head, merged with the target branch if the repair asks for that.
func (s stage) fetchAndMerge(ctx context.Context, start mirror.Start) (repowork.Prepared, error) {
	repair := s.repair
	start.Branch = repair.Branch
	head, err := s.Worktree.Fetch(ctx, start)
	if err != nil {
		return repowork.Prepared{}, err
	}
	if head.Commit != repair.Head {
		return repowork.Prepared{}, publish.ErrBranchMoved
	}
	prepared := repowork.Prepared{Base: head, Summary: "checked out " + repowork.DescribeBase(head)}
	if !repair.MergeBase {
		return prepared, nil
	}
	start.Branch = repair.Base
	merged, merge, err := s.Worktree.MergeInto(ctx, head, start, mirror.Landed{Commit: repair.BelowCommit, Head: repair.BelowHead})
	prepared.Base = merged
	switch {
	case err != nil:
		return prepared, err
	case merge == nil && len(repair.Failures)+len(repair.Comments)+len(s.Task.Progress.Steering) == 0:
		return prepared, errNothingToRepair
	case merge == nil:
		return prepared, nil
	}
	// The merge is all that this run does. The rest is judged anew on the merged head.
	repair.Merge, repair.Merged, repair.Failures, repair.Comments = &merge.Merge, merge.Commit, nil, nil
	repair.Ancestor, repair.Label = merge.Ancestor, merge.Label
	prepared.Summary += fmt.Sprintf(", and merged %s into it; conflicts: %d", repair.Base, len(merge.Conflicts))
	prepared.Save = func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		return saveRepair(ctx, tx, t.ID, repair)
	}
	return prepared, nil
}

// moveTo brings an existing worktree to base, and reports whether its work has come along.
// Only the work of a cancelled repair comes along, and only if it merges cleanly.
// Any other unpublished work is saved, and then replaced.
func (s stage) moveTo(ctx context.Context, base mirror.Base) (keptWork bool, err error) {
	wasCancelled := s.Task.Progress.RepairCancelled
	if wasCancelled {
		reached, err := s.Worktree.Rebase(ctx, repowork.BaseOf(&s.Task), base)
		if err != nil || reached.Commit == base.Commit {
			return err == nil, err
		}
	}
	// If this stage is being repeated, the files already match base.
	saved, err := s.Worktree.Salvage(ctx, append(s.Task.PublishedTrees(), base.Tree))
	if err != nil {
		return false, err
	}
	if err := s.Salvager().Report(ctx, s.Task.ID, s.Worktree, saved, wasCancelled); err != nil {
		return false, err
	}
	return false, s.Worktree.Replace(ctx, base, base.Tree)
}

// dropIfOvertaken returns cause as it is, unless it shows that events have overtaken the run.
// Then it returns an error that ends the run, and the run does not count.
func dropIfOvertaken(cause error) error {
	var pause time.Duration
	switch {
	case errors.Is(cause, publish.ErrBranchMoved):
		pause = staleViewPause
	case errors.Is(cause, errNothingToRepair):
		pause = time.Minute
	default:
		return cause
	}
	return executor.Divert(cause, func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		if t.Stage == engine.StagePrepare {
			if err := tx.DropRun(ctx, t.Progress.RunID); err != nil {
				return err
			}
		}
		if err := lookAt(ctx, tx, t, tx.Now.Add(pause)); err != nil {
			return err
		}
		return abandonRun(ctx, tx, t, fmt.Sprintf("The repair is dropped, since %v.", cause))
	})
}

// fail ends a run that has nothing to push. The watcher decides whether another run follows.
func (s stage) fail(ctx context.Context, tx *engine.Txn, t *store.Task, outcome flow.Outcome) error {
	t.Attempts++
	err := tx.EditPull(ctx, t.Pull(), func(pull *prstate.Pull) {
		countRepair(pull, s.repair)
		streak := &pull.Streak
		streak.Failure, streak.Hopeless = tx.Secrets.Clean(outcome.Reason.Text), outcome.Kind == flow.FailTask
		streak.NotBefore = tx.Now.Add(engine.Backoff(s.Machine.Config(), streak.Repairs))
		pull.LookAt = tx.Now
	})
	if err != nil {
		return err
	}
	return endRun(ctx, tx, t, task.EventAttemptFailed,
		"The repair failed. "+outcome.Reason.Text+"\n\n"+engine.DescribeChecks(t.Checks...))
}

// countRepair adds a repair to the pull request's streak.
func countRepair(pull *prstate.Pull, repair prstate.Repair) {
	pull.Streak = prstate.Streak{Repairs: pull.Streak.Repairs + 1, ForBots: pull.Streak.ForBots}
	switch {
	case slices.ContainsFunc(repair.Comments, func(comment prstate.ReviewComment) bool { return !comment.Bot }):
		pull.Streak.ForBots = 0
	case len(repair.Comments) > 0:
		pull.Streak.ForBots++
	}
}
