package store

import (
	"context"

	"github.com/openswarm/openswarm/pkg/task"
)

const selectEvents = `SELECT id, task_id, kind, stage, text, actions, happened_at FROM events `

func eventColumns(e *task.Event) []any {
	return []any{&e.ID, &e.TaskID, &e.Kind, &e.Stage, &e.Text, JSON(&e.Actions), Millis(&e.Time)}
}

// AddEvent stores an event and sets its ID.
func (tx *Tx) AddEvent(ctx context.Context, event *task.Event) error {
	id, err := tx.Next(ctx, "event")
	if err != nil {
		return err
	}
	event.ID = id
	return tx.Exec(ctx,
		`INSERT INTO events (id, task_id, kind, stage, text, actions, happened_at) VALUES (`+placeholders(7)+`)`,
		eventColumns(event)...)
}

// Event returns one event.
func (q Queries) Event(ctx context.Context, id int64) (task.Event, error) {
	return One(ctx, q, eventColumns, selectEvents+`WHERE id = $1`, id)
}

// EventsOf returns a task's events after the one with the given id, oldest first.
func (q Queries) EventsOf(ctx context.Context, taskID string, after int64) ([]task.Event, error) {
	return All(ctx, q, eventColumns, selectEvents+`WHERE task_id = $1 AND id > $2 ORDER BY id`, taskID, after)
}

// EventsAfter returns all events after the one with the given id, oldest first.
func (q Queries) EventsAfter(ctx context.Context, after int64) ([]task.Event, error) {
	return All(ctx, q, eventColumns, selectEvents+`WHERE id > $1 ORDER BY id`, after)
}

// LastEventID returns the id of the newest event, or 0.
func (q Queries) LastEventID(ctx context.Context) (int64, error) {
	return One(ctx, q, Single[int64], `SELECT coalesce(max(id), 0) FROM events`)
}
