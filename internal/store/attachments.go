package store

import (
	"context"
	"time"
)

// Attachment is what a task has of one attachment: the Digest of its content, or else why it is LeftOut.
type Attachment struct{ Digest, LeftOut string }

// Attachment returns what a task has of the attachment with the given key, or the zero value.
func (q Queries) Attachment(ctx context.Context, taskID, key string) (Attachment, error) {
	return OrZero(One(ctx, q, func(a *Attachment) []any { return []any{&a.Digest, &a.LeftOut} },
		`SELECT digest, left_out FROM attachments WHERE task_id = $1 AND attachment_key = $2`, taskID, key))
}

// SaveAttachment stores what a task has of the attachment with the given key.
func (q Queries) SaveAttachment(ctx context.Context, taskID, key string, a Attachment) error {
	_, err := q.conn.ExecContext(ctx, `INSERT INTO attachments VALUES ($1, $2, $3, $4)
		ON CONFLICT (task_id, attachment_key) DO UPDATE SET digest = $3, left_out = $4`, taskID, key, a.Digest, a.LeftOut)
	return classified(err)
}

// AttachmentContent returns the content with the given digest, or [ErrNotFound].
func (q Queries) AttachmentContent(ctx context.Context, digest string) ([]byte, error) {
	return One(ctx, q, Single[[]byte], `SELECT content FROM attachment_contents WHERE digest = $1`, digest)
}

// SaveAttachmentContent stores content under its digest. Like [Queries.Upload], it needs no write lock.
func (q Queries) SaveAttachmentContent(ctx context.Context, digest string, content []byte, now time.Time) error {
	_, err := q.conn.ExecContext(ctx, `INSERT INTO attachment_contents VALUES ($1, $2, $3)
		ON CONFLICT (digest) DO UPDATE SET stored_at = $2`, digest, Millis(&now), content)
	return classified(err)
}

// PruneAttachments deletes the attachments of the tasks that ended before endedBefore. A task that may be retried
// keeps the files that a person attached, whose key is their digest. It then deletes one content that no task has
// and that was stored before storedBefore. One is enough for a transaction, since it may be large.
func (tx *Tx) PruneAttachments(ctx context.Context, endedBefore, storedBefore time.Time) error {
	const ofOutlived = `DELETE FROM attachments WHERE EXISTS (SELECT 1 FROM tasks WHERE id = task_id
		AND (status = 'succeeded' OR attachment_key <> digest) AND ` + outlived + `)`
	if err := tx.Exec(ctx, ofOutlived, Millis(&endedBefore)); err != nil {
		return err
	}
	return tx.Exec(ctx, `DELETE FROM attachment_contents WHERE stored_at < $1 AND digest = (SELECT min(digest)
		FROM attachment_contents WHERE stored_at < $1 AND digest NOT IN (SELECT digest FROM attachments))`,
		Millis(&storedBefore))
}
