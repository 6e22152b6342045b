package store

import (
	"context"

	"github.com/openswarm/openswarm/internal/prstate"
)

func repositoryColumns(r *prstate.Repository) []any {
	return []any{&r.Name, JSON(r)}
}

// Repositories returns all stored repositories, ordered by name.
func (q Queries) Repositories(ctx context.Context) ([]prstate.Repository, error) {
	return All(ctx, q, repositoryColumns, `SELECT name, memory FROM repositories ORDER BY name`)
}

// Repository returns what is stored of a repository. For an unknown repository, only Name is set.
func (q Queries) Repository(ctx context.Context, name string) (prstate.Repository, error) {
	repository, err := OrZero(One(ctx, q, repositoryColumns,
		`SELECT name, memory FROM repositories WHERE name = $1`, name))
	repository.Name = name
	return repository, err
}

// SaveRepository adds or replaces a repository.
func (tx *Tx) SaveRepository(ctx context.Context, r prstate.Repository) error {
	return tx.Exec(ctx, `INSERT INTO repositories (name, memory) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET memory = $2 WHERE repositories.memory <> $2`, repositoryColumns(&r)...)
}

// DropRepository forgets a repository.
func (tx *Tx) DropRepository(ctx context.Context, name string) error {
	return tx.Exec(ctx, `DELETE FROM repositories WHERE name = $1`, name)
}
