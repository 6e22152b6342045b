package pipeline

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// setup begins a run: it settles the test command and readies the worktree.
func (s *step) setup(ctx context.Context) (flow.Outcome, error) {
	s.state.Run = runState{}
	if s.Test == "" {
		var err error
		if s.state.Run.DetectedTest, err = s.run.DetectTestCommand(ctx); err != nil {
			return flow.Outcome{}, err
		}
	}

	// A new base may bring new dependencies, and files that were checked out anew have none.
	if s.Setup != "" && (s.state.SetUpFor != s.run.BaseCommit || s.run.NeedsSetup() || s.awaitsCombining()) {
		result, err := s.runSetup(ctx)
		if err != nil {
			return flow.Outcome{}, err
		}
		// What a repair is to mend, or what subtasks have made, may well be what stops the setup.
		if result.Failure != "" && s.run.Repair == nil && s.run.Parent == nil && len(s.run.Parts) == 0 {
			return flow.Outcome{Kind: flow.FailAttempt, Summary: "failed", Reason: task.Reason{
				Code: task.ReasonSetupFailed,
				Text: fmt.Sprintf("The project's setup command `%s` failed (%s). Correct it in the config.\n%s", s.Setup, result.Failure, flow.Excerpt(result.Output, maxReasonBytes)),
			}}, nil
		}
	}

	summary := "tests: " + s.testCommand()
	if why := s.whyNotTested(); why != "" {
		summary = why
	}
	switch {
	case s.run.Repair != nil:
		return s.beginRepair(summary), nil
	case s.awaitsCombining():
		return next(stageCombined, summary), nil
	case s.state.DraftedFor == s.textDigest():
		return next(s.afterDraft(), summary), nil
	}
	if s.state.Draft = nil; s.Draft.Enabled {
		return next(stageDraft, summary), nil
	}
	return next(stageWorker, summary), nil
}

func (s *step) runSetup(ctx context.Context) (flow.CommandResult, error) {
	result, err := s.run.RunCommand(ctx, flow.Command{Script: s.Setup, KeepNewFiles: true, Timeout: s.Tester.Timeout, Silence: s.Tester.Silence})
	if s.state.SetUpFor, s.state.Run.SetupOwed = s.run.BaseCommit, result.Failure != ""; s.state.Run.SetupOwed {
		s.state.SetUpFor = ""
	}
	return result, err
}
