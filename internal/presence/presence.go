// Package presence lets the processes that share a data directory tell which of
// them are alive, and wake one another. Both rest on things that the kernel
// releases when a process dies: a file lock and a named pipe.
package presence

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	lockSuffix = ".lock"
	bellSuffix = ".bell"
)

// Registry is the list of nodes in one data directory.
type Registry struct {
	home string
}

// In returns the registry of the data directory home.
func In(home string) Registry { return Registry{home: home} }

func (r Registry) dir() string                   { return filepath.Join(r.home, "nodes") }
func (r Registry) path(id, suffix string) string { return filepath.Join(r.dir(), id+suffix) }

// Member is this process's entry in a registry.
type Member struct {
	// ID is never used again.
	ID string

	registry Registry
	lock     *flock.Flock
	bell     *os.File
	deaf     chan struct{}
}

// Join registers a new node. rung is called, from one goroutine, whenever
// another process calls [Registry.Ring].
func (r Registry) Join(rung func()) (*Member, error) {
	if err := os.MkdirAll(r.dir(), 0o700); err != nil {
		return nil, err
	}
	id := "node_" + strings.ToLower(rand.Text()[:16])
	// The file gets its name only once it is locked, or it would look like a dead node's.
	lock := flock.New(r.path(id, ".new"))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("register as a node: %w", err)
	}
	if err := os.Rename(lock.Path(), r.path(id, lockSuffix)); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	if err := syscall.Mkfifo(r.path(id, bellSuffix), 0o600); err != nil {
		return nil, errors.Join(fmt.Errorf("create a named pipe in %s: %w", r.dir(), err), lock.Close())
	}
	// Being a writer too keeps reads from ending whenever a ringer closes the pipe.
	bell, err := os.OpenFile(r.path(id, bellSuffix), os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}

	m := &Member{ID: id, registry: r, lock: lock, bell: bell, deaf: make(chan struct{})}
	go m.listen(rung)
	return m, nil
}

func (m *Member) listen(rung func()) {
	defer close(m.deaf)
	rings := make([]byte, 256)
	for {
		if _, err := m.bell.Read(rings); err != nil {
			return
		}
		rung()
	}
}

// Leave removes the node from the registry.
func (m *Member) Leave() error {
	_, _ = m.bell.Write([]byte{0}) // on macOS, closing a named pipe does not end a read
	err := m.bell.Close()
	<-m.deaf
	return errors.Join(err, m.registry.Forget(m.ID), m.lock.Close())
}

// Alive reports whether the node is running. In doubt it is, so that a live
// node's runs are never taken over.
func (r Registry) Alive(id string) bool { return locked(r.path(id, lockSuffix)) }

// Nodes returns the ids of the registered nodes.
func (r Registry) Nodes() (live, dead []string) {
	for _, id := range r.ids(lockSuffix) {
		if r.Alive(id) {
			live = append(live, id)
		} else {
			dead = append(dead, id)
		}
	}
	return live, dead
}

// Forget removes a node's files.
func (r Registry) Forget(id string) error {
	if err := os.RemoveAll(r.path(id, bellSuffix)); err != nil {
		return err
	}
	return os.RemoveAll(r.path(id, lockSuffix))
}

// Ring wakes every node but the one called except. It never blocks, and it can
// fail unnoticed: nodes also look at the database from time to time.
func (r Registry) Ring(except string) {
	for _, id := range r.ids(bellSuffix) {
		if id == except {
			continue
		}
		if fd, err := syscall.Open(r.path(id, bellSuffix),
			syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
			_, _ = syscall.Write(fd, []byte{0})
			_ = syscall.Close(fd)
		}
	}
}

func (r Registry) ids(suffix string) []string {
	entries, _ := os.ReadDir(r.dir()) // without the folder there are no nodes
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), suffix); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func locked(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, os.ErrNotExist)
}
