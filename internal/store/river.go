package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/openswarm/openswarm/internal/store/riverwake"
)

// QueueDriver connects River to the database.
type QueueDriver struct {
	riverdriver.Driver[*sql.Tx]
	// PollInterval is how often a queue should look for jobs of which no notification has told it.
	PollInterval time.Duration

	// listener is nil on PostgreSQL, where River listens for itself, over listenerPool.
	listener     *riverwake.Listener
	listenerPool *pgxpool.Pool
}

// InsertDriver returns the driver for a River client that only inserts and cancels jobs.
func (s *Store) InsertDriver() riverdriver.Driver[*sql.Tx] {
	if s.Shared() {
		return riverdatabasesql.New(s.db)
	}
	return riversqlite.New(s.db)
}

// OpenQueueDriver returns the driver for a River client that works jobs. The caller must close it.
func (s *Store) OpenQueueDriver(ctx context.Context) (*QueueDriver, error) {
	if !s.Shared() {
		// Each poll takes the write lock, and every job's insertion is followed by a wake.
		return &QueueDriver{Driver: s.InsertDriver(), PollInterval: 10 * time.Second, listener: riverwake.NewListener()}, nil
	}
	pool, err := s.postgres.OpenNativePool(ctx)
	if err != nil {
		return nil, err
	}
	driver := riverdatabasesql.NewWithPgxListener(s.db, pool)
	return &QueueDriver{Driver: driver, PollInterval: time.Second, listenerPool: pool}, nil
}

// Close releases the driver's own connections, once its client has stopped.
func (d *QueueDriver) Close() {
	if d.listenerPool != nil {
		d.listenerPool.Close()
	}
}

// GetListener implements [riverdriver.Driver].
func (d *QueueDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	if d.listener == nil {
		return d.Driver.GetListener(params)
	}
	return d.listener
}

// Wake has the driver's client fetch from the named queues now. It does nothing on PostgreSQL.
func (d *QueueDriver) Wake(queues ...string) {
	if d.listener != nil {
		d.listener.Wake(queues)
	}
}
