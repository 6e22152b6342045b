package store

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"time"

	"github.com/openswarm/openswarm/internal/store/sqlitefile"
)

const (
	readerConnections = 2
	// readerIdleTime frees the memory of connections that nobody uses.
	readerIdleTime = 10 * time.Second
)

// Reader reads a database over connections of its own, so that no query of
// its holds up a write.
type Reader struct {
	*Store
	// watch has a single connection, since each connection counts versions in its own way. It is nil on Postgres.
	watch *sql.DB
}

// OpenReader opens the database that [Open] has opened in home, or at url.
func OpenReader(home, url string) (*Reader, error) {
	if url != "" {
		shared, err := connectPostgres(home, url)
		if err != nil {
			return nil, err
		}
		shared.db.SetMaxOpenConns(readerConnections)
		return &Reader{Store: shared}, nil
	}
	db, err := sqlitefile.OpenForReading(filepath.Join(home, FileName))
	if err != nil {
		return nil, err
	}
	watch, err := sqlitefile.OpenForReading(filepath.Join(home, FileName))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.SetMaxOpenConns(readerConnections)
	db.SetConnMaxIdleTime(readerIdleTime)
	watch.SetConnMaxIdleTime(readerIdleTime)
	return &Reader{Store: &Store{Queries: Queries{db}, db: db}, watch: watch}, nil
}

// Version returns a number that differs from its last result if any process has committed since.
// That holds only as long as it is called every few seconds.
func (r *Reader) Version(ctx context.Context) (int64, error) {
	if r.Shared() {
		return OrZero(One(ctx, r.Queries, Single[int64], `SELECT value FROM counters WHERE name = 'commit'`))
	}
	return One(ctx, Queries{r.watch}, Single[int64], `PRAGMA data_version`)
}

// Close closes its connections.
func (r *Reader) Close() error {
	if r.Shared() {
		return r.Store.Close()
	}
	return errors.Join(r.watch.Close(), r.Store.Close())
}
