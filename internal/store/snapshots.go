package store

import (
	"context"
)

// SnapshotLocation says where a task's files are. It is zero for a task that has no snapshot.
type SnapshotLocation struct {
	// Site stands for the data directory in which its last stage ran.
	Site string
	// Pinned says that its work was too large to store, so that it can go on nowhere else.
	Pinned bool
}

// Snapshot is a task's work as of its last stage, for other machines to go on from.
type Snapshot struct {
	SnapshotLocation
	// Bundle brings its files back, and Patch is its change, for people.
	Bundle, Patch []byte
}

// Upload sends a snapshot ahead of the commit in which a job will keep it. It needs no write lock:
// on a slow line it would hold every node up, and outlast the time that a transaction may stall.
func (q Queries) Upload(ctx context.Context, taskID string, jobID int64, s Snapshot) error {
	_, err := q.conn.ExecContext(ctx, `INSERT INTO uploads (task_id, job_id, site, pinned, parcel, patch)
		VALUES ($1, $2, $3, $4, coalesce($5, ''::bytea), coalesce($6, ''::bytea))
		ON CONFLICT (task_id, job_id) DO UPDATE SET site = $3, pinned = $4, parcel = excluded.parcel, patch = excluded.patch`,
		taskID, jobID, s.Site, s.Pinned, s.Bundle, s.Patch)
	return classified(err)
}

// KeepUpload makes a job's upload the task's snapshot, and drops the uploads of jobs that have lost the task.
func (tx *Tx) KeepUpload(ctx context.Context, taskID string, jobID int64) error {
	_, err := One(ctx, tx.Queries, Single[string], `INSERT INTO snapshots (task_id, site, pinned, parcel, patch)
		SELECT task_id, site, pinned, parcel, patch FROM uploads WHERE task_id = $1 AND job_id = $2
		ON CONFLICT (task_id) DO UPDATE
		SET site = excluded.site, pinned = excluded.pinned, parcel = excluded.parcel, patch = excluded.patch
		RETURNING task_id`, taskID, jobID)
	if err != nil {
		return err
	}
	return tx.DropUploads(ctx, taskID)
}

// DropUploads deletes a task's uploads that no commit has kept.
func (tx *Tx) DropUploads(ctx context.Context, taskID string) error {
	return tx.Exec(ctx, `DELETE FROM uploads WHERE task_id = $1`, taskID)
}

// SnapshotLocation returns where a task's files are.
func (q Queries) SnapshotLocation(ctx context.Context, taskID string) (SnapshotLocation, error) {
	return OrZero(One(ctx, q, func(w *SnapshotLocation) []any { return []any{&w.Site, &w.Pinned} }, `SELECT site, pinned
		FROM snapshots WHERE task_id = $1`, taskID))
}

// Bundle returns the files of a task's snapshot, or nothing.
func (q Queries) Bundle(ctx context.Context, taskID string) ([]byte, error) {
	return OrZero(One(ctx, q, Single[[]byte], `SELECT parcel FROM snapshots WHERE task_id = $1`, taskID))
}

// Patch returns the change in a task's snapshot, or "".
func (q Queries) Patch(ctx context.Context, taskID string) (string, error) {
	return OrZero(One(ctx, q, Single[string], `SELECT patch FROM snapshots WHERE task_id = $1`, taskID))
}
