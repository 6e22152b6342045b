package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s *stage) awaitsApproval() bool {
	return s.current().Approval && !slices.Contains(s.state.Approved, s.current().ID)
}

// approve asks a person, and in the next stage takes their answer.
// Only an answer without words approves: words may well say no, so they send the work back.
func (s *stage) approve(ctx context.Context) (flow.Outcome, error) {
	step := s.current()
	if !s.state.Asked {
		return s.askForApproval(ctx, step)
	}
	s.state.Asked = false
	if words := s.run.Answer; words != "" {
		return s.decline(step, words), nil
	}
	s.state.Approved = append(s.state.Approved, step.ID)
	if step.Agent != "" || step.Run != "" {
		return s.next("approved"), nil
	}
	if _, err := s.commit(ctx, step.ID, "Changes made during "+step.ID); err != nil { // the person may have made edits
		return flow.Outcome{}, err
	}
	return s.pass(step, "approved"), nil
}

func (s *stage) askForApproval(ctx context.Context, step definition.Step) (flow.Outcome, error) {
	text := fmt.Sprintf("The step %s waits for your approval.", step.ID)
	if step.Agent == "" && step.Input != "" {
		variables, err := s.variables(ctx, definition.Uses(step.Input, definition.HasFrontendChanges))
		if err != nil {
			return flow.Outcome{}, err
		}
		text += "\n" + flow.Clip(strings.TrimSpace(definition.Fill(step.Input, variables)), maxDetailBytes)
	} else if s.state.Result != "" {
		text += " The step before it said:\n" + flow.Clip(s.state.Result, maxReasonBytes)
	}
	s.state.Asked = true
	return s.ask("waits for approval", task.Reason{Code: task.ReasonStepApproval, Text: text}), nil
}

// decline sends the work back with a person's words. That costs no retry, since the person can end the repetition.
func (s *stage) decline(step definition.Step, words string) flow.Outcome {
	to := s.Index(step.RetryStep)
	if to < 0 || to == s.state.At {
		to = s.lastAgentBefore(s.state.At, false)
	}
	switch story := s.story(); {
	case s.state.Verifying:
		story.Feedback, s.state.Verifying = words, false
	case to >= 0:
		s.sendBack(to, "Do what was asked at "+step.ID, words)
	default:
		s.state.Guidance = append(s.state.Guidance, words)
	}
	return s.next("not approved: " + firstLine(words))
}
