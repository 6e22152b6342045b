package publisher

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxBaseMoves is how often a task moves its finished work onto the base branch, before it asks a person.
const maxBaseMoves = 5

// checkBase begins the run again if the base branch has lost the commit on which the work builds. People force-push
// a branch to be rid of a commit, such as one with a secret. A branch of ours would bring it back, unreviewed.
func (p *publication) checkBase(ctx context.Context) error {
	if err := p.checkBelow(ctx); err != nil {
		return err
	}
	isLost, err := p.fetchBase(ctx)
	if err != nil || !isLost {
		return err
	}
	return executor.Divert(errors.New("the base is no longer in its branch"),
		p.followBase("no longer contains the commit on which the work builds"))
}

// checkBelow begins the run again if the pull request on which the work builds has ended.
func (p *publication) checkBelow(ctx context.Context) error {
	if p.Task.Progress.Below == 0 || p.repository == nil {
		return nil
	}
	below, err := p.repository.Pull(ctx, p.Task.Progress.Below)
	if err != nil || below.State == codehost.PullOpen {
		return err
	}
	return p.leave(below)
}

// leave returns the error that takes the work off the branch of a pull request that has ended.
func (p *publication) leave(ended codehost.Pull) error {
	cause := fmt.Sprintf("%s was %s", ended.URL, ended.State)
	return executor.Divert(errors.New(cause), p.moveWork(cause, "moves off its branch"))
}

// fetchBase fetches the base branch, takes the latest settings from it, and reports whether it has lost the work's base.
func (p *publication) fetchBase(ctx context.Context) (isLost bool, err error) {
	progress := p.Task.Progress
	commit, isRun := progress.BaseCommit, p.Task.Source == task.FromRun
	if isRun { // its base may have commits, and settings, that origin has never had
		commit = progress.ForkPoint
	}
	if commit == "" || progress.BaseBranch == "" {
		return false, nil
	}
	contained, err := p.BranchContains(ctx, p.checkout, progress.BaseBranch, commit)
	if err == nil && contained && !isRun {
		p.wording.Settings, err = p.LatestSettings(ctx)
	}
	return !contained, err
}

// followBase sends the task back to move its work onto the base branch's current tip, and to check it again.
// why follows the branch's name in a sentence.
func (p *publication) followBase(why string) executor.Conclusion {
	progress := p.Task.Progress
	return p.moveWork(cmp.Or(progress.Extends, progress.BaseBranch)+" "+why, "moves onto it")
}

// moveWork sends the task back to choose its base anew, and to check its work there.
func (p *publication) moveWork(cause, effect string) executor.Conclusion {
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		t.Progress.Moves++
		if t.Progress.Moves > maxBaseMoves {
			t.Progress.Moves = 0
			return tx.Park(ctx, t, task.Reasonf(task.ReasonRepository,
				"%s. The work has followed it %d times while being checked. Wait until it stays as it is.", cause, maxBaseMoves))
		}
		t.Stage, t.Part.Unmerged, t.Progress.Publishing = engine.StagePrepare, p.work.Tree, false
		return tx.Record(ctx, t, task.EventNote, cause+", so the work "+effect+" and is checked again.")
	}
}

// hasUnpushedBase reports whether the work builds on commits of a person's that origin lacks, and so publishes them.
func (p *publication) hasUnpushedBase() bool {
	return p.Task.Source == task.FromRun && p.Task.Progress.ForkPoint != p.Task.Progress.BaseCommit
}
