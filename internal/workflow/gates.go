package workflow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// ranInAClone explains a failure that the editor may not see in its own folder.
const ranInAClone = "That was in a fresh clone, which has no ignored file, empty folder or edited dependency of yours."

// judgesFinishedWork reports whether the current step is the agent whose verdict the work needs, with no story to come.
func (s *stage) judgesFinishedWork() bool {
	current := s.story()
	isToCome := func(other story) bool { return !other.Done && (current == nil || other.ID != current.ID) }
	return s.place() == s.Gate() && s.current().Run == "" && !slices.ContainsFunc(s.state.Stories, isToCome)
}

// screen puts the work through the guards and the checks ahead of that agent, so that no model is paid to find what
// a command can. Unless the work passes, the stage ends with the outcome.
func (s *stage) screen(ctx context.Context) (outcome flow.Outcome, stopped bool, err error) {
	editor := s.editor()
	canGoBack := editor >= 0 && editor <= s.state.At && editor != s.place()
	if !canGoBack || s.state.tree() == s.state.BaseTree {
		return outcome, false, nil
	}
	findings, err := s.run.Guard(ctx, s.state.tree())
	if err != nil {
		return outcome, false, err
	}
	if len(findings.Refused) > 0 {
		return s.failGuards(findings), true, nil
	}
	return s.runChecks(ctx)
}

func (s *stage) failGuards(findings flow.Findings) flow.Outcome {
	return s.failGate("the guards refused it", "Take out what cannot be published",
		listFindings("The change holds what cannot be published:", findings.Refused))
}

func (s *stage) returnToEditor(repair, feedback string) {
	if story := s.story(); story != nil {
		story.Feedback = feedback
	}
	to := s.editor()
	if !s.Steps[to].Loop && s.LoopOf(s.Steps[to]) < 0 {
		repair = ""
	}
	s.sendBack(to, repair, feedback)
}

func listFindings(heading string, findings []flow.Finding) string {
	lines := []string{heading}
	for _, finding := range findings {
		lines = append(lines, "- "+finding.String())
	}
	return flow.Clip(strings.Join(lines, "\n"), maxDetailBytes)
}

// runChecks puts the work through the checks, once for each tree. Unless it passes, the stage ends with the outcome.
func (s *stage) runChecks(ctx context.Context) (outcome flow.Outcome, stopped bool, err error) {
	tree := s.state.tree()
	if s.run.Tests.Checks == "" || s.state.Checked == tree {
		return outcome, false, nil
	}
	result, err := s.run.CheckGate(ctx, tree)
	if err != nil {
		return outcome, false, err
	}
	s.state.Checked, s.state.Tested = "", ""
	s.state.CheckLines, s.state.TestLines = result.Lines, nil
	if !result.Passed() {
		return s.failCommands("a check failed", "Make the project's checks pass", result.Failure), true, nil
	}
	s.state.Checked = tree
	return outcome, false, nil
}

// test puts the work through the checks and the tests. Unless it passes, the stage ends with the outcome.
func (s *stage) test(ctx context.Context) (outcome flow.Outcome, stopped bool, err error) {
	if outcome, stopped, err := s.runChecks(ctx); stopped || err != nil {
		return outcome, stopped, err
	}
	tree := s.state.tree()
	var result flow.GateResult
	if s.run.Tests.Command != "" {
		result, err = s.run.TestGate(ctx, tree)
	}
	if err != nil {
		return outcome, false, err
	}
	if result.Hold.Code != "" {
		s.state.TestLines = nil
		return s.ask("changed how the tests are run", result.Hold), true, nil
	}
	s.state.TestLines = result.Lines
	if !result.Passed() {
		return s.failCommands("the tests failed", "Make the project's tests pass", result.Failure), true, nil
	}
	s.state.Tested = tree
	return outcome, false, nil
}

func (s *stage) failCommands(what, repair string, failure flow.GateFailure) flow.Outcome {
	feedback := failure.Headline + "\n" + failure.Detail + "\n" + ranInAClone
	if failure.RedBase != "" {
		feedback += "\nThis also fails on the base, without the change: " + failure.RedBase
	}
	outcome := s.failGate(what, repair, feedback)
	s.state.Redo.ByCommands = true
	return outcome
}

// failGate sends the work back for as long as its editor has retries, and then to a person.
func (s *stage) failGate(what, repair, feedback string) flow.Outcome {
	if s.editor() < 0 { // so it was a person who changed the files
		return s.ask(what, task.Reason{
			Code: task.ReasonEscalated, Text: "No step can mend this.\n" + flow.Clip(feedback, maxReasonBytes),
		})
	}
	editor := s.Steps[s.editor()]
	editor.EscalateTo = cmp.Or(editor.EscalateTo, "human")
	s.state.Returns++
	if s.state.At < len(s.Steps) { // the step that verifies has been announced as running
		s.announce("step.failed", feedback)
	}
	s.returnToEditor(repair, feedback)
	return s.retry(editor, s.state.Returns, what, feedback)
}
