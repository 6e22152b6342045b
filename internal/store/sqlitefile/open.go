// Package sqlitefile looks after the file of a SQLite database: it creates, checks, migrates, copies and rescues it.
package sqlitefile

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store/migrations"
)

const (
	readWrite = "mode=rw&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=foreign_keys(1)&_txlock=immediate"
	readOnly = "mode=ro&_pragma=busy_timeout(10000)"
	// A database under construction has no name yet, so it needs no journal.
	building = "_pragma=journal_mode(MEMORY)&_pragma=synchronous(OFF)"
)

// checkedFirst is the size of database that [Database.Verify] gets through in about a twentieth of a second.
const checkedFirst = 8 << 20

const whenDamaged = "restore it from a backup, or move it, the file identity and the folder tasks away to start afresh"

// Database is a file that is open for writing.
type Database struct {
	Pool *sql.DB
	Path string
	// opened is the file that Path led to.
	opened fs.FileInfo
}

// Open opens the database at path, and creates or migrates it as needed. One that is unreadable or newer than this
// program is left untouched. With verify, a database of up to checkedFirst bytes is first read whole, to find damage.
func Open(ctx context.Context, path string, verify bool) (*Database, error) {
	if err := makeCurrent(ctx, path, verify); err != nil {
		return nil, err
	}
	opened, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	pool, err := connect(path, readWrite)
	return &Database{Pool: pool, Path: path, opened: opened}, err
}

// OpenForReading connects to the database at path as it is.
func OpenForReading(path string) (*sql.DB, error) { return connect(path, readOnly) }

// Verify reads the whole database, beside its other users, to find damage.
func (d *Database) Verify(ctx context.Context) error {
	_, err := inspect(ctx, d.Path, true)
	if err == nil || ctx.Err() != nil || IsOutage(err) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return fmt.Errorf("the database %s is damaged: %w; %s", d.Path, err, whenDamaged)
}

// IsOutage reports whether SQLite has failed for a reason that says nothing against the request.
func IsOutage(err error) bool {
	outages := []int{sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
	refused, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(outages, refused.Code()&0xff)
}

func connect(path, options string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err == nil {
		db.SetMaxOpenConns(1) // more connections are no faster, and have worse tail latency
	}
	return db, err
}

func makeCurrent(ctx context.Context, path string, verify bool) error {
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
	found, err := inspect(ctx, path, verify && err == nil && info.Size() <= checkedFirst)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case IsOutage(err):
		return fmt.Errorf("open %s; see that its disk works and has room: %w", path, err)
	case err != nil:
		return fmt.Errorf("the database %s cannot be read, and was left untouched: %w; %s", path, err, whenDamaged)
	case found.IsNewer():
		return fmt.Errorf("the database %s was written by a newer OpenSwarm, and was left untouched; upgrade this one", path)
	case found == migrations.Latest:
		return nil
	}
	if live, _ := presence.In(filepath.Dir(path)).Nodes(); len(live) > 0 {
		return fmt.Errorf("the database %s needs an upgrade, but an older OpenSwarm is using it; stop that one first", path)
	}
	return migrate(ctx, path, readWrite)
}

func inspect(ctx context.Context, path string, whole bool) (migrations.Version, error) {
	db, err := connect(path, readOnly)
	if err != nil {
		return migrations.Version{}, err
	}
	defer db.Close()
	found, err := migrations.Read(ctx, db)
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
	if err := migrations.Apply(ctx, db, riversqlite.New(db), goose.DialectSQLite3); err != nil {
		return err
	}
	// Switching to WAL needs the only connection, so do it before others can open the file.
	_, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	return err
}
