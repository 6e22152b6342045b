package engine

import (
	"context"
	"errors"

	"github.com/riverqueue/river/rivertype"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxCrashes is how often in a row a stage may take its node down with it.
const maxCrashes = 10

var errDisowned = errors.New("the task was cancelled")

// sweepDeadNodes kills what dead nodes left running, and then forgets them.
func (n *Node) sweepDeadNodes() {
	_, dead := n.engine.registry.Nodes()
	for _, id := range dead {
		proc.Sweep(id)
		if err := n.engine.registry.Forget(id); err != nil {
			n.opts.Logger.Warn("cannot remove the files of a dead node", zap.Error(err))
		}
	}
}

// reap frees the tasks of dead nodes and dead drivers, stops the drivers of
// cancelled tasks, and returns the project of each task that still holds a slot. It counts them into all's load.
//
// River's own rescuer cannot do this: it goes by a job's age, and a run may
// rightly take hours.
func (n *Node) reap(ctx context.Context, c *change, all *crew) (running []string, err error) {
	held, err := c.HeldTasks(ctx)
	if err != nil {
		return nil, err
	}
	for i := range held {
		t := &held[i]
		if t.Attendant != "" && !n.lives(t.Attendant, all) {
			t.Attendant = ""
			if err := c.SaveTask(ctx, t); err != nil {
				return nil, err
			}
		}
	}
	// Taking one back may change others, so none is saved after this unless it has a driver.
	for i := range held {
		switch t := &held[i]; {
		case t.Node == "":
		case n.checkDriver(t, all):
			driver, _ := all.find(t.Node) // on SQLite, all are at the one site
			all.load[driver.Site]++
			running = append(running, t.Path)
		default:
			t.Progress.Crashes++
			if err := n.takeBack(ctx, c, t); err != nil {
				return nil, err
			}
		}
	}
	return running, nil
}

func (n *Node) lives(id string, all *crew) bool {
	if n.seat == nil {
		return n.engine.registry.Alive(id)
	}
	_, listed := all.find(id)
	return listed
}

// checkDriver reports whether t's driver lives, and tells one of ours to stop if it must.
func (n *Node) checkDriver(t *store.Task, all *crew) bool {
	if t.Node != n.member.ID {
		if n.lives(t.Node, all) {
			return true
		}
		if !n.engine.registry.Alive(t.Node) {
			proc.Sweep(t.Node) // it may have died since sweepDeadNodes
		}
		return false
	}
	j, ok := n.job(t.JobID)
	if ok && t.Status != task.Running {
		j.stop(errDisowned)
	}
	return ok
}

// releaseAll frees the tasks whose jobs this node never came to start.
func (n *Node) releaseAll(ctx context.Context, c *change) error {
	held, err := c.HeldTasks(ctx)
	if err != nil {
		return err
	}
	for i := range held {
		if held[i].Node == n.member.ID {
			if err := n.takeBack(ctx, c, &held[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeBack takes t from a driver that is gone.
func (n *Node) takeBack(ctx context.Context, c *change, t *store.Task) error {
	if _, err := n.river.JobCancelTx(ctx, c.SQL, t.JobID); err != nil && !errors.Is(err, rivertype.ErrNotFound) {
		return err
	}
	if err := c.EndAgentCalls(ctx, t.ID); err != nil {
		return err
	}
	t.Node, t.JobID = "", 0
	t.Epoch++
	switch {
	case t.Status != task.Running:
		return c.SaveTask(ctx, t)
	case t.Progress.Crashes >= maxCrashes:
		return c.park(ctx, t, because(task.ReasonCrashLoop,
			"OpenSwarm died %d times in a row in the %s stage. Look at the daemon's log and the machine's memory.", maxCrashes, t.Stage))
	}
	return c.interrupt(ctx, t)
}

// Interrupted is the reason of a run whose node has stopped or died.
func Interrupted(stage string) task.Reason {
	return because(task.ReasonInterrupted, "OpenSwarm stopped during the %s stage. The daemon resumes it there, at no cost in attempts.", stage)
}

func (c *change) interrupt(ctx context.Context, t *store.Task) error {
	reason := Interrupted(t.Stage)
	return c.move(ctx, t, task.Queued, reason, task.EventInterrupted, reason.Text)
}
