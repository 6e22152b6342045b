package engine

import (
	"context"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Foreground is a process that does the work of one task while a person waits for it.
type Foreground struct {
	// Node is the only node that is to start the task.
	Node string
	// LastEvent is set to the id of the last event before the command.
	LastEvent int64
}

// applyFor carries out a command that lets t go on. Unless foreground is nil, it gives t to that process, and refuses
// a task which the process could not start.
func (tx *Txn) applyFor(
	ctx context.Context, foreground *Foreground, t *store.Task, apply func(*Txn, *store.Task) error,
) (err error) {
	switch {
	case foreground == nil:
		return apply(tx, t)
	case t.Source == task.FromPullRequest || t.Parent != "" || tx.engine.KindOf(t).NoRepository:
		return Refuse("%s is a repair, a subtask or an operation, which only the daemon goes on with; leave out --wait", t.ID)
	case t.Source == task.FromRun && t.Options.Site != tx.engine.Store.Site():
		return notOrderedHere(t)
	case t.Node != "" && t.Status != task.Running:
		return Refuse("the agents of %s are still being stopped; try again in a moment", t.ID)
	}
	foreground.LastEvent, err = tx.LastEventID(ctx)
	if err != nil {
		return err
	}
	if err := apply(tx, t); err != nil {
		return err
	}
	if t.Status != task.Queued && !awaitsSubtasks(t) {
		return Refuse("%s cannot start at once, so leave out --wait. %s", t.ID, t.Advised())
	}
	claim := func(member *store.Task) error {
		if member.Status.Ended() || member.Node != "" {
			return nil
		}
		member.ForegroundNode = foreground.Node
		return tx.SaveTask(ctx, member)
	}
	if err := claim(t); err != nil {
		return err
	}
	return tx.forEachSubtask(ctx, t.ID, claim)
}

func notOrderedHere(t *store.Task) error {
	return Refuse(
		"%s was not ordered from this machine's command line, so it is the daemon's to run; leave out --wait", t.ID)
}
