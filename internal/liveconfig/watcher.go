package liveconfig

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/task"
)

// lookInterval is how often the files are looked at. A change is stable once two looks in a row have seen the same.
const lookInterval = 500 * time.Millisecond

// ErrRestart means that the daemon has been asked to restart.
var ErrRestart = errors.New("the daemon is to restart")

// Watcher is the daemon's side of the package.
type Watcher struct {
	home  string
	state atomic.Pointer[State]
}

// NewWatcher notes how the config's files and the program stand. Call it before the config is first read, so that no
// change is missed.
func NewWatcher(location config.Location) (*Watcher, error) {
	program, err := proc.OwnPath()
	w := &Watcher{home: location.Home}
	w.state.Store(&State{
		StartedAt: time.Now(), Config: location.File, Env: location.EnvFile(), Program: program,
		ConfigStamp: stamp(location.File, location.EnvFile()), ProgramStamp: stamp(program),
	})
	return w, err
}

// Program returns the path from which the daemon was started.
func (w *Watcher) Program() string { return w.state.Load().Program }

// Begin publishes the state, and drops a request that was left for an earlier daemon. The caller holds the daemon's lock.
func (w *Watcher) Begin() error {
	if err := os.RemoveAll(filepath.Join(w.home, requestFile)); err != nil {
		return err
	}
	return w.publish()
}

func (w *Watcher) publish() error {
	content, err := json.Marshal(w.state.Load())
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(w.home, stateFile), content)
}

// IsStale reports whether the config's files have changed since they were last read.
func (w *Watcher) IsStale() bool { return w.stampNow() != w.state.Load().ConfigStamp }

func (w *Watcher) stampNow() string {
	state := w.state.Load()
	return stamp(state.Config, state.Env)
}

// Hooks are the daemon's part in a reload.
type Hooks struct {
	// Signals each cause a reload.
	Signals <-chan os.Signal
	// Reload reads the config and puts it in force. last is what came of the reading before.
	Reload func(ctx context.Context, last Outcome) Outcome
	// Done follows each reload, once [Watcher.IsStale] knows of it. Its error is from publishing the state.
	Done func(error)
}

// Run reloads when the files have changed and are stable, on a signal, and on a request. It returns nil when ctx ends,
// or [ErrRestart].
func (w *Watcher) Run(ctx context.Context, hooks Hooks) error {
	looks := time.NewTicker(lookInterval)
	defer looks.Stop()
	seen, requestPath := w.state.Load().ConfigStamp, filepath.Join(w.home, requestFile)
	for {
		var signalled bool
		select {
		case <-ctx.Done():
			return nil
		case <-hooks.Signals:
			signalled = true
		case <-looks.C:
		}
		request, _ := os.ReadFile(requestPath) // there mostly is none
		before := seen
		seen = w.stampNow()
		hasSettled := seen == before && seen != w.state.Load().ConfigStamp
		if !signalled && !hasSettled && len(request) == 0 {
			continue
		}

		state := *w.state.Load()
		state.ConfigStamp, state.Outcome = seen, hooks.Reload(ctx, state.Outcome)
		w.state.Store(&state)
		err := w.publish()
		if len(request) > 0 {
			err = errors.Join(err, os.RemoveAll(requestPath))
		}
		hooks.Done(err)
		if task.Verb(request) == task.Restart && state.Refusal == "" {
			return ErrRestart
		}
	}
}
