package project

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/internal/workspace"
)

// Code answers questions about what a checkout has committed. It needs no database.
type Code struct {
	registry *registry.Registry
	runner   *proc.Runner
	head     registry.Revision
}

// CodeAt returns the code at the HEAD of the repository around dir.
func CodeAt(ctx context.Context, home string, cfg *config.Config, dir string) (*Code, error) {
	path, err := config.RepositoryAround(dir)
	if err != nil {
		return nil, err
	}
	runner := proc.NewRunner("control", redact.New(cfg.Secrets()...))
	head, err := workspace.NewManager(home, runner, cfg.Env.ForGit()).Git.Committed(ctx, path)
	if refused, ok := errors.AsType[*git.RefusedError](err); ok {
		return nil, &control.InvalidError{Text: refused.Reason}
	} else if err != nil {
		return nil, err
	}
	return &Code{
		registry: registry.New(filepath.Join(home, "registry"), runner),
		runner:   runner,
		head:     registry.Revision{Project: path, GitDir: head.GitDir, Tree: head.Tree, Commit: head.Commit},
	}, nil
}

// Impact finds the files that a task's text concerns.
func (c *Code) Impact(ctx context.Context, text string) (registry.Impact, error) {
	if err := control.CheckText(control.ParseText(text)); err != nil {
		return registry.Impact{}, err
	}
	return c.registry.Impact(ctx, c.head, text)
}

// Totals sums the code up.
func (c *Code) Totals(ctx context.Context) (registry.Totals, error) {
	return c.registry.Totals(ctx, c.head)
}

// Search finds symbols.
func (c *Code) Search(ctx context.Context, query registry.Query) ([]registry.Symbol, error) {
	return c.registry.Search(ctx, c.head, query)
}
