// Package daemon wires the parts of OpenSwarm together, and runs them: as the
// daemon, or for the length of one order.
package daemon

import (
	"context"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

// App is an open data directory.
type App struct {
	Control *control.Service
	Engine  *engine.Engine

	location config.Location
	// config is as at start-up. After a reload, it still holds for all that needs a restart.
	config  *config.Config
	secrets *redact.Secrets
	store   *store.Store
}

// Open opens the data directory at location. The caller must close it.
func Open(ctx context.Context, location config.Location, cfg *config.Config) (*App, error) {
	return open(ctx, location, cfg, store.Options{})
}

func open(ctx context.Context, location config.Location, cfg *config.Config, opts store.Options) (*App, error) {
	opts.URL = cfg.Database.URL
	db, err := store.Open(ctx, location.Home, opts)
	if err != nil {
		return nil, err
	}
	secrets := redact.New(cfg.Secrets()...)
	eng := engine.New(db, location.Home, secrets)
	return &App{
		Control: control.New(db, eng, location.Home, cfg), Engine: eng,
		location: location, config: cfg, secrets: secrets, store: db,
	}, nil
}

// Verify reads the whole database, to find damage.
func (a *App) Verify(ctx context.Context) error { return a.store.Verify(ctx) }

// Close closes the database.
func (a *App) Close() error { return a.store.Close() }

// nodeOptions returns what every node needs. token picks the GitHub token from a config.
func (a *App) nodeOptions(logger *zap.Logger, token func(*config.Config) string) (engine.NodeOptions, error) {
	// The config is read again for each use, so that a token which expires during
	// a run can be replaced without a restart.
	client, err := github.NewClient(a.config.GitHub.APIURL, func() string {
		cfg, err := a.location.Load()
		if err != nil || cfg.GitHub.APIURL != a.config.GitHub.APIURL || token(cfg) == "" {
			cfg = a.config
		}
		a.secrets.Add(token(cfg))
		return token(cfg)
	})
	return engine.NodeOptions{Config: a.config, Logger: logger, Flow: flowFor, GitHub: client, ServeChannel: a.serveChannel(logger)}, err
}
