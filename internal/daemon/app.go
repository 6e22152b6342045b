// Package daemon wires the parts of OpenSwarm together, and runs them: as the
// daemon, or for the length of one order.
package daemon

import (
	"context"
	"errors"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

// App is an open data directory.
type App struct {
	Control *control.Service
	Engine  *engine.Engine

	location config.Location
	// config is as at start-up. After a reload, it still holds for all that needs a restart.
	config *config.Config
	// inForce is the config as it was last reloaded.
	inForce atomic.Pointer[config.Config]
	// hosts have the tokens of config.
	hosts   codehost.Hosts
	secrets *redact.Secrets
	store   *store.Store
}

// Open opens the data directory at location. The caller must close it.
func Open(ctx context.Context, location config.Location, cfg *config.Config) (*App, error) {
	return open(ctx, location, cfg, store.Options{})
}

func open(ctx context.Context, location config.Location, cfg *config.Config, opts store.Options) (*App, error) {
	location.Integrations = cfg.Integrations // a config that is read again must have the same
	opts.URL = cfg.Database.URL
	if opts.URL == "" {
		if err := node.CheckDatabaseExists(location.Home); err != nil {
			return nil, err
		}
	}
	db, err := store.Open(ctx, location.Home, opts)
	if err != nil {
		return nil, err
	}
	secrets := redact.New(cfg.Secrets()...)
	eng := engine.New(db, location.Home, secrets, executor.KindsOf(cfg)...)
	app := &App{Engine: eng, location: location, config: cfg, secrets: secrets, store: db}
	app.inForce.Store(cfg)
	app.hosts, err = integration.OpenHosts(cfg, func(spec integration.Spec) integration.Deps {
		return app.deps(spec, zap.NewNop())
	})
	if err == nil {
		err = eng.PauseIfRestored(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	app.Control = control.New(db, eng, app.hosts, location.Home, cfg)
	return app, nil
}

// Verify reads the whole database, to find damage.
func (a *App) Verify(ctx context.Context) error { return a.store.Verify(ctx) }

// Close closes the database.
func (a *App) Close() error { return a.store.Close() }

// nodeOptions returns what a node in the given role needs.
func (a *App) nodeOptions(role scheduler.Role, logger *zap.Logger, token tokenSource) (node.Options, error) {
	hosts, err := integration.OpenHosts(a.config, func(spec integration.Spec) integration.Deps {
		return a.liveDeps(spec, logger, token)
	})
	return node.Options{
		Config: a.config, Logger: logger, Role: role, Hosts: hosts, ServeChannel: a.serveChannel(logger),
	}, err
}
