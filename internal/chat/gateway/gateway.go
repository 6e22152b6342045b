// Package gateway runs an OpenClaw gateway for each workspace, on loopback.
//
// A gateway has one keeper: the chat that started it, or a process that `up` has left
// behind. The keeper holds a lock while the gateway runs, and the gateway cannot outlive
// it. So the kernel knows which gateways are ours, and no recorded process id is trusted.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
)

const (
	startPatience = 5 * time.Minute
	pollInterval  = 50 * time.Millisecond
)

// Options are what the gateways of one team share.
type Options struct {
	// Home is the data directory.
	Home string
	Team *team.Team
	// Env is the user's whole environment, of which a gateway gets little.
	Env     config.Env
	Secrets *redact.Secrets
	Runner  *proc.Runner
	// Background says that this process is a keeper which `down` may stop.
	Background bool
}

// Gateway is the OpenClaw gateway of one workspace, whoever keeps it. It is safe for concurrent use.
type Gateway struct {
	opts  Options
	agent team.Agent
	dir   folder
	// turn guards the rest. Unlike for a mutex, the wait for it can be given up.
	turn chan struct{}
	// own is nil unless this process is the keeper.
	own *instance
	// verified is the gateway that last passed the checks.
	verified State
}

// New returns the gateway of an agent's workspace. It starts nothing. A process must have only one for a workspace.
func New(agent team.Agent, opts Options) *Gateway {
	return &Gateway{opts: opts, agent: agent, dir: folderOf(opts.Home, agent.Workspace), turn: make(chan struct{}, 1)}
}

// Ready returns a gateway that takes requests. It starts one unless one is running.
func (g *Gateway) Ready(ctx context.Context) (State, error) {
	return g.await(ctx, g.runningOrStarted)
}

// await asks find for the gateway until that passes the checks. find returns the zero State while there is none yet.
func (g *Gateway) await(ctx context.Context, find func() (State, error)) (State, error) {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return State{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startPatience,
		fmt.Errorf("its gateway was not ready after %s; see %s", startPatience, g.dir.log()))
	defer cancel()
	for {
		state, err := find()
		if err != nil || (state.Port != 0 && state == g.verified) {
			return state, err
		}
		if ready, err := probe(ctx, state); err != nil {
			return State{}, err
		} else if ready {
			g.opts.Secrets.Add(state.Token)
			g.verified = state
			return state, nil
		}
		select {
		case <-ctx.Done():
			return State{}, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

func (g *Gateway) runningOrStarted() (State, error) {
	if own := g.own; own != nil {
		select {
		case <-own.exited:
			g.own = nil
			if own.state != g.verified {
				return State{}, g.failedStart(own.err)
			}
		default:
			return own.state, nil
		}
	}
	lock, err := g.dir.claim()
	if errors.Is(err, errKept) {
		return g.dir.state(), nil
	} else if err != nil {
		return State{}, err
	}
	g.own, err = g.launch(lock)
	if err != nil {
		return State{}, errors.Join(err, lock.Close())
	}
	return g.own.state, nil
}

func (g *Gateway) failedStart(cause error) error {
	const lastBytes = 1500
	log, _ := os.ReadFile(g.dir.log()) // the cause stands without it
	if cause == nil {
		cause = errors.New("it exited")
	}
	return fmt.Errorf("its gateway did not start (%w). Correct what it complains of; the whole log is %s\n%s", cause,
		g.dir.log(), log[max(len(log)-lastBytes, 0):])
}

// Close stops the gateway, if this process keeps it.
func (g *Gateway) Close() {
	g.turn <- struct{}{}
	defer func() { <-g.turn }()
	if g.own != nil {
		g.own.stop()
		<-g.own.exited
		g.own = nil
	}
}
