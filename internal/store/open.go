package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/store/sqlitefile"
)

// FileName is the database's name in the data directory.
const FileName = "openswarm.db"

// Options are the options of [Open].
type Options struct {
	// Verify reads a small SQLite database whole, to find damage before work starts.
	Verify bool
	// URL, if set, names a PostgreSQL database to use instead of the data directory's own.
	URL string
}

// Open opens the database in the data directory home, and creates or migrates it as needed.
// A database that is unreadable or newer than this binary is left untouched.
func Open(ctx context.Context, home string, opts Options) (*Store, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	if opts.URL != "" {
		return openPostgres(ctx, home, opts.URL)
	}
	file, err := sqlitefile.Open(ctx, filepath.Join(home, FileName), opts.Verify)
	if err != nil {
		return nil, classified(err)
	}
	return &Store{Queries: Queries{file.Pool}, db: file.Pool, file: file}, nil
}

// Verify reads a whole SQLite database, beside its other users, to find damage.
func (s *Store) Verify(ctx context.Context) error {
	if s.file == nil {
		return nil
	}
	return classified(s.file.Verify(ctx))
}
