package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxReasonBytes bounds outside text in a reason, and maxDetailBytes a command's output in a prompt.
const (
	maxReasonBytes = 1500
	maxDetailBytes = 12 << 10
)

// place returns the index of the step that runs next. It is past the last step if no step is left.
func (s *stage) place() int {
	if s.state.Verifying {
		return s.Index(s.Steps[s.state.At].VerifyStep)
	}
	return s.state.At
}

func (s *stage) current() definition.Step { return s.Steps[s.place()] }

// story returns the story that the current step is working on, or nil outside a loop.
func (s *stage) story() *story {
	if s.state.At == len(s.Steps) || !s.Steps[s.state.At].Loop {
		return nil
	}
	return s.state.pending()
}

// stageOf returns the name of a step's stage.
// It keeps a step from being taken for one of this flow's own stages, or the engine's.
func stageOf(stepID string) string {
	if slices.Contains([]string{
		"prepare", "preflight", "scout", "combine", stageBegin, stageGates, stagePublish,
	}, stepID) {
		return stepID + "/step"
	}
	return stepID
}

// settle moves past the steps that have nothing to do, and returns the stage that comes next.
func (s *stage) settle() string {
	for ; s.state.At < len(s.Steps); s.advance() {
		step := s.Steps[s.state.At]
		if step.Loop && s.state.pending() == nil && s.state.Redo.Repair != "" {
			s.addRepair()
		}
		switch {
		case s.LoopOf(step) >= 0 && !s.state.Rechecking:
		case step.Loop && s.state.pending() == nil && s.state.Planned:
			s.announce("step.done", "")
		default:
			if step.Loop {
				s.state.Redo.Repair = ""
			}
			return stageOf(s.current().ID)
		}
	}
	return stageGates
}

// advance leaves the step at the current place behind.
func (s *stage) advance() {
	next := position{At: s.state.At + 1, Redo: s.state.Redo}
	if s.state.Rechecking {
		next.At = len(s.Steps)
	}
	if next.At > next.Redo.Until {
		next.Redo = redo{}
	}
	s.state.position = next
}

func (s *stage) addRepair() {
	repair := story{
		Title: s.state.Redo.Repair, Description: s.state.Redo.Feedback, Feedback: s.state.Redo.Feedback,
		Criteria: []string{"Each point in the description is dealt with", "What worked before still works"},
	}
	for n := 1; repair.ID == "" ||
		slices.ContainsFunc(s.state.Stories, func(other story) bool { return other.ID == repair.ID }); n++ {
		repair.ID = fmt.Sprint("repair-", n)
	}
	s.state.Stories = append(s.state.Stories, repair)
}

// next ends a stage after which the run goes on at once.
func (s *stage) next(summary string) flow.Outcome {
	outcome := flow.Outcome{Kind: flow.Next, Stage: s.settle(), Summary: summary}
	if outcome.Stage != stageGates {
		s.announce("step.pending", "")
		if !s.awaitsApproval() {
			s.announce("step.running", "")
		}
		if s.story() != nil && !s.state.Verifying && !s.awaitsApproval() {
			s.announce("story.started", "")
		}
	}
	return outcome
}

// ask ends a stage after which the run waits for a person.
func (s *stage) ask(summary string, reason task.Reason) flow.Outcome {
	return flow.Outcome{Kind: flow.Ask, Stage: s.settle(), Summary: summary, Reason: reason}
}

// sendBack repeats the steps from the one at index to.
// If they include a loop without stories left, and repair is set, the loop gets a story with repair as its title.
func (s *stage) sendBack(to int, repair, feedback string) {
	if loop := s.LoopOf(s.Steps[to]); loop >= 0 {
		to = loop
	}
	until := s.state.At
	if s.state.Rechecking {
		until = len(s.Steps)
	}
	s.state.position = position{At: to, Redo: redo{From: to, Until: until, Feedback: feedback, Repair: repair}}
}

// retry ends a stage after which something is tried again, unless count is past the step's limit.
// The position must already point at the next try, so that a person can still order that try.
func (s *stage) retry(step definition.Step, count int, what, detail string) flow.Outcome {
	if count <= step.MaxRetries {
		return s.next(fmt.Sprintf("%s (retry %d of %d): %s", what, count, step.MaxRetries, firstLine(detail)))
	}
	s.state.forgive()
	s.state.Stopped = true
	text := fmt.Sprintf("The step %s is out of retries (max_retries is %d): %s.\n%s",
		step.ID, step.MaxRetries, what, flow.Clip(detail, maxReasonBytes))
	outcome := s.ask(what+": "+firstLine(detail), task.Reason{Code: task.ReasonEscalated, Text: text})
	switch to := s.escalationOf(step); {
	case to == "":
		outcome.Kind, outcome.Reason.Code = flow.FailTask, task.ReasonStepFailed
	case !strings.EqualFold(to, "human"):
		outcome.Reason.Text = "For " + firstLine(to) + ": " + text
	}
	return outcome
}

// escalationOf returns the step's escalate_to.
// A loop and its verifier fall back on each other's, since they share their stories.
func (s *stage) escalationOf(step definition.Step) string {
	if partner := max(s.LoopOf(step), s.Index(step.VerifyStep)); partner >= 0 {
		return cmp.Or(step.EscalateTo, s.Steps[partner].EscalateTo)
	}
	return step.EscalateTo
}

// lastAgentBefore returns the place of the last step before the given one that has an agent, or -1.
func (s *stage) lastAgentBefore(place int, mustEdit bool) int {
	for i, step := range slices.Backward(s.Steps[:place]) {
		if step.Agent != "" && s.LoopOf(step) < 0 && (!mustEdit || s.AgentOf(step).Role.Edits()) {
			return i
		}
	}
	return -1
}

// editor returns the place of the step that mends the finished work, or -1. A step that has changed files is
// preferred to a later step that only may change them, and perhaps just opens the pull request.
func (s *stage) editor() int {
	if i := s.Index(s.state.Editor); i >= 0 {
		return i
	} else if i := s.lastAgentBefore(len(s.Steps), true); i >= 0 {
		return i
	}
	return s.lastAgentBefore(len(s.Steps), false)
}
