package pipeline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
)

// A run with a [flow.Repair] takes the same stages, but for the Draft, the
// Documenter and the tests on the base, which is known to be broken.

const maxReplyBytes = 3 << 10

// replyStart begins the Worker's answer to the comment with that number. Models like to decorate such a line.
var replyStart = regexp.MustCompile(`(?m)^[ \t*_#>-]*REPLY (\d+)[*_]*:[*_]*`)

// beginRepair follows setup. A merge without conflicts goes straight to the tests.
func (s *step) beginRepair(summary string) flow.Outcome {
	s.state.Draft, s.state.Summary, s.state.Title, s.state.LeftOut = nil, "", "", flow.LeftOut{}
	if merge := s.run.Repair.Merge; merge == nil || len(merge.Conflicts) > 0 || s.state.Steered {
		return next(stageWorker, summary)
	}
	s.state.Run.Work = candidate{Tree: s.run.BaseTree, CleanMerge: true}
	return next(s.nextStage(), "merged cleanly; "+summary)
}

// splitReplies splits the Worker's message into its account of the change, and an answer to each of count comments.
// An answer that it has not given is empty.
func splitReplies(message string, count int) (account string, replies []string) {
	replies = make([]string, count)
	for _, at := range slices.Backward(replyStart.FindAllStringSubmatchIndex(message, -1)) {
		if n, _ := strconv.Atoi(message[at[2]:at[3]]); n >= 1 && n <= count && replies[n-1] == "" {
			replies[n-1] = flow.Clip(strings.TrimSpace(message[at[1]:]), maxReplyBytes)
		}
		message = message[:at[0]]
	}
	return message, replies
}

// takeReplies stores the replies to comments that are in the Worker's message, and returns the rest of the message.
func (s *step) takeReplies(message string) string {
	if s.run.Repair == nil || len(s.run.Repair.Comments) == 0 {
		return message
	}
	message, s.state.Run.Replies = splitReplies(message, len(s.run.Repair.Comments))
	return message
}

// onlyAnswers reports whether the Worker has declined every comment, with nothing else to mend.
func (s *step) onlyAnswers() bool {
	repair := s.run.Repair
	return repair != nil && len(repair.Comments) > 0 && len(repair.Failures) == 0 && !s.state.Run.Edits.Any() &&
		s.state.Run.Work.Tree == s.run.BaseTree && !slices.Contains(s.state.Run.Replies, "")
}

// mayStayUnchanged reports whether the base's own files can be a result. They can be after a conflict
// that leaves no markers, such as an edit against a deletion, or in which the other side wins.
// They can also be for a subtask whose work the others have done, if a Reviewer is there to agree.
func (s *step) mayStayUnchanged() bool {
	if s.run.Parent != nil {
		return s.run.Conflict != nil || s.Reviewer.Enabled
	}
	return s.run.Repair != nil && s.run.Repair.Merge != nil
}

// endRepair clears this repair's failures, and keeps what a later repair of the same pull request should know.
func (s *state) endRepair() {
	s.Failed, s.Escalated, s.Problems, s.LastRun = 0, false, nil, ""
}
