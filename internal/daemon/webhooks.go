package daemon

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/inbound"
	"github.com/openswarm/openswarm/internal/prprocessor"
)

// linearGap is the least time between two heartbeats that webhooks prompt. Each
// costs a few of the requests that Linear allows in an hour.
const linearGap = 10 * time.Second

// listenForWebhooks returns nil if they are off.
func (d *daemon) listenForWebhooks(ctx context.Context) (net.Listener, error) {
	address := d.config.Webhooks.Listen
	if address == "" {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; free that address, or change webhooks.listen", err)
	}
	d.logger.Info("listening for webhooks", zap.Stringer("address", listener.Addr()))
	return listener, nil
}

func (d *daemon) serveWebhooks(ctx context.Context, listener net.Listener) {
	fromLinear := make(chan struct{}, 1)
	var server sync.WaitGroup
	defer server.Wait()
	server.Go(func() {
		inbound.Serve(ctx, listener, inbound.Options{
			Config: d.config.Webhooks, Store: d.store, Logger: d.logger,
			OnGitHub: func(hint prprocessor.Hint) {
				if d.watcher != nil {
					d.watcher.Hint(hint)
				}
			},
			OnLinear: func() {
				select {
				case fromLinear <- struct{}{}:
				default:
				}
			},
		})
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-fromLinear:
			d.beats.prompted.Store(true)
			d.Engine.Wake()
		}
		select {
		case <-ctx.Done():
		case <-time.After(linearGap):
		}
	}
}
