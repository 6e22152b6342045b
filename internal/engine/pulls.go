package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// A pull request that needs repair gets one task for the rest of its life, and each
// repair is a run. Between runs the task waits for the watcher, and holds no slot.

// ErrPullChanged means that a pull request has to be read again, since we have
// changed it or are just doing so.
var ErrPullChanged = errors.New("the pull request has changed meanwhile")

// PullChange is what the watcher makes of a pull request.
type PullChange struct {
	// Pull is as it is to be stored, with the Version that was read. Its State and Standing go for its task too.
	Pull store.Pull
	// News is recorded with the task that opened it, if that is ours.
	News []task.Event
	// Alert and Comment are for people, and for the pull request. Either may be empty.
	Alert, Comment string

	// Text is set if the pull request needs a task.
	Text task.Text
	// Repair, if set, is the task's next run.
	Repair *store.Repair
	// CallOff, if set, says why a run that has begun is pointless.
	CallOff string
}

// ChangePull stores a change in one transaction, or returns [ErrPullChanged].
func (n *Node) ChangePull(ctx context.Context, wanted PullChange) error {
	return n.engine.update(ctx, func(c *change) error {
		pull := &wanted.Pull
		stored, err := c.Pull(ctx, pull.PullID)
		if err != nil || stored.Version != pull.Version {
			return cmp.Or(err, ErrPullChanged)
		}
		if err := n.changeRepairTask(ctx, c, &wanted); err != nil {
			return err
		}
		if err := c.tellOfPull(ctx, wanted); err != nil {
			return err
		}
		pull.Title, pull.Standing.Text, pull.OrderedBy = c.secrets.Clean(pull.Title), c.secrets.Clean(pull.Standing.Text), ""
		if sameJSON(stored, *pull) {
			return nil
		}
		return c.EditPull(ctx, pull.PullID, func(p *store.Pull) { *p = *pull })
	})
}

