package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/inbound"
	"github.com/openswarm/openswarm/internal/integration"
)

// promptGap is the least time between two heartbeats that webhooks prompt. Each
// costs a few of the requests that a tracker allows in an hour.
const promptGap = 10 * time.Second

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

func (d *daemon) serveWebhooks(ctx context.Context, listener net.Listener) {
	var endpoints []inbound.Endpoint
	for _, spec := range integration.Specs(d.config) {
		if spec.Webhook != nil {
			secret := string(*d.config.Webhooks.Secrets[spec.Name])
			endpoints = append(endpoints, inbound.Endpoint{Name: spec.Name, Secret: secret, Webhook: *spec.Webhook})
		}
	}
	// Any node may receive a webhook, but only the leader follows it.
	relay := func(hint inbound.Hint) {
		message, err := json.Marshal(hint)
		if err == nil {
			err = d.node.Member.Relay(ctx, message)
		}
		if err != nil {
			d.logError(ctx, "cannot pass a webhook on, so its news waits for the schedule", err)
		}
	}
	inbound.Serve(ctx, listener, inbound.Options{Endpoints: endpoints, Store: d.store, Logger: d.logger, OnHint: relay})
}

func (d *daemon) takeHint(message json.RawMessage) {
	var hint inbound.Hint
	if !d.leading.Load() || json.Unmarshal(message, &hint) != nil {
		return
	}
	if hint.Issues {
		select {
		case d.issuesHinted <- struct{}{}:
		default:
		}
	}
	if hint.Code != nil && d.services.watcher != nil {
		d.services.watcher.Hint(*hint.Code)
	}
}

func (d *daemon) followIssueHints(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.issuesHinted:
			d.beats.prompted.Store(true)
			d.Engine.Wake()
		}
		select {
		case <-ctx.Done():
		case <-time.After(promptGap):
		}
	}
}
