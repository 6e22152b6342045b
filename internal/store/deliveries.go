package store

import (
	"context"
	"time"
)

// NoteDelivery records a webhook delivery, and reports whether it is new. It forgets those from before since.
func (s *Store) NoteDelivery(ctx context.Context, digest string, now, since time.Time) (isNew bool, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		if err := tx.exec(ctx, `INSERT INTO deliveries (digest, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			digest, millis{&now}); err != nil {
			return err
		}
		isNew = tx.Changed
		return tx.exec(ctx, `DELETE FROM deliveries WHERE received_at < $1`, millis{&since})
	})
	return isNew, err
}
