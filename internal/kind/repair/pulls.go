package repair

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/outcomestore"
	"github.com/openswarm/openswarm/pkg/task"
)

// ErrPullChanged means that a pull request has to be read again, since OpenSwarm has changed it or is just doing so.
var ErrPullChanged = errors.New("the pull request has changed meanwhile")

// PullChange is what the watcher makes of a pull request.
type PullChange struct {
	// Pull is the pull request as it is to be stored, with the Version that was read.
	// Its State and Standing also apply to its task.
	Pull prstate.Pull
	// News is recorded on the task that opened the pull request, if OpenSwarm opened it.
	News []task.Event
	// Alert is for people, and Comment for the pull request. Either may be empty.
	Alert, Comment string
	// Text is set if the pull request needs a task.
	Text task.Text
	// Repair, if set, is the task's next run.
	Repair *prstate.Repair
	// OnlyUpdates is as in the task's progress.
	OnlyUpdates bool
	// CallOff, if set, says why a run that has begun is pointless.
	CallOff string
	// Landing, if set, replaces what is stored of our last merge into the pull request's base. A zero one removes that.
	Landing *prstate.Landing
	// Outcome is set if a pull request of ours has just ended.
	Outcome *outcome.Outcome
}

// ChangePull stores a change in one transaction, or returns [ErrPullChanged].
func ChangePull(
	ctx context.Context, e *engine.Engine, cfg *config.Config, hosts codehost.Hosts, change PullChange,
) error {
	return e.Update(ctx, func(tx *engine.Txn) error {
		pull := &change.Pull
		stored, err := tx.Pull(ctx, pull.ID)
		if err != nil {
			return err
		}
		if stored.Version != pull.Version {
			return ErrPullChanged
		}
		if err := change.updateTask(ctx, tx, cfg); err != nil {
			return err
		}
		if err := change.announce(ctx, tx, hosts.Of(pull.Repository).Name); err != nil {
			return err
		}
		if err := change.saveLanding(ctx, tx); err != nil {
			return err
		}
		if err := change.saveOutcome(ctx, tx, stored); err != nil {
			return err
		}
		if err := change.wakeDependents(ctx, tx, stored); err != nil {
			return err
		}
		pull.Title, pull.Standing.Text = tx.Secrets.Clean(pull.Title), tx.Secrets.Clean(pull.Standing.Text)
		pull.OrderedBy = ""
		if storedAlike(stored, *pull) {
			return nil
		}
		pull.ReadAt = tx.Now
		return tx.EditPull(ctx, pull.ID, func(edited *prstate.Pull) { *edited = *pull })
	})
}

func (c *PullChange) saveLanding(ctx context.Context, tx *engine.Txn) error {
	if c.Landing == nil {
		return nil
	}
	repository, err := tx.Repository(ctx, c.Pull.Repository)
	if err != nil {
		return err
	}
	repository.SetLanding(c.Pull.Base, *c.Landing)
	return tx.SaveRepository(ctx, repository)
}

// saveOutcome stores a pull request's end in the transaction that stores its state, and takes it back at a reopening.
func (c *PullChange) saveOutcome(ctx context.Context, tx *engine.Txn, stored prstate.Pull) error {
	switch {
	case c.Outcome != nil:
		return outcomestore.Save(ctx, tx.Tx, outcomestore.Record{
			ID: c.Pull.ID, Outcome: *c.Outcome, ExamineAt: tx.Now, MayRevert: c.Pull.State == prstate.Merged,
		})
	case stored.State == prstate.Closed && c.Pull.State == prstate.Open:
		return outcomestore.Drop(ctx, tx.Tx, c.Pull.ID)
	}
	return nil
}

// wakeDependents has the watcher read the pull requests that may have waited for this change: those that are stacked,
// and those in line to be merged.
func (c *PullChange) wakeDependents(ctx context.Context, tx *engine.Txn, stored prstate.Pull) error {
	leavesLine := !stored.Merge.InLineSince.IsZero() && c.Pull.Merge.InLineSince.IsZero()
	if !leavesLine && c.Landing == nil && stored.State == c.Pull.State {
		return nil
	}
	open, err := tx.OpenPulls(ctx)
	if err != nil {
		return err
	}
	for _, other := range open {
		waits := other.Below.Number != 0 || !other.Merge.InLineSince.IsZero()
		if other.Repository != stored.Repository || other.ID == stored.ID || !waits {
			continue
		}
		if err := tx.EditPull(ctx, other.ID, func(pull *prstate.Pull) { pull.LookAt = tx.Now }); err != nil {
			return err
		}
	}
	return nil
}

