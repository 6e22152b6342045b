package pipeline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// byHand begins the part of a description that tells of a person's edits.
const byHand = "A person has finished this change by hand"

// takeSubmission makes the description cover a person's edits, and has the gates judge those afresh.
func (s *step) takeSubmission() {
	submission := s.run.Submission
	account, _, _ := strings.Cut(s.state.Summary, byHand)
	edits := byHand + "."
	if submission.Description == "" && len(submission.Subjects) > 0 {
		edits = byHand + ":\n\n- " + strings.Join(submission.Subjects, "\n- ")
	}
	account = flow.Clip(strings.TrimSpace(cmp.Or(submission.Description, account)), maxDescriptionBytes)
	s.state.Summary = strings.TrimSpace(account + "\n\n" + edits)
	s.state.Iteration = max(s.state.Iteration, 1)
	s.state.Steered, s.state.Question, s.state.LeftOut = false, "", flow.LeftOut{}
}

// keepFromWorker returns a person's work to them wherever an agent's would go back to the Worker, or fail.
func (s *step) keepFromWorker(outcome flow.Outcome) flow.Outcome {
	goesBack := outcome.Kind == flow.Next && outcome.Stage == stageWorker
	if !goesBack && outcome.Kind != flow.FailAttempt && outcome.Kind != flow.FailTask {
		return outcome
	}
	why := outcome.Reason.Text
	switch last := len(s.state.Problems) - 1; {
	case s.state.Steered:
		why = "New instructions have come: " + flow.Clip(s.state.Exchanges[len(s.state.Exchanges)-1].Answer, maxReasonBytes)
	case outcome.Reason.Code == task.ReasonNoVerdict, last < 0:
	case s.state.Problems[last].Kind == problemNoChanges:
		why = "The branch has no change from its base."
	default:
		problem := s.state.Problems[last]
		why = fmt.Sprintf("With them, %s.\n%s", problem.Headline, flow.Excerpt(problem.Detail, maxReasonBytes))
	}
	reason := task.Reasonf(task.ReasonTakenOver, "The submitted edits were not published. %s", strings.TrimSpace(why))
	return flow.Outcome{Kind: flow.Ask, Summary: outcome.Summary, Reason: reason}
}
