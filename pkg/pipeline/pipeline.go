// Package pipeline is the pair pipeline, the flow that turns a task into a
// reviewed and tested change:
//
//	setup → draft → worker ⇄ guards → checks → reviewer → tester → proof → documenter → publish
//
// A large task goes from the Draft to the Planner, whose subtasks stand in for the
// first Worker. The pipeline also repairs pull requests.
//
// It judges by evidence alone: the diff comes from git, tests by their exit
// status, and a review by a validated verdict.
package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// The names of stages are stored with runs, so they never change.
const (
	stageSetup    = "setup"
	stageDraft    = "draft"
	stagePlanner  = "planner"
	stageCombined = "combined"
	stageWorker   = "worker"
	stageGuards   = "guards"
	stageChecks   = "checks"
	stageReviewer = "reviewer"
	stageTester   = "tester"
	// stageBaseline is where a stored run may be. The tester now does that work.
	stageBaseline   = "baseline"
	stageProof      = "proof"
	stageDocumenter = "documenter"
	stageDocsTester = "docs-tester"
	stagePublish    = "publish"
)

// Pipeline is the pair pipeline for one project.
type Pipeline struct {
	// The Worker runs whether or not it is Enabled.
	Draft, Planner, Worker, Reviewer, Documenter Role
	// SplitAbove is the Draft's estimate above which the Planner is asked.
	SplitAbove time.Duration

	// MaxIterations caps the failed iterations of one run.
	MaxIterations int
	// Prove runs a bug fix's tests without the rest of the fix. With RequireProof, one
	// that they do not prove waits for a person.
	Prove, RequireProof bool
}

// Role says who plays a part.
type Role struct {
	Enabled bool
	Adapter string
	// Model is empty for the runtime's default.
	Model string
	// EscalateModel, if set, replaces Model once EscalateAfter of the task's
	// iterations have failed, or the task is stuck.
	EscalateModel string
	EscalateAfter int
	// Timeout bounds each call, and Silence the time without output.
	Timeout, Silence time.Duration
}

var _ flow.Flow = Pipeline{}

// First implements [flow.Flow].
func (Pipeline) First() string { return stageSetup }

// Step implements [flow.Flow].
func (p Pipeline) Step(ctx context.Context, run flow.Run) (flow.Outcome, error) {
	s := &step{Pipeline: p, run: run}
	if err := s.state.decode(run.State); err != nil {
		return flow.Outcome{}, err
	}
	s.state.takeAnswer(run.Answer)
	s.state.takeSteering(run.Steering)
	s.state.forgetOtherRecipe(run.Tests.Recipe)

	stage, known := map[string]func(context.Context) (flow.Outcome, error){
		stageSetup: s.setup, stageDraft: s.draft, stageWorker: s.work, stageGuards: s.guard, stageReviewer: s.review,
		stageTester: s.test, stageBaseline: s.test, stageChecks: s.check, stageDocumenter: s.document,
		stageDocsTester: s.testDocs, stagePlanner: s.plan, stageCombined: s.combine,
		stageProof: s.prove, stagePublish: s.publish,
	}[run.Stage]
	if !known {
		return flow.Outcome{}, fmt.Errorf("the pair pipeline has no stage %q", run.Stage)
	}
	if s.state.Steered &&
		!slices.Contains([]string{stageSetup, stageDraft, stagePlanner, stageCombined, stageWorker}, run.Stage) {
		stage = s.backToWorker
	}
	outcome, err := stage(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	if run.Submission != nil {
		outcome = s.keepFromWorker(outcome)
	}
	outcome.Events, outcome.Passed, outcome.FailedGate = s.events, s.passed, s.failedGate
	if outcome.Kind != flow.Next && outcome.Kind != flow.Spawn {
		outcome.Checks = s.checks()
	}
	outcome.State, err = json.Marshal(s.state)
	return outcome, err
}

// step is one stage in progress.
type step struct {
	Pipeline
	run    flow.Run
	state  state
	events []task.Event
	passed []flow.Gate
	// failedGate is as in [flow.Outcome].
	failedGate string
}

func next(stage, summary string) flow.Outcome {
	return flow.Outcome{Kind: flow.Next, Stage: stage, Summary: summary}
}

func (s *step) report(kind task.EventKind, text string) {
	s.events = append(s.events, task.Event{Kind: kind, Text: text})
}

// call asks the agent that plays role in the current stage, with that stage's prompt.
func (s *step) call(ctx context.Context, role Role, req agent.Request, input promptInput) (agent.Result, error) {
	var err error
	req.Prompt, err = s.prompt(input, req.Session != "")
	if err != nil {
		return agent.Result{}, err
	}
	req.Role, req.Model, req.Iteration = s.run.Stage, s.modelOf(role), max(s.state.Iteration, 1)
	req.Timeout, req.Silence = role.Timeout, role.Silence
	return s.run.CallAgent(ctx, flow.AgentCall{
		Adapter: role.Adapter, WithServices: s.run.Stage == stageWorker, Request: req,
		WithLessons: s.run.Stage == stageWorker || s.run.Stage == stageReviewer, Files: s.filesAtHand(),
	})
}

// filesAtHand returns the files that the Draft has named, and those of the pull request under repair.
func (s *step) filesAtHand() (files []string) {
	if s.state.Draft != nil {
		files = append(files, s.state.Draft.RelevantFiles...)
	}
	if s.run.Repair != nil {
		files = append(files, s.run.Repair.Files...)
	}
	return files
}
