package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/dbcopy"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
)

// CopyDatabase copies the SQLite installation at location to PostgreSQL, whichever of the two cfg names.
func CopyDatabase(
	ctx context.Context, location config.Location, cfg *config.Config, to config.Database,
) (copied dbcopy.Copied, err error) {
	if problem := to.Problem(); problem != "" {
		return copied, &control.InvalidError{Text: "--to: " + problem}
	}
	if _, err := os.Stat(filepath.Join(location.Home, store.FileName)); err != nil {
		return copied, fmt.Errorf("there is no SQLite database to copy; check OPENSWARM_HOME: %w", err)
	}
	lock, err := presence.In(location.Home).LockDaemon(ctx)
	if err != nil {
		return copied, err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	source, err := store.Open(ctx, location.Home, store.Options{Verify: true})
	if err != nil {
		return copied, err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	target, err := store.Open(ctx, location.Home, store.Options{URL: to.URL})
	if err != nil {
		return copied, err
	}
	defer func() { err = errors.Join(err, target.Close()) }()

	secrets := redact.New(cfg.Secrets()...)
	git := workspace.NewManager(location.Home, proc.NewRunner("control", secrets), cfg.Env.ForGit())
	return dbcopy.Copy(ctx, engine.New(source, location.Home, secrets), target, git)
}
