package store

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"time"
)

const (
	readerConnections = 2
	// readerIdleTime frees the memory of connections that nobody uses.
	readerIdleTime = 10 * time.Second
)

// Reader reads a database over connections of its own, so that no query of
// its holds up a write. It cannot write.
type Reader struct {
	*Store
	// watch has a single connection, since each counts versions in its own way.
	watch *sql.DB
}

// OpenReader opens the database that [Open] has opened in home.
func OpenReader(home string) (*Reader, error) {
	db, dbErr := connect(filepath.Join(home, FileName), readOnly)
	watch, err := connect(filepath.Join(home, FileName), readOnly)
	if err = errors.Join(dbErr, err); err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(readerConnections)
	db.SetConnMaxIdleTime(readerIdleTime)
	watch.SetConnMaxIdleTime(readerIdleTime)
	return &Reader{Store: &Store{Queries: Queries{db}, db: db}, watch: watch}, nil
}

// Version differs from the last that it returned if any process has committed
// since, as long as it is called every few seconds.
func (r *Reader) Version(ctx context.Context) (int64, error) {
	return one(ctx, Queries{r.watch}, single[int64], `PRAGMA data_version`)
}

// Close closes its connections.
func (r *Reader) Close() error { return errors.Join(r.watch.Close(), r.Store.Close()) }
