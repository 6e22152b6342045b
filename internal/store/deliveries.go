package store

import (
	"context"
	"time"
)

// NoteDelivery records a webhook delivery, and reports whether it is new. It forgets those from before since.
func (s *Store) NoteDelivery(ctx context.Context, digest string, now, since time.Time) (isNew bool, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		if err := tx.Exec(ctx, `INSERT INTO deliveries (digest, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			digest, Millis(&now)); err != nil {
			return err
		}
		isNew = tx.Changed
		return tx.Exec(ctx, `DELETE FROM deliveries WHERE received_at < $1`, Millis(&since))
	})
	return isNew, err
}
