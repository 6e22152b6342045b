package prprocessor

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/store"
)

// Deliver is the [engine.Courier] for comments on pull requests.
func (w *Watcher) Deliver(ctx context.Context, delivery engine.Delivery) error {
	err := w.post(ctx, delivery)
	if failure, ok := errors.AsType[*github.Error](err); ok {
		return &engine.DeliveryError{Reason: engine.GitHubProblem(failure), Final: isKind(err, github.Refused, github.NotFound)}
	}
	return err
}

func (w *Watcher) post(ctx context.Context, delivery engine.Delivery) error {
	id := delivery.Task.Pull()
	repository, err := w.repository(id.Repository)
	if err != nil {
		return err
	}
	posted, err := repository.Post(ctx, github.Post{Number: id.Number, ThreadID: delivery.Thread, Body: delivery.Event.Text, ID: delivery.UUID})
	if err != nil {
		return err
	}
	// The token may be a person's, so its author does not mark it as ours.
	w.looking.Lock()
	defer w.looking.Unlock()
	return w.Engine.EditPull(ctx, id, func(p *store.Pull) { p.Handled = append(p.Handled, posted.Key) })
}
