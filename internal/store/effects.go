package store

import (
	"context"
	"time"
)

// Destination is where effects go: the name of an integration, or [RunHook].
type Destination string

// RunHook is the address that a workflow's run names.
const RunHook Destination = "run_hook"

// Action is the one write that an effect makes.
type Action string

// The actions. Post is for any destination, CheckPublication for a code host, and the others for a tracker.
const (
	Post          Action = "post" // a comment or message about the event
	MoveToStarted Action = "move_to_started"
	MoveToReview  Action = "move_to_review"
	MoveToDone    Action = "move_to_done"
	MoveBack      Action = "move_back"
	// MoveToJoined is MoveToReview for a sub-issue, which stays open in a team with no such state.
	MoveToJoined   Action = "move_to_joined"
	CreateSubIssue Action = "create_sub_issue"
	AttachPR       Action = "attach_pr"
	AddStuck       Action = "add_stuck"
	// Look writes nothing. It notes how an issue stands, so that only a later change revives its task.
	Look        Action = "look"
	RemoveStuck Action = "remove_stuck"

	// CheckPublication writes nothing. It finds what a task that was given up has left at its code host.
	CheckPublication Action = "check_publication"
)

// Effect is a write to the outside, queued with the event that caused it.
type Effect struct {
	ID          int64
	EventID     int64
	TaskID      string
	Destination Destination
	Action      Action
	// Thread is the review thread that a post to a code host answers, or 0.
	Thread int64
	// UUID lets the destination recognise a repeat.
	UUID string
	// Body is what to send, where the event does not tell.
	Body string

	// Tries and FirstTriedAt are stored before each try, so more than one try
	// means that the write may already have landed.
	Tries        int
	FirstTriedAt time.Time
	DueAt        time.Time
	// SettledAt is when it was delivered, or refused for good.
	SettledAt time.Time
}

const effectColumnNames = `id, event_id, task_id, destination, action, thread, uuid, tries, first_tried_at,
	due_at, settled_at, body`

func effectColumns(e *Effect) []any {
	return []any{
		&e.ID, &e.EventID, &e.TaskID, &e.Destination, &e.Action, &e.Thread, &e.UUID, &e.Tries,
		Millis(&e.FirstTriedAt),
		Millis(&e.DueAt),
		Millis(&e.SettledAt),
		&e.Body,
	}
}

// AddEffect queues an effect.
func (tx *Tx) AddEffect(ctx context.Context, effect Effect) error {
	id, err := tx.Next(ctx, "effect")
	if err != nil {
		return err
	}
	effect.ID = id
	return tx.Exec(ctx, `INSERT INTO effects (`+effectColumnNames+`) VALUES (`+placeholders(12)+`)`,
		effectColumns(&effect)...)
}

// SaveEffect stores how the delivery of an effect stands.
func (tx *Tx) SaveEffect(ctx context.Context, effect Effect) error {
	return tx.Exec(ctx, `UPDATE effects SET (`+effectColumnNames+`) = (`+placeholders(12)+`) WHERE id = $1`,
		effectColumns(&effect)...)
}

// NextEffect returns a task's oldest unsettled effect at a destination, or [ErrNotFound].
func (q Queries) NextEffect(ctx context.Context, taskID string, to Destination) (Effect, error) {
	return One(ctx, q, effectColumns, `SELECT `+effectColumnNames+` FROM effects
		WHERE destination = $1 AND task_id = $2 AND `+unsettled+` ORDER BY id LIMIT 1`, to, taskID)
}

// NextEffects returns the [Queries.NextEffect] of every task at every destination, oldest first.
func (q Queries) NextEffects(ctx context.Context) ([]Effect, error) {
	return All(ctx, q, effectColumns, `SELECT `+effectColumnNames+` FROM effects WHERE id IN
		(SELECT min(id) FROM effects `+q.indexedBy("effects_unsettled")+` WHERE `+unsettled+` GROUP BY destination, task_id)
		ORDER BY id`)
}

// unsettled is the condition of the index effects_unsettled. A query must spell it so for that index to apply.
const unsettled = `settled_at = 0`

// HurryEffects makes every unsettled effect due at once.
func (tx *Tx) HurryEffects(ctx context.Context) error {
	return tx.Exec(ctx, `UPDATE effects SET due_at = 0 WHERE due_at <> 0 AND `+unsettled)
}

// CountUnsettledEffects counts the effects that wait for delivery.
func (q Queries) CountUnsettledEffects(ctx context.Context) (int, error) {
	return One(ctx, q, Single[int], `SELECT count(*) FROM effects WHERE `+unsettled)
}

// TasksUnsettledAt returns the tasks with an effect that had not settled by the given time.
func (q Queries) TasksUnsettledAt(ctx context.Context, to Destination, at time.Time) ([]string, error) {
	return All(ctx, q, Single[string], `SELECT DISTINCT task_id FROM effects
		WHERE destination = $1 AND (settled_at = 0 OR settled_at >= $2)`, to, Millis(&at))
}

// IsEffect reports whether uuid belongs to one of our own effects.
func (q Queries) IsEffect(ctx context.Context, uuid string) (bool, error) {
	count, err := One(ctx, q, Single[int], `SELECT count(*) FROM effects WHERE uuid = $1`, uuid)
	return count > 0, err
}
