package console

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/openswarm/openswarm/internal/chat/gateway"
	"github.com/openswarm/openswarm/internal/chat/screen"
	"github.com/openswarm/openswarm/internal/chat/styled"
	"github.com/openswarm/openswarm/internal/chat/team"
)

// StartGateway starts an agent's gateway, and returns once that is ready.
type StartGateway func(ctx context.Context, agent string) (gateway.State, error)

// StartGateways calls start for all agents with a workspace at once, and shows the
// progress. The first failure cancels the others.
func (c *Console) StartGateways(ctx context.Context, start StartGateway) error {
	agents := c.team.OfKind(team.KindWorkspace)
	if len(agents) == 0 {
		return nil
	}
	if !c.terminal.hasScreen() {
		c.view.note(faint, "Starting the gateways, which can take a minute.")
		return c.startAll(ctx, agents, start)
	}
	return c.onScreen(screen.Options{}, func(*screen.Screen) error { return c.startAll(ctx, agents, start) })
}

func (c *Console) startAll(ctx context.Context, agents []team.Agent, start StartGateway) error {
	defer c.view.forgetGateways()
	group, ctx := errgroup.WithContext(ctx)
	for _, agent := range agents {
		c.view.gatewayStarts(agent.Name)
		group.Go(func() error {
			running, err := start(ctx, agent.Name)
			if err != nil {
				return fmt.Errorf("@%s: %w", agent.Name, err)
			}
			c.view.gatewayIsReady(agent.Name, running.URL())
			return nil
		})
	}
	finished := make(chan error)
	go func() { finished <- group.Wait() }()
	for frames := time.Tick(frameInterval); ; {
		select {
		case err := <-finished:
			return err
		case <-frames:
			c.view.animate()
		}
	}
}

func (v *view) gatewayStarts(name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*v.activityOf(name) = activity{name: name, state: starting, started: time.Now()}
	v.drawStatus()
}

func (v *view) gatewayIsReady(name, url string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.working = slices.DeleteFunc(v.working, func(a *activity) bool { return a.name == name })
	v.drawStatus()
	v.display.Note(styled.Line{{Style: success, Text: "✓ "}, v.palette.label(name), {Text: " is ready at " + url}})
}

func (v *view) forgetGateways() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.working = nil
	v.drawStatus()
}
