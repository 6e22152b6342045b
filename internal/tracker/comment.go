package tracker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxTitleLength = 100

// report words an event for its issue. labelled says that we put swarm:stuck on it.
func report(delivery outbox.Delivery, labelled bool) string {
	event, t := delivery.Event, delivery.Task.Task
	var lead, next string
	switch event.Kind {
	case task.EventStarted:
		lead = "**OpenSwarm has started on this issue.**"
	case task.EventSucceeded:
		lead = "**OpenSwarm has finished this issue.** " + whereTheWorkIs(t)
		if t.Parent == "" {
			next = "To have more done, say what in a comment, and move the issue back to Todo."
		}
	case task.EventFailed:
		lead = "**OpenSwarm has given up on this issue.**"
	case task.EventCancelled:
		lead = "**OpenSwarm has stopped work on this issue.**"
	default:
		lead = "**OpenSwarm**"
	}
	if labelled && (event.Kind == task.EventFailed || event.Kind == task.EventCancelled) {
		return paragraphs(lead, event.Text, "Remove the label `"+runner.LabelStuck+"` to start it again.")
	}
	return paragraphs(lead, event.Advised(), next)
}

// request words what a task needs of a person, and says how to give it.
func request(asker *store.Task) string {
	lead, next := "**OpenSwarm needs a decision.**", "Answer in a comment."
	switch asker.Code {
	case task.ReasonQuestion:
		lead = "**OpenSwarm has a question.**"
	case task.ReasonNoChangeNeeded, task.ReasonDuplicate:
		next = "If that is so, close the issue. Otherwise, say in a comment what is still to do."
	default:
	}
	if asker.Parent != "" {
		lead += " It is about the part " + markdown.Inert(markdown.Line(asker.Title, maxTitleLength)) + "."
	}
	if conversation.IsAnsweredByComment(asker.Code) {
		return paragraphs(lead, asker.Text, next)
	}
	if asker.Code == task.ReasonTakenOver {
		return paragraphs("**The work is in a person's hands.**", asker.Text, "")
	}
	return paragraphs("**OpenSwarm cannot go on by itself.**", asker.Advised(), "Those commands are for whoever runs "+
		"OpenSwarm: in its terminal, chat or dashboard. A comment here reaches the agents once the task goes on, and grants nothing.")
}

// paragraphs returns a comment with our own words around a quotation. Any part may be empty.
func paragraphs(lead, quoted, next string) string {
	if quoted != "" {
		quoted = markdown.Quote(guard.Mask(quoted))
	}
	parts := []string{strings.TrimSpace(lead), quoted, next}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// activityKind returns the kind of activity that leaves a session as its task stands after an event.
func activityKind(delivery outbox.Delivery) ActivityKind {
	switch status := delivery.Task.Status; {
	case delivery.Event.Kind == task.EventStarted:
		return Remark
	case status == task.Failed:
		return Failure
	case status.Ended():
		return Result
	case status == task.NeedsInput && delivery.Event.Kind == task.EventReplied:
		return Question
	}
	return Remark
}

func whereTheWorkIs(t task.Task) string {
	switch {
	case t.Parent != "":
		return "The work will be published with that of " + t.Parent + "."
	case t.PullRequestURL != "":
		return "Pull request: " + t.PullRequestURL
	case t.Branch != "":
		return fmt.Sprintf("The work is on the branch `%s`.", t.Branch)
	}
	return ""
}
