package engine

import (
	"context"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// sqliteDriver is River's own, with a doorbell in place of its listener. That
// one polls a table every 50 ms, which delays each start and takes most of an
// idle daemon's CPU, all to learn what the node knows already: only it puts jobs
// into its queue.
type sqliteDriver struct {
	*riversqlite.Driver
	bell *doorbell
}

func (d sqliteDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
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
