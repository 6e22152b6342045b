package sqlitefile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// RescuedSuffix is added to a lost database's name, for the copy that is saved of it.
const RescuedSuffix = ".rescued"

// Copy writes a SQLite database to the new file at path. edit, if set, changes the copy.
func Copy(ctx context.Context, db *sql.DB, path string, edit func(*sql.DB) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO $1`, path); err != nil {
		return err
	}
	copied, err := connect(path, readWrite)
	if err != nil {
		return err
	}
	// The first connection puts the copy in WAL mode, which works only while no other connection is open.
	err = copied.PingContext(ctx)
	if err == nil && edit != nil {
		err = edit(copied)
	}
	if err := errors.Join(err, copied.Close()); err != nil {
		return err
	}
	return file.Sync()
}

// IsLost reports whether the database's path no longer leads to the file that was opened.
// SQLite itself would go on writing to a file that no other process can find.
func (d *Database) IsLost() bool {
	current, err := os.Stat(d.Path)
	return err != nil || !os.SameFile(d.opened, current)
}

// Rescue saves what a lost database holds, which can be read for as long as it is open. Its error, which is never nil,
// says where that is.
func (d *Database) Rescue(ctx context.Context) error {
	// The write-ahead log goes by the path. Unless it is emptied, it is replayed into the next database there.
	if _, err := d.Pool.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`); err != nil {
		return fmt.Errorf("its content cannot be saved: %w", err)
	}
	rescued := d.Path + RescuedSuffix
	draft := fmt.Sprintf("%s-%d", rescued, os.Getpid()) // every process that has it open gets here
	defer os.Remove(draft)
	err := Copy(ctx, d.Pool, draft, nil)
	if err == nil {
		err = os.Rename(draft, rescued)
	}
	if err != nil {
		return fmt.Errorf("its content cannot be saved: %w", err)
	}
	return fmt.Errorf("its content has been saved as %s; to go on with that, rename it to %s",
		rescued, filepath.Base(d.Path))
}
