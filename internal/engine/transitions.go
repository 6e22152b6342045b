package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func because(code task.ReasonCode, format string, args ...any) task.Reason {
	return task.Reason{Code: code, Text: fmt.Sprintf(format, args...)}
}

func sameReason(a, b task.Reason) bool {
	return a.Code == b.Code && a.Text == b.Text && a.Until.UnixMilli() == b.Until.UnixMilli()
}

// save stores t with the given status.
func (c *change) save(ctx context.Context, t *store.Task, status task.Status, reason task.Reason) error {
	reason.Text = c.secrets.Clean(reason.Text)
	t.Status, t.Reason, t.UpdatedAt = status, reason, c.now
	t.Announced = t.Announced && status == task.AwaitingApproval
	return c.SaveTask(ctx, t)
}

// move is save together with the event that tells of it.
func (c *change) move(ctx context.Context, t *store.Task, status task.Status, reason task.Reason, kind task.EventKind, text string) error {
	if err := c.save(ctx, t, status, reason); err != nil {
		return err
	}
	return c.record(ctx, t, kind, text)
}

// needsApproval reports whether a new run of t must wait for a person.
func (c *change) needsApproval(t *store.Task) bool {
	exempt := (t.Source != task.FromLinear && t.Source != task.FromBacklog) || t.Progress.RunID != 0 || c.settings.IsAutoApproving()
	return !exempt && t.Approval.ApprovedDigest != t.Approval.TextDigest
}

// enqueue puts t in line: for approval if it needs one, else for a slot.
func (c *change) enqueue(ctx context.Context, t *store.Task) error {
	switch blocker, err := c.blockerOf(ctx, t); {
	case err != nil:
		return err
	case blocker.Code != "":
		return c.save(ctx, t, task.Waiting, blocker)
	case awaitsWatcher(t):
		return errors.Join(c.save(ctx, t, task.Waiting, reasonWatched), c.lookAt(ctx, t))
	case isOperation(t):
		return c.save(ctx, t, task.Queued, because(task.ReasonReady, "It starts as soon as the daemon, or an MCP server without --mcp-only, has room for it."))
	case !c.needsApproval(t):
		return c.save(ctx, t, task.Queued, because(task.ReasonReady, "It starts as soon as the daemon has room for it."))
	case t.Approval.Reworded:
		return c.save(ctx, t, task.AwaitingApproval,
			because(task.ReasonTextChanged, "Its text has changed since it was shown. Read it again, then `approve %s` or `reject %[1]s`.", t.ID))
	}
	return c.save(ctx, t, task.AwaitingApproval, because(task.ReasonApproval, "It waits for `approve %s` or `reject %[1]s`.", t.ID))
}

// announce asks people to approve t.
func (c *change) announce(ctx context.Context, t *store.Task) error {
	t.Announced, t.Approval.Shown = true, true
	return c.move(ctx, t, t.Status, t.Reason, task.EventApprovalRequested, t.Text)
}

// end ends t for good, and disowns its driver if it has one.
func (c *change) end(ctx context.Context, t *store.Task, status task.Status, reason task.Reason, text string) error {
	kinds := map[task.Status]task.EventKind{
		task.Succeeded: task.EventSucceeded, task.Failed: task.EventFailed,
		task.Rejected: task.EventRejected, task.Cancelled: task.EventCancelled,
	}
	t.Epoch++
	closeRun(t)
	return errors.Join(c.planRemoval(ctx, t, status), c.move(ctx, t, status, reason, kinds[status], text), c.tellFamily(ctx, t))
}

func closeRun(t *store.Task) {
	t.Stage, t.Progress.RunID, t.Progress.Publishing, t.Progress.RepairDue = "", 0, false, false
	t.Progress.Heard = nil
	forgetSetbacks(t)
}

func forgetSetbacks(t *store.Task) { t.Progress.Stalls, t.Progress.Crashes = 0, 0 }

// restart gives a task that was given up a fresh set of attempts.
func (c *change) restart(ctx context.Context, t *store.Task, text string) error {
	t.Attempts, t.Checks, t.Progress.Started = 0, nil, false
	if err := errors.Join(c.DropRemoval(ctx, t.ID), c.enqueue(ctx, t)); err != nil {
		return err
	}
	return c.record(ctx, t, task.EventRetried, text)
}

