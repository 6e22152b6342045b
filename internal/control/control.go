// Package control is all that a person can ask or order. The command line, the
// Discord bot and the dashboard are thin faces over it. It works through the
// database, so it needs no running daemon.
//
// The text of its errors is meant for the person. Any text that it returns may
// quote issues, agents and logs, so a face must escape it.
package control

import (
	"fmt"
	"sync/atomic"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Service acts on one data directory.
type Service struct {
	store   *store.Store
	engine  *engine.Engine
	home    string
	current *atomic.Pointer[config.Config]
	roster  engine.Roster
	past    *pastDays
}

// New returns the service for the data directory home.
func New(db *store.Store, eng *engine.Engine, home string, cfg *config.Config) *Service {
	s := &Service{
		store: db, engine: eng, home: home, roster: eng.Roster(),
		current: new(atomic.Pointer[config.Config]), past: &pastDays{sums: map[int64][]store.CallSum{}},
	}
	s.Reload(cfg)
	return s
}

// ReadingFrom returns the same service, but for reading through db.
func (s *Service) ReadingFrom(db *store.Store) *Service {
	other := *s
	other.store = db
	return &other
}

// Reload replaces the service's config.
func (s *Service) Reload(cfg *config.Config) { s.current.Store(cfg) }

func (s *Service) config() *config.Config { return s.current.Load() }

// InvalidError is a request that could never be right, whatever the state of things.
type InvalidError struct {
	Text string
}

func (e *InvalidError) Error() string { return e.Text }

func refuse(format string, args ...any) error {
	return &engine.RefusalError{Text: fmt.Sprintf(format, args...)}
}

func public(t store.Task, err error) (task.Task, error) { return t.Task, err }
