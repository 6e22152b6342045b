// Package workflow is the flow that follows a user's own definition:
//
//	begin → its steps, some of them once for each story → gates → publish
//
// A step's output decides only where the run goes next. What is published is
// judged as in the pair pipeline: by git, the guards, the project's checks and tests, and the proof of a bug fix.
package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/stepenv"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// The names of stages are stored with runs, so they never change. Any other stage is a step.
const (
	stageBegin   = "begin"
	stageGates   = "gates"
	stagePublish = "publish"
)

// Flow is a workflow for one task.
type Flow struct {
	*definition.Workflow
	RunID string
	Env   *stepenv.Env
	// Announce takes the run's events, which count once the stage's outcome is stored.
	Announce func(definition.Event)

	RuntimeChooser
	// CommandTimeout bounds a step's command. CommandSilence and AgentSilence bound the time without output.
	CommandTimeout, CommandSilence, AgentSilence time.Duration
	// Prove runs a bug fix's tests without the rest of the fix. With RequireProof, one
	// that they do not prove waits for a person.
	Prove, RequireProof bool
}

var _ flow.Flow = Flow{}

// First implements [flow.Flow].
func (Flow) First() string { return stageBegin }

// Step implements [flow.Flow].
func (f Flow) Step(ctx context.Context, run flow.Run) (flow.Outcome, error) {
	s := &stage{Flow: f, run: run}
	if err := s.state.decode(run.State); err != nil {
		return flow.Outcome{}, err
	}
	s.hear()
	outcome, err := s.do(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	outcome.Events, outcome.Passed = s.events, s.passed
	if outcome.Kind != flow.Next && len(s.state.Commits) > 0 {
		outcome.Checks = s.checks()
	} else if outcome.Kind != flow.Next {
		outcome.Checks = []task.Check{}
	}
	outcome.State, err = json.Marshal(s.state)
	return outcome, err
}

// stage is a stage in progress.
type stage struct {
	Flow
	run    flow.Run
	state  state
	events []task.Event
	passed []flow.Gate
}

func (s *stage) do(ctx context.Context) (flow.Outcome, error) {
	s.state.Stopped = false
	if s.state.Recipe != s.run.Tests.Recipe {
		s.state.forgetRecipe(s.run.Tests.Recipe)
	}
	switch {
	case s.run.Stage == stageBegin:
		return s.begin(ctx)
	case s.run.Stage == stageGates, s.run.Stage == stagePublish:
		return s.finish(ctx)
	case s.awaitsApproval():
		return s.approve(ctx)
	}
	return s.attempt(ctx)
}

// begin starts a run, which goes on from where any earlier one stopped.
func (s *stage) begin(ctx context.Context) (flow.Outcome, error) {
	for _, step := range s.Steps[len(s.state.Steps):] {
		entry := standing{ID: step.ID, Agent: step.Agent, IsLoop: step.Loop}
		if loop := s.LoopOf(step); loop >= 0 {
			entry.Verifies = s.Steps[loop].ID
		}
		s.state.Steps = append(s.state.Steps, entry)
	}
	s.state.forgive()
	s.state.Asked = false
	s.state.askAgainAboutProof()
	// The engine has merged the work onto a new base, and the commits were on the old one.
	if s.state.BaseTree != s.run.BaseTree {
		s.state.BaseTree, s.state.Commits, s.state.Proof = s.run.BaseTree, nil, nil
		if _, err := s.commit(ctx, stageBegin, s.run.Text.Title); err != nil {
			return flow.Outcome{}, err
		}
	}
	if err := s.run.SetUp(ctx); err != nil {
		return flow.Outcome{}, err
	}
	return s.next(fmt.Sprintf("%s; %s", s.ID, s.describeTests())), nil
}

// hear adds what people have said to the guidance. It leaves the answer to a request for approval to [stage.approve].
func (s *stage) hear() {
	said := slices.Clone(s.run.Steering)
	s.state.Steered = s.state.Steered || len(said) > 0
	switch answer := s.run.Answer; {
	case answer == "" || (s.state.Asked && s.run.Stage != stageBegin):
	case s.state.Question != "":
		said = append(said, "Asked: "+s.state.Question+"\nAnswered: "+answer)
	default:
		said, s.state.Steered = append(said, answer), s.state.Steered || s.state.At == len(s.Steps)
	}
	s.state.Guidance, s.state.Question = append(s.state.Guidance, said...), ""
}

// commit stores the files, and reports whether they have changed.
func (s *stage) commit(ctx context.Context, of, subject string) (bool, error) {
	tree, err := s.run.Snapshot(ctx)
	return err == nil && s.state.add(commit{Commit: flow.Commit{Tree: tree, Subject: firstLine(subject)}, Of: of}), err
}

func (s *stage) report(kind task.EventKind, text string) {
	s.events = append(s.events, task.Event{Kind: kind, Text: text})
}

// announce emits an event about the current step and, in a loop, about its story.
func (s *stage) announce(name, detail string) {
	step := s.current()
	event := definition.Event{Name: name, StepID: step.ID, AgentID: step.Agent, Detail: flow.Clip(detail, maxReasonBytes)}
	if story := s.story(); story != nil {
		event.StoryID, event.StoryTitle = story.ID, story.Title
	}
	s.Announce(event)
}
