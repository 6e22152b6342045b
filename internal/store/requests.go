package store

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// requestLifetime is how long a request is known to have taken effect.
const requestLifetime = 7 * 24 * time.Hour

// ErrRepeated means that the request of [WithRequest] has already taken effect.
var ErrRepeated = errors.New("the request has already taken effect")

// requestRef is the value under which a context names the request that it serves.
type requestRef string

// WithRequest is like [WithCommand], for a request that its sender may repeat with the same digest.
// Once a transaction under the context has written, every later one fails with [ErrRepeated].
func WithRequest(ctx context.Context, digest string) context.Context {
	return context.WithValue(ctx, commandKey{}, requestRef(digest))
}

// TaskOfRequest returns the task that a request has created, or "" if it has created none.
// The error is [ErrNotFound] unless the request has taken effect.
func (q Queries) TaskOfRequest(ctx context.Context, digest string) (string, error) {
	return One(ctx, q, Single[string], `SELECT task_id FROM requests WHERE digest = $1`, digest)
}

func (tx *Tx) markRequestApplied(ctx context.Context) error {
	request, ok := ctx.Value(commandKey{}).(requestRef)
	if !ok || !tx.Changed {
		return nil
	}
	if _, err := tx.TaskOfRequest(ctx, string(request)); !errors.Is(err, ErrNotFound) {
		return cmp.Or(err, ErrRepeated)
	}
	now := time.Now()
	if err := tx.Exec(ctx, `DELETE FROM requests WHERE applied_at < $1`, now.Add(-requestLifetime).UnixMilli()); err != nil {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO requests (digest, task_id, applied_at) VALUES ($1, $2, $3)`,
		request, tx.createdTask, Millis(&now))
}
