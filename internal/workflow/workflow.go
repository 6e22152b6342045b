// Package workflow is the flow that follows a user's own definition:
//
//	begin → its steps, some of them once for each story → gates → publish
//
// A step's output decides only where the run goes next. What is published is
// judged as in the pair pipeline: by git, the project's tests and the guards.
package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/desk"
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
	Desk  *desk.Desk
	// Announce takes the run's events, which count once the stage's outcome is stored.
	Announce func(definition.Event)

	Casting
	// Setup and Test are the project's shell commands. Without Test, one is detected from the base commit.
	Setup, Test string
	TestsOff    bool
	// CommandTimeout bounds those and a step's, and the silences the time without output.
	CommandTimeout, CommandSilence, AgentSilence time.Duration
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

// stage is one in progress.
type stage struct {
	Flow
	run    flow.Run
	state  state
	events []task.Event
	passed []flow.Gate
}

func (s *stage) do(ctx context.Context) (flow.Outcome, error) {
	if s.state.Stopped = false; s.run.Stage == stageBegin {
		if err := s.begin(ctx); err != nil {
			return flow.Outcome{}, err
		}
	}
	if failure, err := s.setUp(ctx); err != nil || failure.Code != "" {
		return flow.Outcome{Kind: flow.FailAttempt, Summary: "setup failed", Reason: failure}, err
	}
	switch s.run.Stage {
	case stageBegin:
		return s.next(fmt.Sprintf("%s; %s", s.ID, s.describeTests())), nil
	case stageGates, stagePublish:
		return s.finish(ctx)
	}
	if s.awaitsApproval() {
		return s.approve(ctx)
	}
	return s.attempt(ctx)
}

// begin starts a run, which goes on from where any earlier one stopped.
func (s *stage) begin(ctx context.Context) (err error) {
	for _, step := range s.Steps[len(s.state.Steps):] {
		entry := standing{ID: step.ID, Agent: step.Agent, IsLoop: step.Loop}
		if loop := s.LoopOf(step); loop >= 0 {
			entry.Verifies = s.Steps[loop].ID
		}
		s.state.Steps = append(s.state.Steps, entry)
	}
	s.state.forgive()
	s.state.Asked = false
	if s.state.DetectedTest = ""; s.Test == "" {
		if s.state.DetectedTest, err = s.run.DetectTestCommand(ctx); err != nil {
			return err
		}
	}
	// The engine has merged the work onto a new base, and the commits were on the old one.
	if s.state.BaseTree != s.run.BaseTree {
		s.state.BaseTree, s.state.Commits = s.run.BaseTree, nil
		_, err = s.commit(ctx, stageBegin, s.run.Text.Title)
	}
	return err
}

// setUp runs the project's setup where a new base, or files that were checked out anew, need it.
func (s *stage) setUp(ctx context.Context) (failure task.Reason, err error) {
	if s.Setup == "" || (s.state.SetUpFor == s.run.BaseCommit && !s.run.NeedsSetup()) {
		return failure, nil
	}
	result, err := s.run.RunCommand(ctx, flow.Command{Script: s.Setup, KeepNewFiles: true, Timeout: s.CommandTimeout, Silence: s.CommandSilence})
	if s.state.SetUpFor = s.run.BaseCommit; result.Failure != "" {
		s.state.SetUpFor = ""
		failure = task.Reason{Code: task.ReasonSetupFailed, Text: fmt.Sprintf(
			"The project's setup command `%s` failed (%s). Correct it in the config.\n%s", s.Setup, result.Failure, flow.Excerpt(result.Output, maxReasonBytes))}
	}
	return failure, err
}

// hear takes in what people have said. The answer to a request for approval is not for here.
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

// announce tells of the current step, and in a loop of its story.
func (s *stage) announce(name, detail string) {
	step := s.current()
	event := definition.Event{Name: name, StepID: step.ID, AgentID: step.Agent, Detail: flow.Clip(detail, maxReasonBytes)}
	if story := s.story(); story != nil {
		event.StoryID, event.StoryTitle = story.ID, story.Title
	}
	s.Announce(event)
}
