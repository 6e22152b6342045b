package tracker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// comment words an event for its issue. labelled says that we put swarm:stuck on it.
func comment(delivery outbox.Delivery, labelled bool) string {
	var lead, quoted, next string
	switch delivery.Event.Kind {
	case task.EventStarted:
		lead = "**OpenSwarm has started on this issue.**"
	case task.EventSucceeded:
		lead = "**OpenSwarm has finished this issue.** " + whereTheWorkIs(delivery.Task.Task)
	case task.EventFailed:
		lead = "**OpenSwarm has given up on this issue.**"
	case task.EventCancelled:
		lead = "**OpenSwarm has stopped work on this issue.**"
	default:
		lead = "**OpenSwarm**"
	}
	if delivery.Event.Text != "" {
		quoted = markdown.Quote(delivery.Event.Text)
	}
	if kind := delivery.Event.Kind; labelled && (kind == task.EventFailed || kind == task.EventCancelled) {
		next = "Remove the label `" + runner.LabelStuck + "` to start it again."
	}
	paragraphs := []string{strings.TrimSpace(lead), quoted, next}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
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
