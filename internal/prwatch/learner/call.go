package learner

import (
	"cmp"
	"context"
	"os"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/agentexec"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/lesson/distill"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/pkg/flow"
)

// ask has the Draft's runtime propose lessons. The agent gets an empty folder that it cannot write, and no MCP server.
func (l Learner) ask(ctx context.Context, opener *store.Task, evidence lesson.Evidence) ([]lesson.Lesson, error) {
	known, err := lessonstore.OfProject(ctx, l.Engine.Store.Queries, opener.Path)
	if err != nil {
		return nil, err
	}
	request, err := distill.Request(evidence, known)
	if err != nil {
		return nil, err
	}
	cfg := l.Machine.Config()
	project := cfg.ProjectAt(opener.Path)
	role := cfg.ResolveRoles(project, config.Choice{Adapter: opener.Options.Adapter}).Draft
	role.MCPServers = nil
	role.Fallback.Model = cmp.Or(role.Fallback.Model, cfg.Runtime(role.Fallback.Adapter).CheapModel)
	request.Model = cmp.Or(role.Model, cfg.Runtime(role.Adapter).CheapModel)
	request.Timeout, request.Silence = role.Timeout, role.Silence

	env := l.Machine.Env(opener)
	env.Folder = &execenv.Folder{Dir: env.Private("roles", distill.Role, "empty"), CacheOwner: distill.Role}
	defer func() {
		if err := safefs.RemoveAll(env.Private("roles", distill.Role)); err != nil {
			l.Logger.Warn("the folders of a call for lessons stay until its task is pruned", zap.Error(err))
		}
	}()
	if err := os.MkdirAll(env.Dir(), 0o700); err != nil {
		return nil, err
	}
	taskLog, err := l.Engine.Logs.BeginStage(opener.ID, distill.Role)
	if err != nil {
		return nil, err
	}
	defer taskLog.Close()
	log := tasklog.To(taskLog) // which keeps no record, since that would replace the one of the task's last stage
	defer log.Close()

	caller := agentexec.Caller{Engine: l.Engine, Logger: l.Logger, Log: log, Project: project, Stopping: ctx.Done()}
	reply, err := caller.Call(ctx, agentexec.Call{
		AgentCall: flow.AgentCall{Adapter: role.Adapter, Request: request}, Env: env, Settings: role,
	})
	if err != nil {
		log.Printf("The call has failed: %v\n", err)
		return nil, err
	}
	return distill.Read(l.Engine.Secrets, reply.Result, evidence, known)
}
