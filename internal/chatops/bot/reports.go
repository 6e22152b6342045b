package bot

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// report returns the message for an event.
// The delivery's task is as it stands now, which after an outage may be long past the event.
func (b *Bot) report(ctx context.Context, delivery outbox.Delivery) (chatops.Message, error) {
	message, err := b.tell(ctx, delivery)
	message.Tail = lines(message.Tail, b.advice(delivery.Event.Actions))
	return message, err
}

// tell words an event, without its actions.
func (b *Bot) tell(ctx context.Context, delivery outbox.Delivery) (chatops.Message, error) {
	t, text := delivery.Task.Task, delivery.Event.Text
	switch delivery.Event.Kind {
	case task.EventApprovalRequested:
		return b.approvalRequest(ctx, t, text)
	case task.EventStarted:
		return chatops.Message{Head: b.heading("🚀", t, "has started"), Body: text}, nil
	case task.EventFeedback:
		from := "the Reviewer"
		if t.Workflow != "" {
			from = "the step " + b.line(delivery.Event.Stage)
		}
		return chatops.Message{Head: b.heading("📝", t, "has feedback from "+from), Body: text}, nil
	case task.EventSplit:
		return chatops.Message{Head: b.heading("🧩", t, "was split into subtasks"), Body: text}, nil
	case task.EventSubtaskDone:
		return chatops.Message{Head: b.heading("☑️", t, "has finished a subtask"), Body: text}, nil
	case task.EventStuck:
		return chatops.Message{Head: b.heading("🔁", t, "is stuck"), Body: text}, nil
	case task.EventNeedsInput:
		return chatops.Message{Head: b.heading("❓", t, "needs input"), Body: text}, nil
	case task.EventCommentHeld:
		return chatops.Message{Head: b.heading("🔔", t, "has a comment that needs approval"), Body: text}, nil
	case task.EventBudgetWarning:
		return chatops.Message{Head: b.heading("💸", t, "is close to a budget"), Body: text}, nil
	case task.EventNotified:
		if t.ID == "" { // an MCP client has sent it
			return chatops.Message{Head: "💬 " + b.chat.Bold("Notification"), Body: text}, nil
		}
		return chatops.Message{Head: b.heading("💬", t, "says"), Body: text}, nil
	case task.EventDigest:
		return chatops.Message{Head: "📰 " + b.chat.Bold("Daily digest"), Body: text}, nil
	case task.EventAttemptFailed:
		return b.failedAttempt(t, text), nil
	case task.EventSucceeded:
		return b.success(t, text), nil
	case task.EventFailed:
		lead, standing := b.splitChecks(text, t.Checks)
		return chatops.Message{Head: b.heading("❌", t, "has failed"), Body: lead, Tail: standing}, nil
	case task.EventCancelled:
		return chatops.Message{Head: b.heading("🛑", t, "was cancelled"), Body: text}, nil
	case task.EventPublicationChecked:
		head := lines(b.heading("🔎", t, "was stopped while publishing"), b.link(t.PullRequestURL))
		return chatops.Message{Head: head, Body: text}, nil
	case task.EventCIFailed:
		return chatops.Message{
			Head: lines("🔴 "+b.chat.Bold("CI has failed"), b.link(t.PullRequestURL)), Body: text,
		}, nil
	case task.EventCIRecovered:
		return chatops.Message{
			Head: lines("🟢 "+b.chat.Bold("CI has recovered"), b.link(t.PullRequestURL)), Body: text,
		}, nil
	case task.EventRepaired:
		return chatops.Message{Head: b.heading("🔧", t, "has made a repair"), Body: text}, nil
	case task.EventMerged:
		return chatops.Message{Head: b.heading("🎉", t, "was merged")}, nil
	case task.EventClosed:
		return chatops.Message{Head: b.heading("🚪", t, "has had its pull request closed"), Body: text}, nil
	case task.EventReverted:
		return chatops.Message{Head: b.heading("↩️", t, "was reverted"), Body: text}, nil
	case task.EventLessonProposed:
		return chatops.Message{Head: "🎓 " + b.chat.Bold("A lesson is proposed"), Body: text, Monospace: true}, nil
	case task.EventAlert:
		// After an outage of the service, an alert may be long out of date.
		return chatops.Message{
			Head: "🚨 " + b.chat.Bold("Alert") + " at " + b.chat.Time(delivery.Event.Time), Body: text,
		}, nil
	default:
		return chatops.Message{Head: b.heading("📌", t, b.line(string(delivery.Event.Kind))), Body: text}, nil
	}
}

