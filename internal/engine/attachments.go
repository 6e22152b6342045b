package engine

import (
	"context"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Attachments returns the keeper of the files that come with tasks.
func (e *Engine) Attachments() attachment.Keeper {
	return attachment.Keeper{DB: e.Store.Queries, Secrets: e.Secrets, Now: e.Now}
}

// holdAttachments records that a new task has the files which a person has attached, so that they are not pruned.
func (tx *Txn) holdAttachments(ctx context.Context, taskID string, files []task.Attachment) error {
	for _, file := range files {
		if file.Digest == "" {
			continue
		}
		if err := tx.SaveAttachment(ctx, taskID, file.Key(), store.Attachment{Digest: file.Digest}); err != nil {
			return err
		}
	}
	return nil
}
