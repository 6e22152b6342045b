package engine

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// abandonPublication queues a check of the code host if t ends while it was being published, since part of its work
// may have arrived there. It returns a sentence to add to the task's reason, or "". The caller saves t.
func (tx *Txn) abandonPublication(ctx context.Context, t *store.Task, status task.Status) (caveat string, err error) {
	publication := t.Progress.Publication
	if publication == nil || status == task.Succeeded {
		t.Progress.Publication = nil
		return "", nil
	}
	publication.AbandonedAt, publication.Report = tx.Now, ""
	return " " + PendingCheck(publication), tx.QueuePublicationCheck(ctx, t, tx.Now)
}

// PendingCheck returns the sentence that stands in a task's reason until its abandoned publication has been checked.
func PendingCheck(publication *store.Publication) string {
	return "It was being published: OpenSwarm is checking what reached " + publication.HostTitle + ", and will say."
}

// QueuePublicationCheck queues a look, at the given time, for what the publication of t has left on its code host.
func (tx *Txn) QueuePublicationCheck(ctx context.Context, t *store.Task, due time.Time) error {
	host := store.Destination(t.Progress.Publication.Host)
	return tx.QueueEffect(ctx, store.Effect{TaskID: t.ID, Destination: host, Action: store.CheckPublication, DueAt: due})
}