// approvalRequest shows all that an approval covers.
func (b *Bot) approvalRequest(ctx context.Context, t task.Task, reason string) (chatops.Message, error) {
	text, err := b.control.Text(ctx, t.ID)
	if err != nil {
		return chatops.Message{}, fmt.Errorf("read the text of %s: %w", t.ID, err)
	}
	return chatops.Message{
		Head: lines(fmt.Sprintf("🔔 %s needs approval, in %s", b.id(t), b.line(t.Project)), b.link(t.URL)),
		Body: coveredText(text),
		Tail: b.line(reason), // which says whether the text has changed
	}, nil
}

func coveredText(text task.Text) string {
	parts := []string{text.Title}
	if body := strings.TrimSpace(text.Body); body != "" {
		parts = append(parts, body)
	}
	parts = append(parts, text.Background.Parts()...)
	for _, comment := range text.AllComments() {
		parts = append(parts, fmt.Sprintf("Comment by %s:\n%s", comment.Author, comment.Body))
	}
	for _, file := range text.AllFiles() {
		parts = append(parts, "Attachment: "+file.String())
	}
	return strings.TrimLeft(strings.Join(parts, "\n\n"), "\n")
}

func (b *Bot) failedAttempt(t task.Task, text string) chatops.Message {
	lead, standing := b.splitChecks(text, t.Checks)
	stillWaiting := t.Code == task.ReasonBackoff && strings.HasPrefix(text, strings.TrimSpace(t.Text))
	if stillWaiting {
		standing = lines(standing, "The next attempt is due at "+b.chat.Time(t.Until)+".")
	}
	return chatops.Message{Head: b.heading("⚠️", t, "failed an attempt"), Body: lead, Tail: standing}
}

func (b *Bot) success(t task.Task, text string) chatops.Message {
	result := "Branch " + b.chat.Prose("`"+b.secrets.Clean(t.Branch)+"`") + " in " + b.line(t.Project)
	if t.PullRequestURL != "" {
		result = b.link(t.PullRequestURL)
	} else if t.Source == task.FromOperation {
		result = "The report of " + b.line(t.Project) + " is on the dashboard."
	}
	summary, standing := b.splitChecks(text, t.Checks)
	if standing == "" {
		standing = b.checkLines(t.Checks)
	}
	return chatops.Message{Head: lines(b.heading("✅", t, "is done"), result), Body: summary, Tail: standing}
}

// splitChecks takes the checks, models and cost off the end of an event's text,
// and returns them as markup. Outside the quotation they stay visible, and no
// agent's summary can pass for them. Text with other checks is returned whole.
func (b *Bot) splitChecks(text string, checks []task.Check) (lead, standing string) {
	described := make([]string, len(checks))
	for i, check := range checks {
		described[i] = describeCheck(check)
	}
	block := lines(described...)
	at := strings.LastIndex(text, "\n\n"+block)
	if block == "" || at < 0 {
		return text, ""
	}
	lead, standing = text[:at], b.checkLines(checks)
	for _, check := range described {
		if cut := strings.HasSuffix(b.short(check), "…"); cut {
			lead += "\n\n" + check
		}
	}
	for usage := range strings.Lines(strings.TrimSpace(text[at+len("\n\n"+block):])) {
		standing = lines(standing, b.line(usage))
	}
	return lead, standing
}

func (b *Bot) checkLines(checks []task.Check) string {
	var shown []string
	for _, check := range checks {
		mark := "⚠️"
		if check.Passed {
			mark = "✔️"
		}
		shown = append(shown, mark+" "+b.chat.Prose(b.short(describeCheck(check))))
	}
	return lines(shown...)
}

// describeCheck describes a check as the engine does in an event.
func describeCheck(check task.Check) string {
	return strings.ToUpper(check.Gate[:1]) + check.Gate[1:] + ": " + check.Detail
}
