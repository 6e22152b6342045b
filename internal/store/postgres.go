package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store/migrations"
	"github.com/openswarm/openswarm/internal/store/postgres"
)

func connectPostgres(home, url string) (*Store, error) {
	site, err := presence.In(home).Site()
	if err != nil {
		return nil, fmt.Errorf("name the data directory: %w", err)
	}
	database, err := postgres.New(url)
	if err != nil {
		return nil, fmt.Errorf("database.url: %w", err)
	}
	return &Store{Queries: Queries{textOnly{database.Pool}}, db: database.Pool, site: site, postgres: database}, nil
}

func openPostgres(ctx context.Context, home, url string) (*Store, error) {
	s, err := connectPostgres(home, url)
	if err != nil {
		return nil, err
	}
	if err := s.makePostgresCurrent(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) makePostgresCurrent(ctx context.Context) error {
	if err := s.db.PingContext(ctx); err != nil {
		return fmt.Errorf("cannot reach the database %s; check database.url, and that the server runs: %w", s.postgres, err)
	}
	if current, err := s.isCurrent(ctx); current || err != nil {
		return err
	}
	return s.postgres.WhileLocked(ctx, func() error { return s.migratePostgres(ctx) })
}

// migratePostgres needs the write lock. Another node may have migrated while this one waited for it.
func (s *Store) migratePostgres(ctx context.Context) error {
	if current, err := s.isCurrent(ctx); current || err != nil {
		return err
	}
	if nodes, _ := s.Nodes(ctx); len(Living(nodes)) > 0 { // a new database has no such table
		return fmt.Errorf("the database %s needs an upgrade, but an older OpenSwarm on %s is using it; stop that one first",
			s.postgres, Living(nodes)[0].Name)
	}
	if err := migrations.Apply(ctx, s.db, riverdatabasesql.New(s.db), goose.DialectPostgres); err != nil {
		return fmt.Errorf("set up the database %s, in which the user must be allowed to create tables: %w", s.postgres, err)
	}
	// Postgres makes no use of this index, and would refuse a task whose title is too long for an index entry.
	_, err := s.db.ExecContext(ctx, `DROP INDEX IF EXISTS tasks_by_words`)
	return err
}

func (s *Store) isCurrent(ctx context.Context) (bool, error) {
	begun, err := One(ctx, s.Queries, Single[bool], `SELECT to_regclass('goose_db_version') IS NOT NULL`)
	if err != nil || !begun {
		return false, err
	}
	found, err := migrations.Read(ctx, s.db)
	switch {
	case err != nil:
		return false, fmt.Errorf(
			"the database %s cannot be read, and was left untouched: %w; give OpenSwarm a database of its own",
			s.postgres, classified(err))
	case found.IsNewer():
		return false, fmt.Errorf("the database %s was written by a newer OpenSwarm, and was left untouched; upgrade this one",
			s.postgres)
	}
	// The index is dropped last, so a migration that was cut short leaves it.
	dropped, err := One(ctx, s.Queries, Single[bool], `SELECT to_regclass('tasks_by_words') IS NULL`)
	return found == migrations.Latest && dropped, err
}

// textOnly passes on no string that Postgres would refuse: one with a NUL, or that is not UTF-8.
type textOnly struct {
	connection
}

func (c textOnly) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.connection.QueryContext(ctx, query, postgres.AsText(args)...)
}

func (c textOnly) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return c.connection.ExecContext(ctx, query, postgres.AsText(args)...)
}
