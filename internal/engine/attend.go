package engine

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// AddRun creates a task that a person has ordered in their checkout. It goes ahead of the queue, and gets one attempt.
func (e *Engine) AddRun(ctx context.Context, project config.Project, text task.Text, order store.Order) (store.Task, error) {
	return e.addRun(ctx, project, text, order, "")
}

// Attend is [Engine.AddRun] for a task that only this node starts. Where another task would wait, it needs input instead.
// Call it before [Node.Run].
func (n *Node) Attend(ctx context.Context, project config.Project, text task.Text, order store.Order) (store.Task, error) {
	t, err := n.engine.addRun(ctx, project, text, order, n.member.ID)
	n.attends = t.ID
	return t, err
}

func (e *Engine) addRun(ctx context.Context, project config.Project, text task.Text, order store.Order, attendant string) (store.Task, error) {
	order.Site = e.store.Site()
	t := store.Task{
		Task: task.Task{Source: task.FromRun, Project: project.Name, Path: project.Path},
		Rank: rankOrdered, Attendant: attendant, Order: order,
	}
	err := e.update(ctx, func(c *change) error {
		t.Approval.OrderedAt = c.now
		return c.create(ctx, &t, text)
	})
	return t, err
}

// AttendAgain is [Engine.GoOn], with this node as the only one to start the task. It returns the last event before that.
func (n *Node) AttendAgain(ctx context.Context, id, answer, by string) (lastEvent int64, err error) {
	_, err = n.engine.order(ctx, id, func(c *change, t *store.Task) (err error) {
		switch {
		case t.Source != task.FromRun || t.Order.Site != n.engine.store.Site():
			return refuse("%s was not ordered from this machine's command line, so it is the daemon's to run; leave out --wait", t.ID)
		case t.Node != "" && t.Status != task.Running:
			return refuse("the agents of %s are still being stopped; try again in a moment", t.ID)
		}
		if lastEvent, err = c.LastEventID(ctx); err != nil {
			return err
		}
		t.Attendant, n.attends = n.member.ID, t.ID
		return c.goOn(ctx, t, answer, by)
	})
	return lastEvent, err
}

// reclaim takes back the task that the node attends, and its subtasks, after it has been out of touch with
// a shared database. They can run on no other machine, and this one may have no daemon.
func (n *Node) reclaim(ctx context.Context, c *change) error {
	if n.seat == nil || n.attends == "" {
		return nil
	}
	t, err := c.Task(ctx, n.attends)
	if err != nil || (t.Status != task.Queued && t.Code != task.ReasonSubtasks) {
		return err
	}
	subtasks, err := c.Subtasks(ctx, t.ID)
	for _, member := range append(subtasks, t) {
		if member.Attendant == "" && member.Node == "" && !member.Status.Ended() {
			member.Attendant = n.member.ID
			err = errors.Join(err, c.SaveTask(ctx, &member))
		}
	}
	return err
}
