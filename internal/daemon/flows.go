package daemon

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/operation"
	"github.com/openswarm/openswarm/internal/workflow"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/pipeline"
	"github.com/openswarm/openswarm/pkg/task"
)

// flowFor returns the flow that a task follows.
func flowFor(a engine.Assignment) flow.Flow {
	if a.Task.Source == task.FromOperation {
		return operation.Flow{Means: a.Operation, Classifier: a.Cast.Draft, Operator: a.Cast.Worker}
	}
	if a.Workflow != nil {
		return workflowFlow(a)
	}
	return pairPipeline(a.Project, a.Cast)
}

func workflowFlow(a engine.Assignment) flow.Flow {
	order, tester := a.Task.Order, a.Cast.Tester
	return workflow.Flow{
		Workflow: a.Workflow, RunID: order.Workflow.RunID, Desk: a.Desk, Announce: a.Announce,
		Casting: workflow.Casting{Default: a.Cast.Worker.Adapter, DefaultModel: a.Cast.Worker.Model, Choice: config.Choice{Adapter: order.Adapter, Model: order.Model}},
		Setup:   a.Project.Setup, Test: a.Project.Test, TestsOff: !tester.Enabled,
		CommandTimeout: tester.Timeout, CommandSilence: tester.Silence, AgentSilence: a.Cast.Worker.Silence,
	}
}

func pairPipeline(project config.Project, cast config.Cast) flow.Flow {
	return pipeline.Pipeline{
		Draft: role(cast.Draft), Planner: role(cast.Planner), Worker: role(cast.Worker), Reviewer: role(cast.Reviewer),
		Tester: role(cast.Tester), Documenter: role(cast.Documenter),
		MaxIterations: int(project.MaxIterations), Setup: project.Setup, Test: project.Test,
		SplitAbove: cast.SplitAbove, Prove: project.Proof != config.ProofOff, RequireProof: project.Proof == config.ProofRequired,
	}
}

func role(p config.Player) pipeline.Role {
	return pipeline.Role{
		Enabled: p.Enabled, Adapter: p.Adapter, Model: p.Model, EscalateModel: p.EscalateModel, EscalateAfter: p.EscalateAfter,
		Timeout: p.Timeout, Silence: p.Silence,
	}
}
