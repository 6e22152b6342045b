package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// staleViewPause keeps a change that GitHub is slow to report from being acted on again and again.
const staleViewPause = 2 * time.Second

var errNothingToRepair = errors.New("there is nothing to repair")

func (c *change) saveRepair(ctx context.Context, taskID string, repair store.Repair) error {
	encoded, err := json.Marshal(repair)
	if err != nil {
		return err
	}
	var cleaned store.Repair
	if err := json.Unmarshal([]byte(c.secrets.Clean(string(encoded))), &cleaned); err != nil {
		return err
	}
	return c.SaveRepair(ctx, taskID, cleaned)
}

// flowsRepair returns what a flow sees of the run's repair, or nil if the task is of another kind.
func (d *driver) flowsRepair() *flow.Repair {
	if d.task.Source != task.FromPullRequest {
		return nil
	}
	repair := &flow.Repair{Merge: d.repair.Merge, Failures: d.repair.Failures}
	for _, comment := range d.repair.Comments {
		repair.Comments = append(repair.Comments, comment.ReviewComment)
	}
	return repair
}

// readyForRepair brings the worktree to the pull request's head, with any merge
// that is asked for. What an earlier run left there is dropped.
func (d *driver) readyForRepair(ctx context.Context, start workspace.Start) (base workspace.Base, summary string, err error) {
	repair := &d.repair
	start.Branch = repair.Branch
	if base, err = d.worktree.Fetch(ctx, start); err != nil {
		return base, "", err
	}
	if base.Commit != repair.Head {
		return base, "", workspace.ErrBranchMoved
	}
	summary = "checked out " + describeBase(base)
	if start.Branch = repair.Base; repair.MergeBase {
		var merge *workspace.Merge
		if base, merge, err = d.worktree.MergeInto(ctx, base, start); err != nil {
			return base, "", err
		}
		if merge != nil { // the rest is judged anew on the merged head
			repair.Merge, repair.Merged, repair.Failures, repair.Comments = &merge.Merge, merge.Commit, nil, nil
			summary += fmt.Sprintf(", and merged %s into it; conflicts: %d", repair.Base, len(merge.Conflicts))
		} else if len(repair.Failures)+len(repair.Comments)+len(d.task.Progress.Steering) == 0 {
			return base, "", errNothingToRepair
		}
	}
	if d.task.Progress.BaseCommit == "" {
		return base, summary, d.worktree.Create(ctx, base, start.Checkout)
	}
	return base, summary, d.worktree.Replace(ctx, base, base.Tree)
}

// mended is a repair that has been published, and that the stage's commit is yet to record.
type mended struct {
	flow.Publication
	noted []flow.Finding
	// commit is empty if the comments were only answered.
	commit string
}

func (d *driver) publishRepair(ctx context.Context, p flow.Publication) (err error) {
	t, done := &d.task, mended{Publication: p}
	if p.Tree == t.Progress.BaseTree && d.repair.Merge == nil {
		d.mended = done
		return d.closeSteering(ctx)
	}
	if err := d.checkGates(ctx, p); err != nil {
		return err
	}
	if done.noted, err = d.checkGuards(ctx, p); err != nil {
		return err
	}
	checkout, err := d.node.workspaces.Inspect(ctx, t.Path)
	if err != nil {
		return err
	}
	repository, err := d.openRepository(ctx)
	if err != nil {
		return err
	}
	if err := d.closeSteering(ctx); err != nil {
		return err
	}
	done.commit, err = d.worktree.Advance(ctx, workspace.Push{
		Commit: workspace.Commit{
			Tree: p.Tree, Parent: d.repair.Head, Merged: d.repair.Merged, Time: t.Progress.RunStartedAt,
			Message: markdown.Line(describeRepair(d.repair), maxSubjectLength) + "\n\nOpenSwarm-Task: " + t.ID + "\n",
		},
		Branch: d.repair.Branch, Checkout: checkout, ToOrigin: true, Token: repository.Token,
	})
	d.mended = done
	return err
}

