package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// stagePrepare begins every run, whatever its flow.
	stagePrepare = "prepare"
	// rereadTimeout keeps a slow Linear from holding a run up.
	rereadTimeout = 5 * time.Second
)

// reconsider returns nil unless a run that is about to begin should not.
func (d *driver) reconsider(ctx context.Context) conclusion {
	if d.task.Stage != stagePrepare {
		return nil
	}
	if candidate, ok := d.reread(ctx); ok && d.shouldCallOff(candidate) {
		return func(ctx context.Context, c *change, t *store.Task) error { return d.callOff(ctx, c, t, candidate) }
	}
	return nil
}

// prepare fetches the task's base and readies its worktree. The run then goes on at the stage next.
func (d *driver) prepare(ctx context.Context, next string) (conclusion, error) {
	if d.task.Split.Pending() { // it was retried, and its base stays that of its subtasks
		return func(ctx context.Context, c *change, t *store.Task) error {
			return errors.Join(c.noteStart(ctx, t, baseOf(t)), c.awaitSubtasks(ctx, t))
		}, nil
	}
	base, summary, err := d.readyWorktree(ctx)
	if err != nil {
		return nil, err
	}
	topFiles := d.topFiles(ctx, base)
	return func(ctx context.Context, c *change, t *store.Task) error {
		if t.Source == task.FromPullRequest {
			if err := c.saveRepair(ctx, t.ID, d.repair); err != nil {
				return err
			}
		}
		t.Part, t.Progress.TopFiles = d.task.Part, topFiles
		if err := c.noteBase(ctx, t, base, summary); err != nil {
			return err
		}
		if overlap, err := c.overlapOf(ctx, t); err != nil || overlap.Code != "" {
			return errors.Join(err, c.dropRun(ctx, t), c.move(ctx, t, task.Queued, overlap, task.EventWaiting, overlap.Text))
		}
		t.Stage = next
		return c.noteStart(ctx, t, base)
	}, nil
}

// noteBase ends a stage that has brought the worktree to base.
func (c *change) noteBase(ctx context.Context, t *store.Task, base workspace.Base, summary string) error {
	t.Progress.BaseCommit, t.Progress.BaseTree, t.Progress.BaseBranch = base.Commit, base.Tree, base.Branch
	if t.Progress.Stalls > 0 {
		if err := c.ClearCondition(ctx, subjectOrigin(t)); err != nil {
			return err
		}
	}
	forgetSetbacks(t)
	return c.record(ctx, t, task.EventStageFinished, summary)
}

func (c *change) noteStart(ctx context.Context, t *store.Task, base workspace.Base) error {
	if t.Progress.Started {
		return nil
	}
	t.Progress.Started = true
	return c.record(ctx, t, task.EventStarted, fmt.Sprintf("Working in %s, from %s.", t.Project, describeBase(base)))
}

// dropRun forgets a run that has done nothing. Left open, it would bank its start,
// and a long wait would end with all the runs of many windows at once.
func (c *change) dropRun(ctx context.Context, t *store.Task) error {
	err := c.DropRun(ctx, t.Progress.RunID)
	t.Stage, t.Progress.RunID = "", 0
	return err
}

func describeBase(base workspace.Base) string {
	if base.Branch == "" {
		return base.Commit[:12]
	}
	return base.Branch + " at " + base.Commit[:12]
}

func (d *driver) readyWorktree(ctx context.Context) (base workspace.Base, summary string, err error) {
	t := &d.task
	start := workspace.Start{Branch: d.project.BaseBranch, Commit: t.Order.Commit}
	if start.Checkout, err = d.node.workspaces.Inspect(ctx, t.Path); err != nil {
		return base, "", err
	}
	switch {
	case t.Source != task.FromRun || t.Progress.BaseCommit == "":
	case t.Stage == stageCombine || t.Attendant != "":
		// This is still the run that began there, and the person may be on another branch by now.
		start.Commit = t.Progress.BaseCommit
	default:
		// A later run of an order builds on what the person has committed since.
		head, err := d.node.workspaces.Head(ctx, t.Path)
		if err != nil {
			return base, "", err
		}
		start.Commit = head.Commit
	}
	if t.Source != task.FromRun || t.Order.PullRequest {
		repository, onGitHub := d.node.opts.GitHub.Repository(start.Checkout.Origin...)
		start.Token, start.ForPullRequest = repository.Token, onGitHub
	}
	ready := d.moveToBase
	if t.Source == task.FromPullRequest {
		ready = d.readyForRepair
	} else if t.Parent != "" {
		ready = d.readyForPart
	}
	if base, summary, err = ready(ctx, start); err != nil {
		return base, "", err
	}
	return base, summary, d.worktree.Copy(ctx, start.Checkout, d.project.Copy)
}

func (d *driver) moveToBase(ctx context.Context, start workspace.Start) (workspace.Base, string, error) {
	base, err := d.worktree.Fetch(ctx, start)
	if err != nil {
		return base, "", err
	}
	return d.moveTo(ctx, base, start.Checkout)
}

// moveTo creates the worktree at base, or moves its work there if it can.
func (d *driver) moveTo(ctx context.Context, base workspace.Base, checkout workspace.Checkout) (reached workspace.Base, summary string, err error) {
	if d.task.Progress.BaseCommit == "" {
		return base, "checked out " + describeBase(base), d.worktree.Create(ctx, base, checkout)
	}
	reached, err = d.worktree.Rebase(ctx, baseOf(&d.task), base)
	if reached.Commit != base.Commit {
		return reached, fmt.Sprintf("the kept work stays on %s, since it does not merge cleanly with %s", reached.Commit[:12], describeBase(base)), err
	}
	return base, "the kept work is on " + describeBase(base), err
}

// reread fetches the task's Linear issue. If Linear cannot be asked, the run
// goes on with the text that was approved.
func (d *driver) reread(ctx context.Context) (runner.Candidate, bool) {
	if d.task.Source != task.FromLinear || d.node.opts.Reread == nil {
		return runner.Candidate{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, rereadTimeout)
	defer cancel()
	candidate, err := d.node.opts.Reread(ctx, d.task.SourceKey)
	if err != nil {
		d.node.opts.Logger.Warn("cannot read the issue again; going on with it as it was", zap.String("task", d.task.ID), zap.Error(err))
	}
	return candidate, err == nil
}

// shouldCallOff reports whether the issue is no longer what was admitted.
func (d *driver) shouldCallOff(candidate runner.Candidate) bool {
	decision := d.node.decide([]runner.Candidate{candidate})[0]
	_, digest := cleanText(d.node.engine.secrets, candidate.Text)
	if !decision.Taken() || digest != d.task.Approval.TextDigest {
		return true
	}
	return canChangeProject(&d.task) && (decision.Project.Path != d.task.Path || decision.Workflow != d.task.Order.Workflow.ID)
}

// callOff undoes an admission, and treats the issue as a heartbeat would.
func (d *driver) callOff(ctx context.Context, c *change, t *store.Task, candidate runner.Candidate) error {
	if err := c.DropRun(ctx, t.Progress.RunID); err != nil {
		return err
	}
	closeRun(t)
	if err := c.enqueue(ctx, t); err != nil {
		return err
	}
	decision := d.node.decide([]runner.Candidate{candidate})[0]
	if decision.Taken() {
		decision.Rank = t.Rank
	}
	return c.applyDecision(ctx, t, &candidate, decision)
}
