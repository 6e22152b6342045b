package agentexec

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/budget"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Caller makes the agent calls of one stage of a task.
type Caller struct {
	Engine  *engine.Engine
	Logger  *zap.Logger
	Log     *tasklog.Writer
	Project config.Project
	// Stopping is closed when the node stops. Until then, a call's usage waits for a database that is away.
	Stopping <-chan struct{}
}

// Call is one call of a task's agent.
type Call struct {
	flow.AgentCall
	// Env is where the agent works.
	Env execenv.Env
	// Settings give the call its fallback and its MCP servers.
	Settings config.ResolvedRole
	// Services run for the length of a call that asks for them.
	Services []recipe.Service
	// Web opens the public web to the agent, where the network is closed.
	Web bool
	// Equip, if set, adds to the agent's launch and to what it needs of the sandbox.
	Equip func(*Launch, *execenv.Needs)
}

// Reply is the result of a [Call].
type Reply struct {
	agent.Result
	// Judge names the runtime and the model that have replied, for a gate's record. It is empty if none was reached.
	Judge string
}

// Call calls an agent. While the role's runtime is paused, the role's fallback stands in.
// The error is a [*flow.StageError] unless the failure is the work's own.
func (c Caller) Call(ctx context.Context, call Call) (Reply, error) {
	call.TaskID, call.Dir, call.Log = call.Env.Task.ID, call.Env.Dir(), c.Log
	call.Prompt = c.Engine.Secrets.Hide(call.Prompt)
	reply, err := c.callInSession(ctx, call)
	ownPause, fallback := asPause(err), call.Settings.Fallback
	if ownPause == nil || fallback.Adapter == "" || fallback.Adapter == call.Adapter {
		return reply, err
	}
	c.Log.Printf("%s is paused, so %s stands in. %s\n",
		call.Adapter, fallback.Adapter, c.Engine.Secrets.Clean(ownPause.Reason.Text))
	call.Adapter, call.Model = fallback.Adapter, fallback.Model
	reply, err = c.callInSession(ctx, call)
	if pause := asPause(err); pause != nil && ownPause.Reason.Until.Before(pause.Reason.Until) {
		return reply, ownPause // the task waits only for the earlier of the two
	}
	return reply, err
}

// callInSession marks each session with its adapter, so that the session is never handed to another runtime.
func (c Caller) callInSession(ctx context.Context, call Call) (Reply, error) {
	mark := call.Adapter + ":"
	if call.Session != "" && !strings.HasPrefix(call.Session, mark) {
		// The session may belong to the fallback, which continues it for as long as the pause lasts.
		if err := checkPause(ctx, c.Engine.Store.Queries, call.Env.Task, call.Adapter, c.Engine.Now()); err != nil {
			return Reply{}, err
		}
		return Reply{}, &agent.Failure{Kind: agent.LostSession, Message: "the conversation was another runtime's"}
	}
	call.Session = strings.TrimPrefix(call.Session, mark)
	reply, err := c.callMetered(ctx, call)
	if reply.Session != "" {
		reply.Session = mark + reply.Session
	}
	return reply, err
}

func (c Caller) callMetered(ctx context.Context, call Call) (Reply, error) {
	cfg, t := call.Env.Config(), call.Env.Task
	account := &taskAccount{
		budget: budget.Task{Task: t, Project: c.Project, Config: cfg},
		record: store.AgentCall{TaskID: t.ID, Role: call.Role, Adapter: call.Adapter, Model: call.Model},
	}
	m := meter{
		engine: c.Engine, cfg: cfg, logger: c.Logger.With(zap.String("task", t.ID)),
		adapter: call.Adapter, account: account, giveUp: c.Stopping,
	}
	var judge string
	result, err := m.call(ctx, call.Request, func(ctx context.Context, request agent.Request) (agent.Result, error) {
		call.Request = request
		result, err := c.run(ctx, call)
		judge = strings.TrimSpace(call.Adapter + " " + cmp.Or(result.Model, call.Model))
		return result, err
	})
	return Reply{Result: result, Judge: judge}, err
}

// run launches the agent, and deals with what the sandbox and the machine's limits have done to it.
func (c Caller) run(ctx context.Context, call Call) (agent.Result, error) {
	launch, request, err := c.prepare(ctx, call)
	if err != nil {
		return agent.Result{}, err
	}
	c.Log.Keep(ctx, tasklog.Prompt, request.Prompt)
	result, err := launch.Run(ctx, request)
	if exposed, ok := errors.AsType[*harness.ExposedKeyError](err); ok {
		reason := task.Reasonf(task.ReasonCredentials, "%v. Put another key in that file, or copy one without it.", exposed)
		return result, &flow.StageError{Recovery: flow.AskPersonAndEndRun, Reason: reason}
	}
	if notReady, ok := errors.AsType[*proc.NotReadyError](err); ok { // the agent may be the one to mend the service
		c.Log.Printf("Going on without the project's services: %v.\n", notReady)
		call.WithServices = false
		call.Prompt += "\n\n# The project's services are not running\n\nThey must be for the tests.\n\n" +
			flow.Quote("what went wrong", notReady.Summary+"\n"+notReady.Output)
		return c.run(ctx, call)
	}
	if imagesWereRefused(call, result, err) {
		c.Log.Printf("Going on without showing the images, since they were refused: %s\n",
			c.Engine.Secrets.Clean(err.Error()))
		call.Images, call.Prompt = nil, call.Prompt+imagesRefusedNote
		return c.run(ctx, call)
	}
	if exceeded, ok := errors.AsType[*limit.ExceededError](err); ok && ctx.Err() == nil {
		return result, failOverLimit(ctx, call.Env, exceeded)
	}
	if _, failed := errors.AsType[*agent.Failure](err); !failed {
		if hint := launch.Launcher.Explain(result.Text); hint != "" {
			c.Log.Printf("%s\n", hint)
		}
	}
	return result, err
}

// imagesRefusedNote keeps an agent from making its provider refuse the images once more.
const imagesRefusedNote = "\n\n# The images cannot be shown\n\nYour model has refused the attached images, so do not " +
	"open them. If the work depends on one, say so in your reply.\n"

// imagesWereRefused reports whether a call has failed over its images, before its model had written anything.
func imagesWereRefused(call Call, result agent.Result, err error) bool {
	failure, failed := errors.AsType[*agent.Failure](err)
	return failed && len(call.Images) > 0 && result.Usage.OutputTokens == 0 && agent.BlamesImages(failure.Message)
}