// openRepository returns that of the pull request, having seen that this is still open.
func (d *driver) openRepository(ctx context.Context) (github.Repository, error) {
	id := d.task.Pull()
	repository, ok := d.node.opts.GitHub.Named(id.Repository)
	if !ok {
		return repository, &setbackError{subject: subjectGitHub, reason: because(task.ReasonCredentials, "A repair cannot be pushed without github.token.")}
	}
	pull, err := repository.Pull(ctx, id.Number)
	if err == nil && pull.State != github.PullOpen {
		err = errNothingToRepair
	}
	return repository, err
}

// describeRepair words a repair as the subject of its commit.
func describeRepair(repair store.Repair) string {
	var names []string
	for _, check := range repair.Failures {
		names = append(names, check.Name)
	}
	switch failed := strings.Join(names, ", "); {
	case repair.Merge != nil:
		return "Merge " + repair.Base + " into " + repair.Branch
	case failed != "" && len(repair.Comments) > 0:
		return "Address review comments, and fix CI: " + failed
	case failed != "":
		return "Fix CI: " + failed
	case len(repair.Comments) > 0:
		return "Address review comments"
	}
	return "Make the requested change"
}

// endRepair stores a repair that was published, and queues its comments.
func (d *driver) endRepair(ctx context.Context, c *change, t *store.Task) error {
	repair, done := d.repair, d.mended
	err := c.EditPull(ctx, t.Pull(), func(p *store.Pull) {
		countRepair(p, repair)
		if p.LookAt = c.now; done.commit != "" {
			p.Push = store.Push{Commit: done.commit, Parent: repair.Head, At: c.now}
		}
		for _, comment := range repair.Comments {
			p.Handled = append(p.Handled, comment.Key)
		}
	})
	for _, answer := range done.comments(repair) {
		err = errors.Join(err, c.comment(ctx, t.ID, answer.thread, answer.body))
	}
	text := "Answered the comments, and changed nothing."
	if done.commit != "" {
		text = fmt.Sprintf("Pushed %.12s: %s.\n%s", done.commit, describeRepair(repair), done.Summary)
	}
	return errors.Join(err, c.ClearCondition(ctx, subjectOrigin(t)), c.awaitWatcher(ctx, t, task.EventRepaired, text))
}

func countRepair(p *store.Pull, repair store.Repair) {
	p.Streak = store.Streak{Repairs: p.Streak.Repairs + 1, ForBots: p.Streak.ForBots}
	if slices.ContainsFunc(repair.Comments, func(comment store.ReviewComment) bool { return !comment.Bot }) {
		p.Streak.ForBots = 0
	} else if len(repair.Comments) > 0 {
		p.Streak.ForBots++
	}
}

// failRepair ends a run that has nothing to push. The watcher decides whether there is another.
func (d *driver) failRepair(ctx context.Context, c *change, t *store.Task, outcome flow.Outcome) error {
	t.Attempts++
	err := c.EditPull(ctx, t.Pull(), func(p *store.Pull) {
		countRepair(p, d.repair)
		p.Streak.Failure, p.Streak.Hopeless = c.secrets.Clean(outcome.Reason.Text), outcome.Kind == flow.FailTask
		p.LookAt, p.Streak.NotBefore = c.now, c.now.Add(ratelimit.Backoff(d.node.Config().Autonomous.Backoff).Delay(p.Streak.Repairs, jitter()))
	})
	return errors.Join(err, c.awaitWatcher(ctx, t, task.EventAttemptFailed, "The repair failed. "+outcome.Reason.Text+"\n\n"+describeChecks(t.Checks)))
}

// dropRepair ends a run that events have overtaken. It does not count.
func (c *change) dropRepair(ctx context.Context, t *store.Task, cause error) error {
	var err error
	if t.Stage == stagePrepare {
		err = c.DropRun(ctx, t.Progress.RunID)
	}
	return errors.Join(err,
		c.EditPull(ctx, t.Pull(), func(p *store.Pull) {
			if p.LookAt = c.now.Add(staleViewPause); errors.Is(cause, errNothingToRepair) {
				p.LookAt = c.now.Add(time.Minute)
			}
		}),
		c.abandonRepair(ctx, t, fmt.Sprintf("The repair is dropped, since %v.", cause)))
}
