// Package control is all that a person can ask of OpenSwarm. The command line, the chat bot and the dashboard
// are thin faces over it. It works through the database, so it needs no running daemon.
//
// This package has tasks, autonomous mode and pull requests. Each package below it adds one topic, as in
// squads.For(service).Dispatch.
//
// The text of its errors is meant for the person. Any text that it returns may
// quote issues, agents and logs, so a face must escape it.
package control

import (
	"fmt"
	"sync/atomic"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// A listing that comes in pages has DefaultPageSize entries on each, unless the caller asks for up to MaxPageSize.
const (
	DefaultPageSize = 50
	MaxPageSize     = 500
)

// Service acts on one data directory.
type Service struct {
	store   *store.Store
	engine  *engine.Engine
	hosts   codehost.Hosts
	home    string
	current *atomic.Pointer[config.Config]
}

// New returns the service for the data directory home.
func New(db *store.Store, eng *engine.Engine, hosts codehost.Hosts, home string, cfg *config.Config) *Service {
	s := &Service{
		store: db, engine: eng, hosts: hosts, home: home,
		current: new(atomic.Pointer[config.Config]),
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

// Store, Engine, Hosts and Home are for the packages below this one, which each add the requests of one topic.
// A face has no need of them.

// Store returns the database.
func (s *Service) Store() *store.Store { return s.store }

// Engine returns the engine.
func (s *Service) Engine() *engine.Engine { return s.engine }

// Hosts returns the code hosts.
func (s *Service) Hosts() codehost.Hosts { return s.hosts }

// Home returns the data directory.
func (s *Service) Home() string { return s.home }

// Config returns the config that is in force.
func (s *Service) Config() *config.Config { return s.current.Load() }

// InvalidError is a request that could never be right, whatever the state of things.
type InvalidError struct {
	Text string
}

func (e *InvalidError) Error() string { return e.Text }

// Refuse returns the error for a request that does not fit the present state of things.
func Refuse(format string, args ...any) error {
	return &engine.RefusalError{Text: fmt.Sprintf(format, args...)}
}

// PublicTask passes on the results of an engine call, keeping only the part of the task that people see.
func PublicTask(t store.Task, err error) (task.Task, error) { return t.Task, err }

// Invalid returns an [*InvalidError].
func Invalid(format string, args ...any) error {
	return &InvalidError{Text: fmt.Sprintf(format, args...)}
}
