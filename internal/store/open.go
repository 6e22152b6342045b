package store

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/openswarm/openswarm/internal/presence"
)

// FileName is the database's name in the data directory.
const FileName = "openswarm.db"

const (
	readWrite = "mode=rw&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=foreign_keys(1)&_txlock=immediate"
	readOnly = "mode=ro&_pragma=busy_timeout(10000)"
	// A database under construction has no name yet, so it needs no journal.
	building = "_pragma=journal_mode(MEMORY)&_pragma=synchronous(OFF)"
)

// checkedFirst is the size of database that [Store.Verify] gets through in about a twentieth of a second.
const checkedFirst = 8 << 20

// latest is the schema that this binary knows: the numbers of the last of our
// migrations and of River's. A test holds it to both.
var latest = version{own: 22, river: 8}

//go:embed migrations/*.sql
var migrations embed.FS

type version struct {
	own, river int64
}

func (v version) isNewer() bool { return v.own > latest.own || v.river > latest.river }

func (q Queries) version(ctx context.Context) (version, error) {
	return one(ctx, q, func(v *version) []any { return []any{&v.own, &v.river} },
		`SELECT (SELECT coalesce(max(version_id), 0) FROM goose_db_version), (SELECT max(version) FROM river_migration)`)
}

// Options are the options of [Open].
type Options struct {
	// Verify reads a database of up to checkedFirst bytes, to find damage before work starts.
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
	path := filepath.Join(home, FileName)
	if err := makeCurrent(ctx, path, opts); err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	db, err := connect(path, readWrite)
	if err != nil {
		return nil, err
	}
	return &Store{Queries: Queries{db}, db: db, path: path, file: file}, nil
}

const whenDamaged = "restore it from a backup, or move it, the file identity and the folder tasks away to start afresh"

// Verify reads a whole SQLite database, beside its other users, to find damage.
func (s *Store) Verify(ctx context.Context) error {
	if s.Shared() {
		return nil
	}
	_, err := inspect(ctx, s.path, true)
	if err == nil || ctx.Err() != nil || IsOutage(err) {
		return cmp.Or(context.Cause(ctx), classified(err))
	}
	return fmt.Errorf("the database %s is damaged: %w; %s", s.path, err, whenDamaged)
}

func connect(path, options string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err == nil {
		db.SetMaxOpenConns(1) // more connections are no faster, and have worse tail latency
	}
	return db, err
}

func makeCurrent(ctx context.Context, path string, opts Options) error {
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	defer lock.Close()

	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := create(ctx, path); err != nil {
			return fmt.Errorf("create the database %s: %w", path, err)
		}
		return nil
	}
	found, err := inspect(ctx, path, opts.Verify && err == nil && info.Size() <= checkedFirst)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case IsOutage(err):
		return fmt.Errorf("open %s; see that its disk works and has room: %w", path, classified(err))
	case err != nil:
		return fmt.Errorf("the database %s cannot be read, and was left untouched: %w; %s", path, err, whenDamaged)
	case found.isNewer():
		return fmt.Errorf("the database %s was written by a newer OpenSwarm, and was left untouched; upgrade this one", path)
	case found == latest:
		return nil
	}
	if live, _ := presence.In(filepath.Dir(path)).Nodes(); len(live) > 0 {
		return fmt.Errorf("the database %s needs an upgrade, but an older OpenSwarm is using it; stop that one first", path)
	}
	return migrate(ctx, path, readWrite)
}

func inspect(ctx context.Context, path string, whole bool) (version, error) {
	db, err := connect(path, readOnly)
	if err != nil {
		return version{}, err
	}
	defer db.Close()
	found, err := Queries{db}.version(ctx)
	if err != nil || !whole {
		return found, err
	}
	var verdict string
	if err := db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil || verdict == "ok" {
		return found, err
	}
	return found, errors.New(verdict)
}

// create builds the database under another name, so that a file with the real name is always complete,
// and an empty file is damage rather than a fresh start.
func create(ctx context.Context, path string) error {
	// A user who made the data directory for the config left it open to others. A
	// sticky one, such as /tmp, is shared on purpose.
	if info, err := os.Stat(filepath.Dir(path)); err == nil && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(filepath.Dir(path), 0o700) //nolint:gosec // It is a directory. If it is not ours, its files are still private.
	}
	draft := path + ".new"
	// A log left by a deleted database would be replayed into the new one.
	for _, suffix := range []string{"-wal", "-shm"} {
		if err := os.RemoveAll(path + suffix); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	err = migrate(ctx, draft, building)
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func migrate(ctx context.Context, path, options string) error {
	db, err := connect(path, options)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := migrateOn(ctx, db, riversqlite.New(db), goose.DialectSQLite3); err != nil {
		return err
	}
	// Switching to WAL needs the only connection, so do it before others can open the file.
	_, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	return err
}

func migrateOn(ctx context.Context, db *sql.DB, queue riverdriver.Driver[*sql.Tx], dialect goose.Dialect) error {
	river, err := rivermigrate.New(queue, nil)
	if err != nil {
		return err
	}
	if _, err := river.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the queue: %w", err)
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	own, err := goose.NewProvider(dialect, db, files)
	if err != nil {
		return err
	}
	if _, err := own.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
