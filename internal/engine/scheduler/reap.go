package scheduler

import (
	"context"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxCrashes is how often in a row a stage may take its node down with it.
const maxCrashes = 10

// reap takes back the tasks of dead nodes, and stops the runs of this node's tasks that were cancelled. It counts
// the slot of each task that a living node still holds.
//
// River's own rescuer cannot do this: it goes by a job's age, and a run may rightly take hours.
func (r *round) reap(ctx context.Context) error {
	held, err := r.tx.HeldTasks(ctx)
	if err != nil {
		return err
	}
	for i := range held {
		t := &held[i]
		if t.ForegroundNode == "" || r.view.Alive(t.ForegroundNode) {
			continue
		}
		t.ForegroundNode = ""
		if err := r.tx.SaveTask(ctx, t); err != nil {
			return err
		}
	}
	// Taking one task back may change its parent, so from here on only tasks with a node are saved.
	for i := range held {
		t := &held[i]
		switch {
		case t.Node == "":
		case r.checkRun(t):
			r.takeSlot(t, r.view.SiteOf(t.Node))
		default:
			t.Progress.Crashes++
			if err := takeBack(ctx, r.tx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkRun reports whether the run of t is still being driven,
// and stops the run if it is on this node and must not go on.
func (r *round) checkRun(t *store.Task) bool {
	s := r.scheduler
	if t.Node != s.Member.ID {
		if r.view.Alive(t.Node) {
			return true
		}
		s.Member.SweepIfDead(t.Node) // it may have died since the round began
		return false
	}
	if t.Status != task.Running {
		s.Runs.Cancel(t.JobID) // on PostgreSQL, River has done so already unless its notification was lost
	}
	return s.Runs.Has(t.JobID)
}

// takeBack takes t from a run that nobody drives any more.
func takeBack(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	if err := tx.Jobs.Abandon(ctx, t.JobID); err != nil {
		return err
	}
	if err := tx.EndAgentCalls(ctx, t.ID); err != nil {
		return err
	}
	t.Node, t.JobID = "", 0
	t.Epoch++
	switch {
	case t.Status != task.Running:
		return tx.SaveTask(ctx, t)
	case t.Progress.Crashes >= maxCrashes:
		return tx.Park(ctx, t, task.Reasonf(task.ReasonCrashLoop,
			"OpenSwarm died %d times in a row in the %s stage. Look at the daemon's log and the machine's memory.",
			maxCrashes, t.Stage))
	}
	return tx.Interrupt(ctx, t)
}

// ReleaseAll frees the tasks whose jobs a stopping node never came to start.
func (s *Scheduler) ReleaseAll(ctx context.Context) error {
	return s.Engine.Update(ctx, func(tx *engine.Txn) error {
		held, err := tx.HeldTasks(ctx)
		if err != nil {
			return err
		}
		for i := range held {
			if held[i].Node != s.Member.ID {
				continue
			}
			if err := takeBack(ctx, tx, &held[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// reclaimForeground takes back the node's foreground task and its subtasks, after other nodes have taken this one
// for dead. Those tasks can run on no other machine, and this one may have no daemon.
func (r *round) reclaimForeground(ctx context.Context) error {
	s := r.scheduler
	if s.ForegroundTask == "" || !s.Member.HasPeers() {
		return nil
	}
	t, err := r.tx.Task(ctx, s.ForegroundTask)
	if err != nil || (t.Status != task.Queued && t.Code != task.ReasonSubtasks) {
		return err
	}
	subtasks, err := r.tx.Subtasks(ctx, t.ID)
	if err != nil {
		return err
	}
	for _, member := range append(subtasks, t) {
		if member.ForegroundNode != "" || member.Node != "" || member.Status.Ended() {
			continue
		}
		member.ForegroundNode = s.Member.ID
		if err := r.tx.SaveTask(ctx, &member); err != nil {
			return err
		}
	}
	return nil
}
