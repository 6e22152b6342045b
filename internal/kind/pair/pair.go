// Package pair is the kind of task that makes new work with the pair pipeline. It is the default, so it goes last in
// the list. A large task is split into subtasks, each of which is of this kind too.
package pair

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/pipeline"
)

// Kind returns the kind's entry in the list of integrations.
func Kind() executor.Kind {
	return executor.Kind{
		Kind:   engine.Kind{Name: "pair", Handles: func(*store.Task) bool { return true }},
		NewRun: func() executor.Run { return repowork.NewRun(Describe) },
	}
}

// Describe returns the kind's part in a stage.
func Describe(_ context.Context, stage *repowork.Stage) (repowork.Work, error) {
	work := repowork.Work{Flow: func() flow.Flow { return Pipeline(stage.Project, stage.Roles) }}
	if stage.Task.Parent != "" {
		sub := subtask{stage}
		work.Base.Inherited = true
		work.Ready, work.Describe, work.Publish = sub.ready, sub.describe, sub.publish
		return work, nil
	}
	whole := parent{stage}
	work.Describe, work.Publish, work.MakesBranch = whole.describe, publisher.NewWork(stage), true
	work.Stages = map[string]func(context.Context) (executor.Conclusion, error){engine.StageCombine: whole.combine}
	if stage.Task.Split.Pending() {
		work.Stages[engine.StagePrepare] = whole.awaitAgain
	}
	return work, nil
}

// Pipeline returns the pair pipeline with a project's settings and agents.
func Pipeline(project config.Project, roles config.ResolvedRoles) pipeline.Pipeline {
	return pipeline.Pipeline{
		Draft: role(roles.Draft), Planner: role(roles.Planner), Worker: role(roles.Worker),
		Reviewer: role(roles.Reviewer), Documenter: role(roles.Documenter),
		MaxIterations: int(project.MaxIterations), SplitAbove: roles.SplitAbove,
		Prove: project.Proof != config.ProofOff, RequireProof: project.Proof == config.ProofRequired,
	}
}

func role(settings config.ResolvedRole) pipeline.Role {
	return pipeline.Role{
		Enabled: settings.Enabled, Adapter: settings.Adapter, Model: settings.Model,
		EscalateModel: settings.EscalateModel, EscalateAfter: settings.EscalateAfter,
		Timeout: settings.Timeout, Silence: settings.Silence,
	}
}
