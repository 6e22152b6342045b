package daemon

import (
	"context"
	"io"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control/project"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/node"
)

// Recipe returns the recipe of the project at path.
func (a *App) Recipe(ctx context.Context, path string) (project.Recipe, error) {
	return project.For(a.Control).Recipe(ctx, path, a.hosts.Token(path))
}

// TryRecipe runs a project's recipe on its base, and writes the output to log.
func (a *App) TryRecipe(ctx context.Context, project config.Project, log io.Writer) (gate.Preflight, error) {
	return node.NewTrial(a.Engine, a.config, a.hosts, project, "trial", log).TryRecipe(ctx)
}
