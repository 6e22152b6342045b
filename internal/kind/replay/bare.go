package replay

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const stageSetup, stageWorker = "setup", "worker"

func describeBare(_ context.Context, stage *repowork.Stage) (repowork.Work, error) {
	return repowork.Work{Flow: func() flow.Flow { return bare{stage.Roles.Worker} }}, nil
}

// bare is the flow of an agent that is used without OpenSwarm. It gets the task's text in a checkout that is set up, and
// whatever it has changed is handed in.
type bare struct {
	worker config.ResolvedRole
}

func (bare) First() string { return stageSetup }

func (b bare) Step(ctx context.Context, run flow.Run) (flow.Outcome, error) {
	if run.Stage == stageSetup {
		return flow.Outcome{Kind: flow.Next, Stage: stageWorker, Summary: "done"}, run.SetUp(ctx)
	}
	_, err := run.CallAgent(ctx, flow.AgentCall{
		Adapter: b.worker.Adapter, WithServices: true, Verbatim: true,
		Request: agent.Request{
			Role: stageWorker, Iteration: 1, Model: b.worker.Model, Timeout: b.worker.Timeout, Silence: b.worker.Silence,
			Prompt: strings.TrimSpace(run.Text.Title + "\n\n" + run.Text.Body),
		},
	})
	if message, failed := flow.FailedAs(err, agent.FailedWork); failed {
		return fails(task.ReasonAgentFailed, "The agent failed: "+message), nil
	}
	if err != nil {
		return flow.Outcome{}, err
	}
	tree, err := run.Snapshot(ctx)
	if tree == run.BaseTree {
		return fails(task.ReasonNoChanges, "The agent changed nothing."), err
	}
	return flow.Outcome{Kind: flow.Done}, err
}

func fails(code task.ReasonCode, text string) flow.Outcome {
	return flow.Outcome{Kind: flow.FailTask, Summary: "gave up", Reason: task.Reason{Code: code, Text: text}}
}
