package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

var errNoStories = errors.New("the list is empty; if there really is nothing to do, give the empty list again")

// tallyOf returns the tally that a step's attempt counts against: inside a loop the story's, and else the step's.
func (s *stage) tallyOf(step definition.Step) *tally {
	if story := s.story(); story != nil {
		return &story.tally
	}
	return &s.state.Steps[s.Index(step.ID)].tally
}

// about begins a summary with the story, if there is one.
func (s *stage) about(text string) string {
	if story := s.story(); story != nil {
		return firstLine(story.ID) + " " + text
	}
	return text
}

// fail ends an attempt that does not count, and has the same step tried again.
func (s *stage) fail(step definition.Step, why string) flow.Outcome {
	count := s.tallyOf(step)
	if s.state.Verifying { // it is not the story's fault
		count = &s.state.Steps[s.place()].tally
	}
	count.Failures++
	s.state.Flaw = why
	if s.story() != nil && count.Failures > step.MaxRetries {
		s.announce("story.failed", why)
	}
	s.announce("step.failed", why)
	return s.retry(step, count.Failures, s.about("failed"), why)
}

// reject ends an attempt that found fault with the work.
func (s *stage) reject(step definition.Step, complaint string) flow.Outcome {
	if !s.state.Verifying && s.LoopOf(step) < 0 && (step.RetryStep == "" || step.RetryStep == step.ID) {
		return s.fail(step, complaint)
	}
	s.state.Steps[s.place()].Failures = 0
	if s.state.Verified == s.state.tree() {
		s.state.Verified = ""
	}
	s.report(task.EventFeedback, flow.Clip(complaint, maxDetailBytes))
	if s.state.Verifying {
		return s.rejectStory(step, complaint)
	}
	s.announce("step.failed", complaint)
	count := &s.state.Steps[s.place()].tally
	count.Rejections++
	s.sendBack(s.Index(cmp.Or(step.RetryStep, step.ID)), "Mend what "+step.ID+" found", complaint)
	return s.retry(step, count.Rejections, "sent back to "+s.Steps[s.state.At].ID, complaint)
}

func (s *stage) rejectStory(verifier definition.Step, complaint string) flow.Outcome {
	story := s.story()
	story.Rejections++
	if story.Rejections > verifier.MaxRetries {
		s.announce("story.failed", complaint)
	} else {
		s.announce("story.retry", complaint)
	}
	story.Feedback = complaint
	s.leaveVerifier(verifier)
	return s.retry(verifier, story.Rejections, s.about("sent back"), complaint)
}

func (s *stage) leaveVerifier(verifier definition.Step) {
	s.state.Verifying, s.state.Flaw = false, ""
	s.state.Approved = slices.DeleteFunc(s.state.Approved, func(id string) bool { return id == verifier.ID })
}

// pass ends an attempt that has succeeded, and whose files are committed.
func (s *stage) pass(step definition.Step, summary string) flow.Outcome {
	s.state.Steps[s.place()].Failures, s.state.Flaw = 0, ""
	if s.place() == s.Gate() {
		s.state.Verified = s.state.tree()
		s.passed = append(s.passed, flow.Gate{Name: flow.GateVerification, Tree: s.state.Verified})
	}
	if s.AgentOf(step).Role.Edits() || s.place() == s.editor() {
		s.state.Steered = false
	}
	summary = s.about(summary)
	switch story := s.story(); {
	case story == nil:
		s.announce("step.done", "")
		s.advance()
		s.Announce(definition.Event{Name: "pipeline.advanced"})
	case s.state.Verifying:
		s.announce("story.verified", "")
		s.leaveVerifier(step)
		story.Done, story.Feedback = true, ""
	default:
		s.announce("story.done", "")
		s.state.Verifying = step.VerifyStep != ""
		story.Done = !s.state.Verifying
	}
	return s.next(summary)
}

// takeStories stores an output's stories, all or none. The error is for the agent.
func (s *stage) takeStories(step definition.Step, out output) error {
	added, given, err := out.stories()
	if owed := s.owesStories(); err == nil && !given && owed {
		return errors.New("the reply has none, and a later step needs them")
	} else if err != nil || !given {
		return err
	} else if len(added) == 0 && owed && !s.state.SawNoStories {
		return errNoStories
	}
	from := step.ID
	if story := s.story(); story != nil { // a step must not replace the stories that it gave during earlier stories
		from += "/" + story.ID
	}
	all, err := withStories(s.state.Stories, added, from)
	if err != nil {
		return err
	}
	s.state.Stories, s.state.Planned = all, true
	if len(all) == 0 {
		s.report(task.EventNote, fmt.Sprintf("The step %s found nothing to do, so there are no stories.", step.ID))
	}
	return nil
}

// owesStories reports whether the current step is the first to plan for a loop.
func (s *stage) owesStories() bool {
	loop := slices.IndexFunc(s.Steps, func(step definition.Step) bool { return step.Loop })
	return !s.state.Planned && loop >= 0 && s.Planner(loop) == s.place()
}

// stopForStories ends a run that has come to a loop for which no step has planned.
func (s *stage) stopForStories(loop definition.Step) flow.Outcome {
	why := fmt.Sprintf("The loop %s has no stories, since no step has given %s.", loop.ID, definition.StoriesKey)
	if to := s.lastAgentBefore(s.state.At, false); to >= 0 {
		s.sendBack(to, "", why+" Give them as a JSON array of objects with id, title, description and acceptanceCriteria.")
	}
	count := &s.state.Steps[s.Index(loop.ID)].tally
	count.Failures++
	return s.retry(loop, count.Failures, "no stories", why)
}
