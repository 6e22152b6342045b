package store

import "context"

// Whereabouts says where a task's files are. It is zero for a task that has no snapshot.
type Whereabouts struct {
	// Site stands for the data directory in which its last stage ran.
	Site string
	// Pinned says that its work was too large to store, so that it can go on nowhere else.
	Pinned bool
}

// Snapshot is a task's work as of its last stage, for other machines to go on from.
type Snapshot struct {
	Whereabouts
	// Parcel brings its files back, and Patch is its change, for people.
	Parcel, Patch []byte
}

// SaveSnapshot replaces a task's.
func (tx *Tx) SaveSnapshot(ctx context.Context, taskID string, s Snapshot) error {
	return tx.exec(ctx, `INSERT INTO snapshots (task_id, site, pinned, parcel, patch) VALUES ($1, $2, $3, coalesce($4, ''::bytea), coalesce($5, ''::bytea))
		ON CONFLICT (task_id) DO UPDATE SET site = $2, pinned = $3, parcel = excluded.parcel, patch = excluded.patch`, taskID, s.Site, s.Pinned, s.Parcel, s.Patch)
}

// Whereabouts returns those of a task.
func (q Queries) Whereabouts(ctx context.Context, taskID string) (Whereabouts, error) {
	return orZero(one(ctx, q, func(w *Whereabouts) []any { return []any{&w.Site, &w.Pinned} }, `SELECT site, pinned FROM snapshots WHERE task_id = $1`, taskID))
}

// Parcel returns that of a task's snapshot, or nothing.
func (q Queries) Parcel(ctx context.Context, taskID string) ([]byte, error) {
	return orZero(one(ctx, q, single[[]byte], `SELECT parcel FROM snapshots WHERE task_id = $1`, taskID))
}

// Patch returns that of a task's snapshot, or "".
func (q Queries) Patch(ctx context.Context, taskID string) (string, error) {
	return orZero(one(ctx, q, single[string], `SELECT patch FROM snapshots WHERE task_id = $1`, taskID))
}
