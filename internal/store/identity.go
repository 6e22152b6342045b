package store

import (
	"context"
	"errors"
	"math/rand/v2"
)

// Identity returns a random number that tells this database from others. Copies and backups keep it.
func (s *Store) Identity(ctx context.Context) (int64, error) {
	const query = `SELECT value FROM counters WHERE name = 'identity'`
	if identity, err := One(ctx, s.Queries, Single[int64], query); !errors.Is(err, ErrNotFound) {
		return identity, err
	}
	err := s.Update(ctx, func(tx *Tx) error {
		return tx.Exec(ctx, `INSERT INTO counters (name, value) VALUES ('identity', $1) ON CONFLICT (name) DO NOTHING`,
			rand.Int64()) //nolint:gosec // It is no secret.
	})
	if err != nil {
		return 0, err
	}
	return One(ctx, s.Queries, Single[int64], query)
}
