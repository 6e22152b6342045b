package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/proc"
)

// stopPatience is far more than a keeper takes, since it kills a gateway that lingers.
const stopPatience = 30 * time.Second

// Detach returns a gateway that takes requests. Unless one is running, it starts this
// binary with keeperArgs, which must lead to [Gateway.Keep]. If that fails, nothing is left of it.
func (g *Gateway) Detach(ctx context.Context, keeperArgs []string) (State, error) {
	complaints := filepath.Join(string(g.dir), "keeper.log")
	var pid int
	var exited <-chan struct{}
	if g.dir.keeper() == 0 {
		mkdirErr := os.MkdirAll(string(g.dir), 0o700)
		log, err := os.Create(complaints)
		if err != nil {
			return State{}, errors.Join(mkdirErr, err)
		}
		defer log.Close()
		pid, exited, err = proc.Detach(keeperArgs, log)
		if err != nil {
			return State{}, err
		}
	}
	state, err := g.await(ctx, func() (State, error) {
		if g.dir.keeper() != 0 {
			return g.dir.state(), nil
		}
		if pid == 0 {
			return State{}, errors.New("its gateway has just been stopped; try again")
		}
		select {
		case <-exited:
			said, _ := os.ReadFile(complaints) // the log's name stands without it
			return State{}, fmt.Errorf("%s", strings.TrimSpace(strings.TrimPrefix(string(said), "openswarm: ")))
		default:
			return State{}, nil
		}
	})
	if err != nil && pid != 0 {
		select {
		case <-exited:
		default:
			_ = syscall.Kill(pid, syscall.SIGTERM) // it may have exited meanwhile
			<-exited
		}
	}
	return state, err
}

// Keep runs the gateway until it or ctx ends. It returns at once if another process keeps it.
func (g *Gateway) Keep(ctx context.Context) error {
	defer g.Close()
	if _, err := g.Ready(ctx); err != nil || g.own == nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case <-g.own.exited:
		return g.own.err
	}
}

// Running is a gateway that another process keeps.
type Running struct {
	State
	dir folder
}

// List returns the gateways that other processes keep for the data directory home.
func List(home string) []Running {
	entries, _ := os.ReadDir(foldersIn(home)) // without the folder there are none
	var running []Running
	for _, entry := range entries {
		dir := folder(filepath.Join(foldersIn(home), entry.Name()))
		if state := dir.state(); state.Port != 0 && dir.keeper() != 0 {
			running = append(running, Running{State: state, dir: dir})
		}
	}
	return running
}

// Stop ends the keeper, and returns once the gateway and all that it started are gone.
func (r Running) Stop(ctx context.Context) error {
	pid := r.dir.keeper()
	if pid == 0 || r.dir.state() != r.State {
		return nil
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("stop process %d: %w", pid, err)
	}
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	for r.dir.keeper() == pid {
		select {
		case <-ctx.Done():
			return fmt.Errorf("process %d has not stopped; `kill -9 %[1]d` ends it and its gateway", pid)
		case <-time.After(pollInterval):
		}
	}
	return nil
}