// storedAlike compares two pull requests as JSON, in which they are stored.
func storedAlike(a, b prstate.Pull) bool {
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// announce records the change's news, and queues its comment and its alert.
func (c *PullChange) announce(ctx context.Context, tx *engine.Txn, host string) error {
	if len(c.News) > 0 && c.Pull.OpenedBy != "" {
		opener, err := tx.Task(ctx, c.Pull.OpenedBy)
		if err != nil {
			return err
		}
		for _, news := range c.News {
			if err := tx.Record(ctx, &opener, news.Kind, news.Text, news.Actions...); err != nil {
				return err
			}
		}
	}
	if c.Comment != "" {
		if err := tx.QueuePullComment(ctx, host, c.Pull.RepairedBy, 0, c.Comment); err != nil {
			return err
		}
	}
	if c.Alert == "" {
		return nil
	}
	return tx.Broadcast(ctx, task.EventAlert, c.Alert, c.Pull.Standing.Actions...)
}

// updateTask creates, ends, restarts or directs the pull request's task, as the change calls for.
func (c *PullChange) updateTask(ctx context.Context, tx *engine.Txn, cfg *config.Config) error {
	pull, needsTask := &c.Pull, c.Text.Title != ""
	if pull.RepairedBy == "" && !needsTask {
		return nil
	}
	t, err := c.findOrCreateTask(ctx, tx, cfg)
	if err != nil {
		return err
	}
	noMoreRepairs := pull.Standing.Code == task.ReasonPullClosed || pull.Standing.Code == task.ReasonRepairOff
	switch {
	case t.Status.Ended() && (noMoreRepairs || !needsTask):
		return nil
	case t.Status.Ended():
		if err := tx.Restart(ctx, &t, "Its pull request needs it again."); err != nil {
			return err
		}
	case pull.State == prstate.Merged:
		return tx.End(ctx, &t, task.Succeeded, task.Reason{}, pull.Standing.Text)
	case noMoreRepairs:
		return tx.GiveUp(ctx, &t, task.Cancelled, pull.Standing)
	case t.Progress.Publishing && pull.State == prstate.Open:
		return ErrPullChanged // the head that was seen may be ours
	}
	if pull.OrderedBy != "" {
		t.Approval.OrderedAt = tx.Now
		if err := tx.SaveAndRecord(ctx, &t, task.EventNote, "A repair was ordered by "+pull.OrderedBy+"."); err != nil {
			return err
		}
	}
	return c.direct(ctx, tx, &t)
}

// findOrCreateTask returns the pull request's task. A new one shares the budget of the task that opened the request.
func (c *PullChange) findOrCreateTask(ctx context.Context, tx *engine.Txn, cfg *config.Config) (store.Task, error) {
	pull := &c.Pull
	if pull.RepairedBy != "" {
		return tx.Task(ctx, pull.RepairedBy)
	}
	t := store.Task{
		Task: task.Task{
			Source: task.FromPullRequest, Project: cfg.ProjectAt(pull.Path).Name, Path: pull.Path,
			URL: pull.URL, PullRequestURL: pull.URL, Branch: pull.Branch,
		},
		SourceKey: pull.String(), Rank: engine.RankFirst, Progress: store.Progress{SharesBudgetWith: pull.OpenedBy},
	}
	if pull.OpenedBy != "" {
		opener, err := tx.Task(ctx, pull.OpenedBy)
		if err != nil {
			return t, err
		}
		t.Progress.BudgetAfterCall, t.Progress.BudgetWarned = opener.Progress.BudgetAfterCall, opener.Progress.BudgetWarned
	}
	err := tx.Create(ctx, &t, c.Text)
	pull.RepairedBy = t.ID
	return t, err
}

// direct gives a task that has not ended its next repair, or its reason for waiting.
func (c *PullChange) direct(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	if UnderWay(t) {
		if c.CallOff == "" {
			return nil
		}
		if err := tx.Disown(ctx, t); err != nil {
			return err
		}
		if err := abandonRun(ctx, tx, t, c.CallOff); err != nil {
			return err
		}
	}
	if c.Repair == nil {
		if !t.Progress.RepairDue && t.Equal(c.Pull.Standing) {
			return nil
		}
		t.Progress.RepairDue = false
		return tx.Hold(ctx, t, task.Waiting, c.Pull.Standing)
	}
	stored, err := tx.Repair(ctx, t.ID)
	if err != nil || (t.Progress.RepairDue && stored.Key == c.Repair.Key) {
		return err
	}
	if _, err := tx.SetText(ctx, t, c.Text); err != nil {
		return err
	}
	if err := saveRepair(ctx, tx, t.ID, *c.Repair); err != nil {
		return err
	}
	t.Progress.RepairDue, t.Progress.OnlyUpdates = true, c.OnlyUpdates
	return tx.Enqueue(ctx, t)
}

// EditPull changes what is stored of a pull request, and wakes the watcher.
func EditPull(ctx context.Context, e *engine.Engine, id prstate.ID, edit func(*prstate.Pull)) error {
	return e.Update(ctx, func(tx *engine.Txn) error { return tx.EditPull(ctx, id, edit) })
}

// ChangeRepository stores how a repository stands, together with any news of it.
func ChangeRepository(ctx context.Context, e *engine.Engine, repository prstate.Repository, news []task.Event) error {
	return e.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		for _, event := range news {
			if err := tx.Broadcast(ctx, event.Kind, event.Text); err != nil {
				return err
			}
		}
		return tx.SaveRepository(ctx, repository)
	})
}
