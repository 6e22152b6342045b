package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/openswarm/openswarm/internal/presence"
)

const (
	// writeLock is the advisory lock that every [Store.Update] holds, so that Postgres
	// too has one writer at a time, and what a transaction has read stays true.
	writeLock = 0x6f70656e737761 // "openswa"

	// stallLimit is how long a frozen or unreachable node can keep that lock, and how
	// long a node waits for a server that has stopped acknowledging what it is sent.
	stallLimit = 5 * time.Second
	// restartPatience lets a transaction wait for a server that is restarting.
	restartPatience = 6 * time.Second
	reconnectPause  = 100 * time.Millisecond

	poolSize = 8
)

// postgres is what a [Store] on PostgreSQL has beyond its pool.
type postgres struct {
	config *pgx.ConnConfig
	// turn lets one transaction of this process ask for the write lock. Were it
	// frozen, each one in line would hold the others up for another stallLimit.
	turn chan struct{}
}

func connectPostgres(home, url string) (*Store, error) {
	site, err := presence.In(home).Site()
	if err != nil {
		return nil, fmt.Errorf("name the data directory: %w", err)
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database.url: %w", err)
	}
	limit := strconv.FormatInt(stallLimit.Milliseconds(), 10)
	config.RuntimeParams["application_name"] = "openswarm"
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	config.RuntimeParams["idle_in_transaction_session_timeout"] = limit
	config.RuntimeParams["tcp_user_timeout"] = limit
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = stallLimit
	}
	config.DialFunc = (&net.Dialer{
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: stallLimit, Interval: time.Second, Count: 3},
		Control:         giveUpOnSilentPeer,
	}).DialContext

	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	db.SetConnMaxIdleTime(time.Minute)
	return &Store{Queries: Queries{textOnly{db}}, db: db, site: site, postgres: &postgres{config: config, turn: make(chan struct{}, 1)}}, nil
}

func (p *postgres) String() string {
	return fmt.Sprintf("%s on %s", p.config.Database, net.JoinHostPort(p.config.Host, strconv.Itoa(int(p.config.Port))))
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
	// The migrations take connections of their own, so this lock is the session's.
	holder, err := pgx.ConnectConfig(ctx, s.postgres.config)
	if err != nil {
		return err
	}
	defer holder.Close(ctx)
	if _, err := holder.Exec(ctx, `SELECT pg_advisory_lock($1)`, writeLock); err != nil {
		return err
	}
	if current, err := s.isCurrent(ctx); current || err != nil {
		return err
	}
	if nodes, _ := s.Nodes(ctx); len(Living(nodes)) > 0 { // a new database has no such table
		return fmt.Errorf("the database %s needs an upgrade, but an older OpenSwarm on %s is using it; stop that one first", s.postgres, Living(nodes)[0].Name)
	}
	if err := migrateOn(ctx, s.db, riverdatabasesql.New(s.db), goose.DialectPostgres); err != nil {
		return fmt.Errorf("set up the database %s, in which the user must be allowed to create tables: %w", s.postgres, err)
	}
	// Postgres would refuse a task whose title is too long for an entry, and makes no use of it.
	_, err = s.db.ExecContext(ctx, `DROP INDEX IF EXISTS tasks_by_words`)
	return err
}

func (s *Store) isCurrent(ctx context.Context) (bool, error) {
	if begun, err := one(ctx, s.Queries, single[bool], `SELECT to_regclass('goose_db_version') IS NOT NULL`); err != nil || !begun {
		return false, err
	}
	found, err := s.version(ctx)
	switch {
	case err != nil:
		return false, fmt.Errorf("the database %s cannot be read, and was left untouched: %w; give OpenSwarm a database of its own", s.postgres, err)
	case found.isNewer():
		return false, fmt.Errorf("the database %s was written by a newer OpenSwarm, and was left untouched; upgrade this one", s.postgres)
	}
	// The index is dropped last, so a migration that was cut short leaves it.
	dropped, err := one(ctx, s.Queries, single[bool], `SELECT to_regclass('tasks_by_words') IS NULL`)
	return found == latest && dropped, err
}

// begin returns a transaction that holds the write lock. The caller calls done once it has ended.
func (p *postgres) begin(ctx context.Context, db *sql.DB) (tx *sql.Tx, done func(), err error) {
	giveUp := time.Now().Add(restartPatience)
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	done = func() { <-p.turn }
	for {
		if tx, err = db.BeginTx(ctx, nil); err == nil {
			if _, err = tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, writeLock); err == nil {
				return tx, done, nil
			}
			_ = tx.Rollback() // it fails with the connection
		}
		if ctx.Err() != nil || !IsOutage(err) || time.Now().After(giveUp) {
			done()
			return nil, nil, err
		}
		time.Sleep(reconnectPause)
	}
}

// textOnly passes on no string that Postgres would refuse: one with a NUL, or that is not UTF-8.
type textOnly struct {
	connection
}

func (c textOnly) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.connection.QueryContext(ctx, query, asText(args)...)
}

func (c textOnly) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return c.connection.ExecContext(ctx, query, asText(args)...)
}

func asText(args []any) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			value = arg // for the driver to refuse
		}
		if text, ok := value.(string); ok {
			value = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
		values[i] = value
	}
	return values
}
