package store

import (
	"context"
)

// Repository is a repository on a code host that is a project's origin, or whose CI is watched.
type Repository struct {
	// Name is in lower case. It is owner/name, which a host may qualify, as in host:owner/name.
	Name string `json:"-"`
	// Path is empty if it is no project's origin.
	Path string `json:"path,omitempty"`
	// Branch is the default branch. It is empty, and so is CI, unless the config asks to watch its CI.
	Branch string `json:"branch,omitempty"`
	CI     CI     `json:"ci,omitzero"`
}

func repositoryColumns(r *Repository) []any { return []any{&r.Name, asJSON[Repository]{r}} }

// Repositories returns all stored repositories, ordered by name.
func (q Queries) Repositories(ctx context.Context) ([]Repository, error) {
	return all(ctx, q, repositoryColumns, `SELECT name, memory FROM repositories ORDER BY name`)
}

// Repository returns what is stored of a repository. For an unknown repository, only Name is set.
func (q Queries) Repository(ctx context.Context, name string) (Repository, error) {
	repository, err := orZero(one(ctx, q, repositoryColumns,
		`SELECT name, memory FROM repositories WHERE name = $1`, name))
	repository.Name = name
	return repository, err
}

// SaveRepository adds or replaces a repository.
func (tx *Tx) SaveRepository(ctx context.Context, r Repository) error {
	return tx.exec(ctx, `INSERT INTO repositories (name, memory) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET memory = $2 WHERE repositories.memory <> $2`, repositoryColumns(&r)...)
}

// DropRepository forgets a repository.
func (tx *Tx) DropRepository(ctx context.Context, name string) error {
	return tx.exec(ctx, `DELETE FROM repositories WHERE name = $1`, name)
}
