package node

import (
	"context"
	"io"
	"path/filepath"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/workspace"
)

// TryRecipe runs a project's recipe on its base, as a first task would, and writes the output to log.
// It calls no agent and makes no task, so the process need not be a node.
func TryRecipe(
	ctx context.Context, e *engine.Engine, cfg *config.Config, hosts codehost.Hosts, project config.Project, log io.Writer,
) (gate.Preflight, error) {
	id := "trial-" + filepath.Base(workspace.CacheDir(e.Home, project.Path)) // the same for each trial of a project
	machine := newMachine(e, func() *config.Config { return cfg }, proc.NewRunner(id, e.Secrets))
	deps := &executor.Deps{Engine: e, Machine: machine, Hosts: hosts, Logger: zap.NewNop()}
	return repowork.TryRecipe(ctx, deps, id, project, log)
}
