package prwatch

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Takes reports whether an effect is for [Watcher.Deliver]. A service that is both
// a code host and a tracker has one destination, and its other effects are the tracker's.
func Takes(delivery outbox.Delivery) bool {
	return delivery.Action == store.CheckPublication ||
		(delivery.Action == store.Post && delivery.Event.Kind == task.EventCommented)
}

// Deliver is the [outbox.Sender] for every code host.
func (w *Watcher) Deliver(ctx context.Context, delivery outbox.Delivery) error {
	var err error
	if delivery.Action == store.CheckPublication {
		err = publisher.Checker{Engine: w.Engine, Hosts: w.Hosts}.Deliver(ctx, delivery.TaskID)
	} else {
		err = w.post(ctx, delivery)
	}
	if failure, ok := errors.AsType[*codehost.Error](err); ok {
		return &outbox.Error{Reason: failure.Reason(), Final: codehost.IsKind(err, codehost.Refused, codehost.NotFound)}
	}
	return err
}

func (w *Watcher) post(ctx context.Context, delivery outbox.Delivery) error {
	id := delivery.Task.Pull()
	if delivery.Task.Source != task.FromPullRequest {
		name, number, _ := w.Hosts.ParsePullURL(delivery.Task.PullRequestURL) // the task has opened it
		id = prstate.IDOf(name, number)
	}
	repository, err := w.Hosts.Named(id.Repository)
	if err != nil {
		return err
	}
	posted, err := codehost.PostOnce(ctx, repository, codehost.Post{
		Number: id.Number, ThreadID: delivery.Thread, Body: delivery.Event.Text, ID: delivery.UUID,
	})
	if err != nil {
		return err
	}
	// The token may be a person's, so the comment's author does not show that the comment is ours.
	w.looking.Lock()
	defer w.looking.Unlock()
	return repair.EditPull(ctx, w.Engine, id, func(p *prstate.Pull) { p.Handled = append(p.Handled, posted.Key) })
}
