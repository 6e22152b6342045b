package tracker

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// handOverDigest stands for all that a member could change after an allowed user's hand-over, and so have approved.
func handOverDigest(issue Issue) string {
	parent := issue.Parent
	covered := fmt.Appendf(nil, "%s %q %q %q", digestOf(issue), issue.Project, parent.Title, parent.Body)
	for _, label := range issue.Labels {
		if slices.Contains(routingGroups, label.group()) {
			covered = fmt.Appendf(covered, " %q", label.Names)
		}
	}
	for _, blocker := range issue.Blockers {
		covered = fmt.Appendf(covered, " %q", blocker.Title)
	}
	covered = fmt.Appendf(covered, " %q", issue.Links)
	for _, comment := range issue.Comments {
		if role := comment.Author.Role; role == Member || (role == Bot && !comment.CreatedAt.After(issue.HandOver.At)) {
			covered = fmt.Appendf(covered, " %q", comment.Body)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(covered))
}

// rememberHandOver lets a person's new hand-over ask for more of a task that has ended.
// One that comes while the task is ending is left until it has.
func (s sighting) rememberHandOver(memory *store.IssueMemory) {
	handOver, hasEnded := s.issue.HandOver, s.task.Status.Ended()
	if s.isStopped() { // what was said after the stop is left until the task has ended
		memory.HandOverAt = handOver.StoppedAt
		return
	}
	isEnding := s.task.Progress.Publishing || (hasEnded && s.unsettled)
	if !handOver.At.After(memory.HandOverAt) || isEnding {
		return
	}
	memory.HandOverAt, memory.HandOverDigest = handOver.At, handOverDigest(s.issue)
	if hasEnded && handOver.By.IsMember() {
		memory.Touched, memory.WorkingState = !handOver.Stop, ""
		memory.CalledBack = memory.Touched && s.issue.State == s.issue.Targets.InReview
	}
}

// isStopped reports whether a person has asked an unfinished task to stop, and that is news.
func (s sighting) isStopped() bool {
	return s.task.ID != "" && !s.task.Status.Ended() && s.issue.HandOver.StoppedAt.After(s.memory.HandOverAt)
}

// isCalledFor reports whether a hand-over has the last word on whether an issue is ready for work.
func isCalledFor(issue Issue, memory store.IssueMemory) bool {
	isOpen := issue.Progress != runner.Closed && issue.Targets.Todo != ""
	return isOpen && (issue.HandOver.isFresh() || memory.CalledBack)
}

// addHandOver lets a hand-over count. Until the issue is next moved, it is due for work in any open state.
// A bot's comment that follows the hand-over is left out, since that would approve it unseen.
func (s sighting) addHandOver(candidate *runner.Candidate) {
	handOver := s.issue.HandOver
	if handOver.At.IsZero() {
		return
	}
	isUntouched := !s.task.Progress.Started && !s.task.Status.Ended() && s.task.Approval.OrderedAt.IsZero()
	if handOver.Stop && isUntouched {
		candidate.Objection = task.Reasonf(task.ReasonWithdrawn, "It was stopped. Hand it over again to have it done.")
	}
	candidate.Remarks = slices.DeleteFunc(candidate.Remarks, func(remark runner.Remark) bool {
		return remark.ByBot && remark.At.After(handOver.At)
	})
	isAddedTo := slices.ContainsFunc(candidate.Remarks, func(remark runner.Remark) bool {
		return !remark.Allowed && remark.At.After(handOver.At)
	})
	isAsSeen := !handOver.EditedSince && !isAddedTo && handOverDigest(s.issue) == s.memory.HandOverDigest
	candidate.HandOver = runner.HandOver{
		At: handOver.At, By: handOver.By.Name, Approves: handOver.By.Role == Allowed && !handOver.Stop && isAsSeen,
	}
	isOvertaken := candidate.Record.TakenOver && !handOver.At.After(s.task.Conversation.HandOverAt)
	if isCalledFor(s.issue, s.memory) && !isOvertaken {
		candidate.Progress = runner.Todo
	}
}

// withdrawal returns why an unfinished task is to be cancelled, if a person has just taken its issue away from us.
func (s sighting) withdrawal(trackerTitle string) task.Reason {
	var cause string
	switch {
	case s.task.ID == "" || s.task.Status.Ended() || s.issue.Progress == runner.Closed:
		return task.Reason{}
	case s.isStopped():
		cause = "A member has stopped it"
	case s.memory.Delegated && !s.issue.Delegated:
		cause = "The issue is no longer delegated to OpenSwarm"
	default:
		return task.Reason{}
	}
	reason := task.Reasonf(task.ReasonWithdrawn,
		"%s, in %s. It goes on from its work so far if the issue is handed over again.", cause, trackerTitle)
	return reason.Offering(task.Retry.To("go on without that", s.task.ID))
}