// create stores a new task and puts it in line.
func (c *change) create(ctx context.Context, t *store.Task, text task.Text) error {
	if t.CreatedAt, t.Workflow = c.now, t.Order.Workflow.ID; t.Workflow != "" {
		t.Order.Workflow.RunID = uuid.NewString()
	}
	if err := c.CreateTask(ctx, t); err != nil {
		return err
	}
	if _, err := c.setText(ctx, t, text); err != nil {
		return err
	}
	if err := c.enqueue(ctx, t); err != nil {
		return err
	}
	return c.record(ctx, t, task.EventCreated, "")
}

// setText stores the task's text and reports whether it differs. The caller saves t.
func (c *change) setText(ctx context.Context, t *store.Task, text task.Text) (bool, error) {
	text, digest := cleanText(c.secrets, text)
	if digest == t.Approval.TextDigest {
		return false, nil
	}
	t.Title, t.Approval.TextDigest, t.Progress.TopFiles = text.Title, digest, nil
	return true, c.SaveText(ctx, t.ID, text)
}

// cleanText returns text as it is stored, and the digest of what an approval covers.
func cleanText(secrets *redact.Secrets, text task.Text) (cleaned task.Text, digest string) {
	cleaned = task.Text{Title: secrets.Clean(text.Title), Body: secrets.Clean(text.Body)}
	covered := []string{cleaned.Title, cleaned.Body}
	for _, comment := range text.Comments {
		comment = task.Comment{Author: secrets.Clean(comment.Author), Body: secrets.Clean(comment.Body)}
		cleaned.Comments, covered = append(cleaned.Comments, comment), append(covered, comment.Body)
	}
	// Cleaned text has no NUL, so the parts cannot run into one another.
	return cleaned, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(covered, "\x00"))))
}

// record stores an event about t, and queues its effects.
func (c *change) record(ctx context.Context, t *store.Task, kind task.EventKind, text string) error {
	event := task.Event{TaskID: t.ID, Kind: kind, Time: c.now, Stage: t.Stage, Text: c.secrets.Clean(strings.TrimSpace(text))}
	if err := c.AddEvent(ctx, &event); err != nil {
		return err
	}
	// Whoever attends a task sees its events in their terminal.
	if t.Attendant == "" && isReported(t, kind) {
		if err := c.report(ctx, event, ""); err != nil {
			return err
		}
	}
	if isOperation(t) {
		return c.followUpOperation(ctx, t, event)
	}
	return errors.Join(c.recordAtLinear(ctx, t, event), c.recordAtRunHook(ctx, t, event))
}

// tell stores and reports an event about OpenSwarm as a whole.
func (c *change) tell(ctx context.Context, kind task.EventKind, text string) error {
	return c.tellAllBut(ctx, kind, text, "")
}

func (c *change) tellAllBut(ctx context.Context, kind task.EventKind, text string, except store.Destination) error {
	event := task.Event{Kind: kind, Time: c.now, Text: c.secrets.Clean(text)}
	if err := c.AddEvent(ctx, &event); err != nil {
		return err
	}
	return c.report(ctx, event, except)
}

func (c *change) report(ctx context.Context, event task.Event, except store.Destination) error {
	for _, to := range c.settings.Configured.ReportsTo() {
		if to != except {
			if err := c.queue(ctx, event, to, store.Post); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *change) queue(ctx context.Context, event task.Event, to store.Destination, actions ...store.Action) error {
	for _, action := range actions {
		effect := store.Effect{EventID: event.ID, TaskID: event.TaskID, Destination: to, Action: action, UUID: uuid.NewString()}
		if err := c.AddEffect(ctx, effect); err != nil {
			return err
		}
	}
	return nil
}

var reported = []task.EventKind{
	task.EventApprovalRequested, task.EventStarted, task.EventFeedback, task.EventStuck, task.EventNeedsInput,
	task.EventAttemptFailed, task.EventSucceeded, task.EventFailed, task.EventCancelled, task.EventBudgetWarning,
	task.EventCIFailed, task.EventCIRecovered, task.EventRepaired, task.EventMerged, task.EventClosed, task.EventSplit, task.EventSubtaskDone,
}

// isReported leaves out the end of a pull request's task, which is never news in itself.
// How a subtask starts and ends is its parent's news.
func isReported(t *store.Task, kind task.EventKind) bool {
	if t.Parent != "" && (t.Status.Ended() || kind == task.EventStarted) {
		return false
	}
	return slices.Contains(reported, kind) && (t.Source != task.FromPullRequest || !t.Status.Ended())
}
