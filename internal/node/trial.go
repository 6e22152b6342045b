package node

import (
	"io"
	"path/filepath"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/workspace"
)

// NewTrial returns what runs a project's commands in a process that need not be a node, and writes their output to log.
// Trials of one project with the same purpose take turns.
func NewTrial(
	e *engine.Engine, cfg *config.Config, hosts codehost.Hosts, project config.Project, purpose string, log io.Writer,
) repowork.Trial {
	id := purpose + "-" + filepath.Base(workspace.CacheDir(e.Home, project.Path))
	machine := newMachine(e, func() *config.Config { return cfg }, proc.NewRunner(id, e.Secrets))
	deps := &executor.Deps{Engine: e, Machine: machine, Hosts: hosts, Logger: zap.NewNop()}
	return repowork.Trial{Deps: deps, ID: id, Project: project, Log: log}
}
