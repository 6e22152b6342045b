package workflow

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxEventDetail = 1500

// runEvents names, for a notify URL, the events of a task that concern its whole run.
var runEvents = map[task.EventKind]string{
	task.EventStarted: "run.started", task.EventSucceeded: "run.completed", task.EventNeedsInput: "run.needs_input",
	task.EventFailed: "run.failed", task.EventCancelled: "run.failed",
}

// announceTaskEvent queues an event of the task for its notify URL, if it concerns the whole run.
func announceTaskEvent(ctx context.Context, tx *engine.Txn, t *store.Task, event task.Event) error {
	name := runEvents[event.Kind]
	if name == "" {
		return nil
	}
	detail := t.Advised()
	if event.Kind == task.EventSucceeded {
		detail = cmp.Or(t.PullRequestURL, t.Branch)
	}
	return queueRunEvents(ctx, tx, t, definition.Event{Name: name, Detail: markdown.Line(detail, maxEventDetail)})
}

// queueRunEvents queues events for the task's notify URL. It does nothing for a task without such a URL.
func queueRunEvents(ctx context.Context, tx *engine.Txn, t *store.Task, events ...definition.Event) error {
	if t.Options.Workflow.URL() == "" {
		return nil
	}
	for _, event := range events {
		event.Time, event.RunID, event.WorkflowID, event.TaskID = tx.Now.UTC(), t.Options.Workflow.RunID, t.Workflow, t.ID
		event.Detail = tx.Secrets.Clean(event.Detail)
		event.StoryID, event.StoryTitle = tx.Secrets.Clean(event.StoryID), tx.Secrets.Clean(event.StoryTitle)
		body, err := json.Marshal(event)
		if err != nil {
			return err
		}
		effect := store.Effect{TaskID: t.ID, Destination: store.RunHook, Action: store.Post, Body: string(body)}
		if err := tx.QueueEffect(ctx, effect); err != nil {
			return err
		}
	}
	return nil
}
