package pipeline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// These begin the last part of a reply, with which an agent does something other than hand in work.
// Models like to set such a line in bold. A question must be the last line, and a reason may go on for several.
var (
	questionMark = regexp.MustCompile(`(?m)^[* \t]*QUESTION:(.*)\z`)
	noChangeMark = regexp.MustCompile(`(?ms)^[* \t]*NO CHANGE\**:(.*)\z`)
	disagreeMark = regexp.MustCompile(`(?ms)^[* \t]*DISAGREE\**:(.*)\z`)

	// aboutDescription matches feedback that a Worker can follow with no edit.
	aboutDescription = regexp.MustCompile(`(?i)\b(description|summary)\b`)
)

// cutEnding splits a reply into what comes before a mark, and the ending that follows the mark.
// The ending is empty if there is no mark.
func cutEnding(reply string, mark *regexp.Regexp) (before, ending string) {
	reply = strings.TrimSpace(reply)
	at := mark.FindStringSubmatchIndex(reply)
	if at == nil {
		return reply, ""
	}
	return strings.TrimSpace(reply[:at[0]]), strings.Trim(reply[at[2]:], "* \t\r\n")
}

// findsNothingToDo reports whether the Worker has left the base as it is and has said why.
// If so, it stores that reason.
func (s *step) findsNothingToDo(reply string) bool {
	evidence, reason := cutEnding(reply, noChangeMark)
	work := &s.state.Run.Work
	if reason == "" || work.Tree != s.run.BaseTree || s.run.Repair != nil || s.mayStayUnchanged() {
		return false
	}
	work.NoChange = flow.Clip(strings.TrimSpace(reason+"\n\n"+evidence), maxSummaryBytes)
	return true
}

// deniesItsChange reports whether the Worker says that nothing needs to change,
// although it has handed in files that are new in this turn.
func (s *step) deniesItsChange(reply string) bool {
	_, reason := cutEnding(reply, noChangeMark)
	run := s.state.Run
	return reason != "" && s.run.Repair == nil && run.Work.Tree != s.run.BaseTree &&
		!slices.Contains(run.Trees, run.Work.Tree)
}

func (s *step) handInNoChange() flow.Outcome {
	if !s.Reviewer.Enabled {
		return s.askWhetherDone("The Reviewer is off, so nobody has checked that.")
	}
	return next(stageReviewer, "no change: "+firstLine(s.state.Run.Work.NoChange))
}

// askWhetherDone ends a run that has found nothing to do. That is no failure.
func (s *step) askWhetherDone(review string) flow.Outcome {
	s.state.Question = "Is anything left to do? The Worker found nothing: " + s.state.Run.Work.NoChange
	text := fmt.Sprintf("The Worker finds that nothing needs to change: %s\n%s",
		flow.Clip(s.state.Run.Work.NoChange, maxReasonBytes), review)
	return flow.Outcome{
		Kind: flow.Ask, Summary: "no change is needed", Reason: task.Reason{Code: task.ReasonNoChangeNeeded, Text: text},
	}
}

func (c *candidate) wasSentBack() bool { return c.Review != nil && c.Review.Verdict == revise }

// objects reports whether the Worker has answered REVISE with words and no edit.
// If so, it keeps the words for the Reviewer.
func (s *step) objects(reply string) bool {
	work := &s.state.Run.Work
	if !work.wasSentBack() || reply == "" || reply == s.state.Summary {
		return false
	}
	description, objection := cutEnding(reply, disagreeMark)
	if objection == "" && !aboutDescription.MatchString(work.Review.Feedback) {
		description = "" // the whole reply is an objection
	}
	work.Objection, work.Unreadable = flow.Clip(cmp.Or(objection, reply), maxSummaryBytes), nil
	s.state.Summary = cmp.Or(flow.Clip(description, maxDescriptionBytes), s.state.Summary)
	return true
}

// askToDecide shows a person both sides, once the Reviewer has heard the Worker's objection and still disagrees.
func (s *step) askToDecide(feedback string) flow.Outcome {
	sides := fmt.Sprintf("The Reviewer says: %s\nThe Worker says: %s",
		flow.Clip(feedback, maxReasonBytes), flow.Clip(s.state.Run.Work.Objection, maxReasonBytes))
	s.state.Question = "Who is right?\n" + sides
	return flow.Outcome{Kind: flow.Ask, Stage: stageWorker, Summary: "still disagrees with the Worker", Reason: task.Reason{
		Code: task.ReasonDisagreement, Text: "The Worker and the Reviewer disagree, each having heard the other.\n" + sides,
	}}
}
