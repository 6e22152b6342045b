package engine

import (
	"context"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

func (d *driver) runAgent(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	cfg := d.node.config()
	if err := cfg.CheckAdapter(call.Adapter); err != nil {
		return agent.Result{}, harness.Fail(agent.MissingProgram, "No agent can run: %v, then restart the daemon.", err)
	}
	site := harness.Site{Run: d.node.runner.Run, Env: cfg.Env, TrustAgentConfig: d.project.TrustAgentConfig,
		StateDir: filepath.Join(workspace.TaskDir(d.node.engine.home, d.task.ID), "private", call.Role, call.Adapter)}
	if err := os.MkdirAll(site.StateDir, 0o700); err != nil {
		return agent.Result{}, err
	}
	return runtimes.New(call.Adapter, cfg.Adapters, site).Run(ctx, call.Request)
}
