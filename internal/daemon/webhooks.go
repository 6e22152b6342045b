package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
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
	listener, err := listen(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("%w; free that address, or change webhooks.listen", err)
	}
	d.logger.Info("listening for webhooks", zap.Stringer("address", listener.Addr()))
	return listener, nil
}

// hint is what a webhook has told one node, for the leader to follow. One without GitHub is Linear's.
type hint struct {
	GitHub *prprocessor.Hint `json:"github,omitempty"`
}

func (d *daemon) serveWebhooks(ctx context.Context, listener net.Listener) {
	relay := func(h hint) {
		message, err := json.Marshal(h)
		if err = cmp.Or(err, d.node.Relay(ctx, message)); err != nil {
			d.logError(ctx, "cannot pass a webhook on, so its news waits for the schedule", err)
		}
	}
	inbound.Serve(ctx, listener, inbound.Options{
		Config: d.config.Webhooks, Store: d.store, Logger: d.logger,
		OnGitHub: func(place prprocessor.Hint) { relay(hint{GitHub: &place}) },
		OnLinear: func() { relay(hint{}) },
	})
}

func (d *daemon) takeHint(message json.RawMessage) {
	var h hint
	switch {
	case !d.leading.Load() || json.Unmarshal(message, &h) != nil:
	case h.GitHub == nil:
		select {
		case d.linearHinted <- struct{}{}:
		default:
		}
	case d.watcher != nil:
		d.watcher.Hint(*h.GitHub)
	}
}

func (d *daemon) followLinearHints(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.linearHinted:
			d.beats.prompted.Store(true)
			d.Engine.Wake()
		}
		select {
		case <-ctx.Done():
		case <-time.After(linearGap):
		}
	}
}
