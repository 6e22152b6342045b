package presence

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// probeAllowance outlasts the instant for which [Registry.Daemon] holds the lock.
const probeAllowance = 300 * time.Millisecond

// DaemonLock makes its holder the only daemon of a data directory.
type DaemonLock struct {
	lock *flock.Flock
	// file is the lock's. Its path may lead to another daemon's by the end, if the data directory was replaced.
	file *os.File
}

// Daemon describes the daemon of a data directory.
type Daemon struct {
	Running bool `json:"running"`
	// PID is zero until the daemon has finished starting.
	PID int `json:"pid,omitempty"`
}

func (r Registry) daemonLockPath() string { return filepath.Join(r.home, "daemon.lock") }

// LockDaemon fails if another daemon is running.
func (r Registry) LockDaemon(ctx context.Context) (*DaemonLock, error) {
	ctx, cancel := context.WithTimeout(ctx, probeAllowance)
	defer cancel()
	lock := flock.New(r.daemonLockPath())
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf(
			"a daemon is already running on %s; stop it with `openswarm stop`, "+
				"or set OPENSWARM_HOME to another directory",
			r.home)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	file, err := os.OpenFile(lock.Path(), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &DaemonLock{lock: lock, file: file}, nil
}

// MarkReady publishes this process's id.
func (l *DaemonLock) MarkReady() error {
	_, err := l.file.WriteAt([]byte(strconv.Itoa(os.Getpid())), 0)
	return err
}

// Release lets another daemon start.
func (l *DaemonLock) Release() error {
	return errors.Join(l.file.Truncate(0), l.file.Close(), l.lock.Close())
}

// Daemon reports whether a daemon is running.
func (r Registry) Daemon() Daemon {
	if !locked(r.daemonLockPath()) {
		return Daemon{}
	}
	content, _ := os.ReadFile(r.daemonLockPath()) // empty while it starts
	pid, _ := strconv.Atoi(string(content))
	return Daemon{Running: true, PID: pid}
}
