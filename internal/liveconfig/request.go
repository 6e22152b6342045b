package liveconfig

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// patience bounds the wait for the daemon to take a request.
	patience = 30 * time.Second
	// answerInterval is how often a request looks for its answer.
	answerInterval = 20 * time.Millisecond
)

// ErrNoDaemon means that no daemon is there to take a request.
var ErrNoDaemon = errors.New("no daemon is running on this machine; `openswarm start` starts one")

// Request asks the daemon to reload or to restart, and returns its state once it has read the config.
// A daemon that is to restart does so next, unless it has refused the config.
func Request(ctx context.Context, home string, verb task.Verb) (State, error) {
	if _, running := Read(home); !running {
		return State{}, ErrNoDaemon
	}
	path := filepath.Join(home, requestFile)
	if err := atomicfile.Write(path, []byte(verb)); err != nil {
		return State{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the daemon does not answer; look at its log"))
	defer cancel()
	for {
		select {
		case <-ctx.Done(): // also when the daemon itself has asked, and is now restarting
		case <-time.After(answerInterval):
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return readState(home)
		}
		if ctx.Err() != nil {
			return State{}, context.Cause(ctx)
		}
	}
}
