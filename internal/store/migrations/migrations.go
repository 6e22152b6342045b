// Package migrations has the database's schema, as the steps that lead to it. A released step never changes.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// Files are the steps.
//
//go:embed *.sql
var Files embed.FS

// Version is a schema, by the numbers of the last of our migrations and of River's.
type Version struct {
	own, river int64
}

// Latest is the schema that this program knows. A test holds it to both sets of migrations.
var Latest = Version{own: 24, river: 8}

// IsNewer reports whether a later release has written the schema.
func (v Version) IsNewer() bool { return v.own > Latest.own || v.river > Latest.river }

// Querier is a database or a transaction.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Read returns a database's schema.
func Read(ctx context.Context, db Querier) (Version, error) {
	const query = `SELECT (SELECT coalesce(max(version_id), 0) FROM goose_db_version),
		(SELECT max(version) FROM river_migration)`
	var found Version
	err := db.QueryRowContext(ctx, query).Scan(&found.own, &found.river)
	return found, err
}

// Apply brings a database to the [Latest] schema.
func Apply(ctx context.Context, db *sql.DB, queue riverdriver.Driver[*sql.Tx], dialect goose.Dialect) error {
	river, err := rivermigrate.New(queue, nil)
	if err != nil {
		return err
	}
	if _, err := river.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the queue: %w", err)
	}
	own, err := goose.NewProvider(dialect, db, Files)
	if err != nil {
		return err
	}
	if _, err := own.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
