// Package store and the packages below it hold every query. The queries keep to the SQL
// that SQLite and Postgres share, except for those that only a shared database needs.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/internal/store/postgres"
	"github.com/openswarm/openswarm/internal/store/sqlitefile"
)

// ErrNotFound means that no row matched.
var ErrNotFound = errors.New("not found")

// Store is an open database. Its own [Queries] are for reading; write in [Store.Update].
type Store struct {
	Queries
	db *sql.DB
	// file is set on SQLite, unless the store is a [Reader]. postgres is set on PostgreSQL.
	file     *sqlitefile.Database
	postgres *postgres.Database
	site     string
}

// Site stands for this data directory among those that share the database. It is empty on SQLite.
func (s *Store) Site() string { return s.site }

// Shared reports whether the database is on a server, which other machines may use too.
func (s *Store) Shared() bool { return s.postgres != nil }

// DB returns the connection pool, for River.
func (s *Store) DB() *sql.DB { return s.db }

// Close closes the database. If its file was lost, it saves a copy first, and the error says where.
func (s *Store) Close() error {
	var rescueErr error
	if s.CheckFile() != nil {
		rescueErr = s.file.Rescue(context.Background())
	}
	return errors.Join(rescueErr, s.db.Close())
}

// Tx is a transaction that holds the write lock.
type Tx struct {
	Queries
	// SQL is the transaction itself, for River.
	SQL *sql.Tx
	// Changed says that a row has been written.
	Changed bool
	// Notice goes to the nodes of a shared database at the commit, if a row has been written.
	Notice Notice

	// createdTask is the id of the last task that the transaction has created.
	createdTask string
}

// Update commits what change does, unless it returns an error. On SQLite there
// is only one connection, so change must not use the Store itself.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	tx, done, err := s.begin(ctx)
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", classified(err))
	}
	defer done()
	defer tx.SQL.Rollback() //nolint:errcheck // It fails only after a commit, or with the connection.
	if err := change(tx); err != nil {
		return classified(err) // River's queries do not pass through ours
	}
	if err := tx.markCommandApplied(ctx); err != nil {
		return err
	}
	if err := tx.markRequestApplied(ctx); err != nil {
		return err
	}
	// Each write to a service follows a commit, so none is made for a database that is gone.
	if err := s.CheckFile(); err != nil {
		return err
	}
	if s.Shared() && tx.Changed {
		if err := tx.notify(ctx); err != nil {
			return err
		}
	}
	if err := tx.SQL.Commit(); err != nil && s.Shared() {
		return fmt.Errorf("%w: %w", ErrInDoubt, classified(err))
	} else if err != nil {
		return fmt.Errorf("commit: %w", classified(err))
	}
	return nil
}

func (s *Store) begin(ctx context.Context) (tx *Tx, done func(), err error) {
	if s.Shared() {
		sqlTx, done, err := s.postgres.Begin(ctx)
		return &Tx{Queries: Queries{textOnly{sqlTx}}, SQL: sqlTx, Notice: Notice{Quiet: true}}, done, err
	}
	sqlTx, err := s.db.BeginTx(ctx, nil)
	return &Tx{Queries: Queries{sqlTx}, SQL: sqlTx}, func() {}, err
}

// Queries are the reads, which work inside a transaction and outside.
type Queries struct {
	conn connection
}

type connection interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// indexedBy holds a query to an index that SQLite, which has no statistics here, would pass over.
func (q Queries) indexedBy(name string) string {
	if _, onPostgres := q.conn.(textOnly); onPostgres {
		return ""
	}
	return "INDEXED BY " + name
}

// Exec runs a statement that writes. Like the row helpers below, it is only for the packages below this one.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) error {
	result, err := tx.conn.ExecContext(ctx, query, args...)
	if err != nil {
		return classified(err)
	}
	rows, err := result.RowsAffected()
	tx.Changed = tx.Changed || rows > 0
	return err
}

// Next returns the next value of a counter, from 1. Unlike a database's own
// sequence, it is spelt the same everywhere and rises in the order of commits.
func (tx *Tx) Next(ctx context.Context, counter string) (int64, error) {
	return One(ctx, tx.Queries, Single[int64], `
		INSERT INTO counters (name, value) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET value = counters.value + 1 RETURNING value`, counter)
}

// All runs a query. columns returns where each column of a row goes.
func All[Row any](ctx context.Context, q Queries, columns func(*Row) []any, query string, args ...any) ([]Row, error) {
	rows, err := q.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, classified(err)
	}
	defer rows.Close()
	var found []Row
	for rows.Next() {
		var row Row
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, classified(rows.Err())
}

// One is [All] for the first row, or [ErrNotFound].
func One[Row any](ctx context.Context, q Queries, columns func(*Row) []any, query string, args ...any) (Row, error) {
	found, err := All(ctx, q, columns, query, args...)
	if err == nil && len(found) > 0 {
		return found[0], nil
	}
	if err == nil {
		err = ErrNotFound
	}
	var none Row
	return none, err
}

// OrZero turns a missing row into the zero value.
func OrZero[Row any](row Row, err error) (Row, error) {
	if errors.Is(err, ErrNotFound) {
		return row, nil
	}
	return row, err
}

// Single is the columns of a row that has only one.
func Single[T any](value *T) []any { return []any{value} }

// Column is a value as it is stored. It serves as a query's argument, and as where a row's column goes.
type Column interface {
	driver.Valuer
	sql.Scanner
}

// Millis is a column that holds a time as Unix milliseconds, and the zero time as 0.
func Millis(t *time.Time) Column { return millis{t} }

type millis struct {
	time *time.Time
}

func (m millis) Value() (driver.Value, error) {
	if m.time.IsZero() {
		return int64(0), nil
	}
	return m.time.UnixMilli(), nil
}

func (m millis) Scan(column any) error {
	ms, ok := column.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", column)
	}
	*m.time = time.Time{}
	if ms != 0 {
		*m.time = time.UnixMilli(ms)
	}
	return nil
}

// JSON is a text column that holds a value as JSON.
func JSON[T any](value *T) Column { return asJSON[T]{value} }

type asJSON[T any] struct {
	value *T
}

func (j asJSON[T]) Value() (driver.Value, error) {
	encoded, err := json.Marshal(j.value)
	return string(encoded), err
}

func (j asJSON[T]) Scan(column any) error {
	encoded, ok := column.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", column)
	}
	return json.Unmarshal([]byte(encoded), j.value)
}

// SingleJSON is [Single] for a column of [JSON].
func SingleJSON[T any](value *T) []any { return []any{JSON(value)} }
