package engine

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/openswarm/openswarm/internal/store"
)

// queueDriver is River's own, with a doorbell in place of its listener. On SQLite that
// one polls a table every 50 ms, which delays each start and takes most of an
// idle daemon's CPU, all to learn what the node knows already: only it puts jobs
// into its queue.
type queueDriver struct {
	riverdriver.Driver[*sql.Tx]
	bell *doorbell
}

func newQueueDriver(db *store.Store, bell *doorbell) queueDriver {
	if db.Shared() {
		return queueDriver{Driver: riverdatabasesql.New(db.DB()), bell: bell}
	}
	return queueDriver{Driver: riversqlite.New(db.DB()), bell: bell}
}

func (queueDriver) SupportsListener() bool { return true }

func (d queueDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.bell
}

// doorbell tells River of new jobs in one queue. If River ever stops
// understanding it, jobs still start at the next FetchPollInterval.
type doorbell struct {
	queue string
	rung  chan struct{}
}

func newDoorbell(queue string) *doorbell {
	return &doorbell{queue: queue, rung: make(chan struct{}, 1)}
}

func (b *doorbell) ring() {
	select {
	case b.rung <- struct{}{}:
	default:
	}
}

func (b *doorbell) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-b.rung:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, b.queue)}, nil
	}
}

// A doorbell has no connection to keep.

func (*doorbell) Connect(context.Context) error          { return nil }
func (*doorbell) Close(context.Context) error            { return nil }
func (*doorbell) Ping(context.Context) error             { return nil }
func (*doorbell) Listen(context.Context, string) error   { return nil }
func (*doorbell) Unlisten(context.Context, string) error { return nil }
func (*doorbell) Schema() string                         { return "" }
func (*doorbell) SetAfterConnectExec(string)             {}