func sameJSON(a, b store.Pull) bool {
	first, _ := json.Marshal(a) // it has been stored as JSON
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

func (c *change) tellOfPull(ctx context.Context, wanted PullChange) error {
	for _, news := range wanted.News {
		if wanted.Pull.OpenedBy == "" {
			break
		}
		t, err := c.Task(ctx, wanted.Pull.OpenedBy)
		if err == nil {
			err = c.record(ctx, &t, news.Kind, news.Text)
		}
		if err != nil {
			return err
		}
	}
	if wanted.Comment != "" {
		if err := c.comment(ctx, wanted.Pull.RepairedBy, 0, wanted.Comment); err != nil {
			return err
		}
	}
	if wanted.Alert == "" {
		return nil
	}
	return c.tell(ctx, task.EventAlert, wanted.Alert)
}

// comment queues one for the pull request of a task.
func (c *change) comment(ctx context.Context, taskID string, thread int64, body string) error {
	event := task.Event{TaskID: taskID, Kind: task.EventCommented, Time: c.now, Text: guard.Mask(c.secrets.Clean(body))}
	if err := c.AddEvent(ctx, &event); err != nil {
		return err
	}
	return c.AddEffect(ctx, store.Effect{EventID: event.ID, TaskID: taskID, Destination: store.GitHub, Action: store.Post, Thread: thread, UUID: uuid.NewString()})
}

func (n *Node) changeRepairTask(ctx context.Context, c *change, wanted *PullChange) error {
	pull := &wanted.Pull
	if pull.RepairedBy == "" && wanted.Text.Title == "" {
		return nil
	}
	t, err := n.repairTask(ctx, c, wanted)
	switch {
	case err != nil:
		return err
	case pull.State == store.PullMerged && !t.Status.Ended():
		return c.end(ctx, &t, task.Succeeded, task.Reason{}, pull.Standing.Text)
	case pull.Standing.Code == task.ReasonPullClosed, pull.Standing.Code == task.ReasonRepairOff:
		if t.Status.Ended() {
			return nil
		}
		return c.end(ctx, &t, task.Cancelled, pull.Standing, pull.Standing.Text)
	case t.Progress.Publishing && pull.State == store.PullOpen:
		return ErrPullChanged // the head that was seen may be ours
	case t.Status.Ended() && wanted.Text.Title == "":
		return nil
	case t.Status.Ended():
		if err := c.restart(ctx, &t, "Its pull request needs it again."); err != nil {
			return err
		}
	}
	if pull.OrderedBy != "" {
		t.Approval.OrderedAt = c.now
		if err := c.move(ctx, &t, t.Status, t.Reason, task.EventNote, "A repair was ordered by "+pull.OrderedBy+"."); err != nil {
			return err
		}
	}
	return c.direct(ctx, &t, wanted)
}

// repairTask returns the pull request's task, which it creates if need be.
func (n *Node) repairTask(ctx context.Context, c *change, wanted *PullChange) (store.Task, error) {
	pull := &wanted.Pull
	if pull.RepairedBy != "" {
		return c.Task(ctx, pull.RepairedBy)
	}
	t := store.Task{
		Task: task.Task{
			Source: task.FromPullRequest, Project: n.Config().ProjectAt(pull.Path).Name, Path: pull.Path,
			URL: pull.URL, PullRequestURL: pull.URL, Branch: pull.Branch,
		},
		SourceKey: pull.String(), Rank: rankOrdered, Progress: store.Progress{SharesBudgetWith: pull.OpenedBy},
	}
	if pull.OpenedBy != "" {
		opener, err := c.Task(ctx, pull.OpenedBy)
		if err != nil {
			return t, err
		}
		t.Progress.BudgetAfterCall, t.Progress.BudgetWarned = opener.Progress.BudgetAfterCall, opener.Progress.BudgetWarned
	}
	err := c.create(ctx, &t, wanted.Text)
	pull.RepairedBy = t.ID
	return t, err
}

// direct gives a task that has not ended its next repair, or its reason for waiting.
func (c *change) direct(ctx context.Context, t *store.Task, wanted *PullChange) error {
	if UnderWay(t) {
		if wanted.CallOff == "" {
			return nil
		}
		t.Epoch++
		if err := c.abandonRepair(ctx, t, wanted.CallOff); err != nil {
			return err
		}
	}
	if wanted.Repair == nil {
		if !t.Progress.RepairDue && sameReason(t.Reason, wanted.Pull.Standing) {
			return nil
		}
		t.Progress.RepairDue = false
		return c.move(ctx, t, task.Waiting, wanted.Pull.Standing, task.EventWaiting, wanted.Pull.Standing.Text)
	}

	stored, err := c.Repair(ctx, t.ID)
	if err != nil || (t.Progress.RepairDue && stored.Key == wanted.Repair.Key) {
		return err
	}
	if _, err := c.setText(ctx, t, wanted.Text); err != nil {
		return err
	}
	t.Progress.RepairDue = true
	return errors.Join(c.saveRepair(ctx, t.ID, *wanted.Repair), c.enqueue(ctx, t))
}

// UnderWay reports whether the task of a pull request is in the middle of a repair.
func UnderWay(t *store.Task) bool { return t.Progress.RunID != 0 || t.Status == task.NeedsInput }

// awaitsWatcher reports whether only the watcher can give t something to do.
func awaitsWatcher(t *store.Task) bool {
	return t.Source == task.FromPullRequest && !t.Progress.RepairDue
}

var reasonWatched = because(task.ReasonCIPending, "Its pull request is about to be read again.")

// awaitWatcher ends a repair, however it went.
func (c *change) awaitWatcher(ctx context.Context, t *store.Task, kind task.EventKind, text string) error {
	closeRun(t)
	return c.move(ctx, t, task.Waiting, reasonWatched, kind, text)
}

// abandonRepair ends one whose work is thrown away, so that what it was steered to do is still owed.
func (c *change) abandonRepair(ctx context.Context, t *store.Task, text string) error {
	t.Progress.Steering = slices.Concat(t.Progress.Heard, t.Progress.Steering)
	return c.awaitWatcher(ctx, t, task.EventNote, text)
}

// lookAt has the watcher read the pull request of a task, if it is one that repairs.
func (c *change) lookAt(ctx context.Context, t *store.Task) error {
	if t.Source != task.FromPullRequest {
		return nil
	}
	return c.EditPull(ctx, t.Pull(), func(p *store.Pull) { p.LookAt = c.now })
}

// EditPull changes what is stored of a pull request, and wakes the watcher.
func (e *Engine) EditPull(ctx context.Context, id store.PullID, edit func(*store.Pull)) error {
	return e.update(ctx, func(c *change) error { return c.EditPull(ctx, id, edit) })
}

// ChangeRepository stores how a repository stands, together with any news of it.
func (e *Engine) ChangeRepository(ctx context.Context, repository store.Repository, news []task.Event) error {
	return e.update(ctx, func(c *change) error {
		c.quiet = true
		err := c.SaveRepository(ctx, repository)
		for _, event := range news {
			err = errors.Join(err, c.tell(ctx, event.Kind, event.Text))
		}
		return err
	})
}
