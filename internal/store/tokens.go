package store

import "context"

// TokenRecord returns what is stored of a service's access token, or "".
func (q Queries) TokenRecord(ctx context.Context, name string) (string, error) {
	return OrZero(One(ctx, q, Single[string], `SELECT value FROM settings WHERE name = $1`, "token:"+name))
}

// SwapTokenRecord stores next unless a record other than previous is stored, and reports whether it did.
func (s *Store) SwapTokenRecord(ctx context.Context, name, previous, next string) (swapped bool, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		written, err := All(ctx, tx.Queries, Single[string], `INSERT INTO settings (name, value) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET value = $2 WHERE settings.value = $3 RETURNING name`,
			"token:"+name, next, previous)
		swapped = len(written) > 0
		return err
	})
	return swapped && err == nil, err
}
