package store

import (
	"context"
	"strconv"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// ChatChannel is a channel of a chat service. Cards, bookmarks and commands are kept for each channel,
// so that a new one in the config starts afresh.
type ChatChannel struct {
	Service Destination
	ID      string
}

// Card is a task's status message in a chat channel.
type Card struct {
	Channel ChatChannel
	TaskID  string
	// MessageID is also the id of the card's thread.
	MessageID string
	Thread    ThreadState
	Shown     Shown
}

// ThreadState says where a task's details go.
type ThreadState string

// The states of a card's thread.
const (
	ThreadUntried ThreadState = "untried"
	ThreadOpen    ThreadState = "open"
	ThreadRefused ThreadState = "refused" // details go to the channel
)

// Shown records what a card showed when it was last updated.
type Shown struct {
	// Digest stands for the message's text and buttons.
	Digest string
	// UpdatedAt and EventID are the task's UpdatedAt and its last event at the time.
	UpdatedAt time.Time
	EventID   int64
}

const (
	// inChannel takes a channel's service and id as the first two arguments of its query.
	inChannel = ` WHERE service = $1 AND channel_id = $2 `

	cardColumnNames = `service, channel_id, task_id, message_id, thread, shown_digest, shown_update, shown_event_id`
	lastEventOfCard = `(SELECT coalesce(max(id), 0) FROM events WHERE events.task_id = chatops_cards.task_id)`
	cardsWithTasks  = ` FROM chatops_cards JOIN tasks ON tasks.id = task_id` + inChannel
)

func cardColumns(c *Card) []any {
	return []any{
		&c.Channel.Service, &c.Channel.ID, &c.TaskID, &c.MessageID, &c.Thread,
		&c.Shown.Digest,
		Millis(&c.Shown.UpdatedAt),
		&c.Shown.EventID,
	}
}

// AddCard stores a task's first card in a channel.
func (tx *Tx) AddCard(ctx context.Context, card Card) error {
	return tx.Exec(ctx, `INSERT INTO chatops_cards (`+cardColumnNames+`) VALUES (`+placeholders(8)+`)`,
		cardColumns(&card)...)
}

// SaveCardThread stores a card's Thread, and nothing else of it.
func (tx *Tx) SaveCardThread(ctx context.Context, card Card) error {
	return tx.Exec(ctx, `UPDATE chatops_cards SET thread = $4`+inChannel+`AND task_id = $3`,
		card.Channel.Service, card.Channel.ID, card.TaskID, card.Thread)
}

// SaveCardShown stores a card's Shown, and nothing else of it.
func (tx *Tx) SaveCardShown(ctx context.Context, card Card) error {
	const query = `UPDATE chatops_cards SET (shown_digest, shown_update, shown_event_id) = ($4, $5, $6)` +
		inChannel + `AND task_id = $3`
	return tx.Exec(ctx, query, card.Channel.Service, card.Channel.ID, card.TaskID,
		card.Shown.Digest, Millis(&card.Shown.UpdatedAt), card.Shown.EventID)
}

// Card returns a task's card in a channel.
func (q Queries) Card(ctx context.Context, channel ChatChannel, taskID string) (Card, error) {
	const query = `SELECT ` + cardColumnNames + ` FROM chatops_cards` + inChannel + `AND task_id = $3`
	return One(ctx, q, cardColumns, query, channel.Service, channel.ID, taskID)
}

// TaskOfThread returns the id of the task whose card in a channel has that thread, or "".
func (q Queries) TaskOfThread(ctx context.Context, channel ChatChannel, threadID string) (string, error) {
	const query = `SELECT task_id FROM chatops_cards` + inChannel + `AND message_id = $3`
	return OrZero(One(ctx, q, Single[string], query, channel.Service, channel.ID, threadID))
}

// OutdatedCards returns the cards whose tasks have changed since they were shown.
// Each card has its present Digest, but the task's current UpdatedAt and EventID.
func (q Queries) OutdatedCards(ctx context.Context, channel ChatChannel) ([]Card, error) {
	const query = `SELECT service, channel_id, task_id, message_id, thread, shown_digest, updated_at, ` +
		lastEventOfCard + cardsWithTasks +
		`AND (shown_update <> updated_at OR shown_event_id <> ` + lastEventOfCard + `) ORDER BY updated_at`
	return All(ctx, q, cardColumns, query, channel.Service, channel.ID)
}

// ActiveThreads returns the threads of the tasks that have not ended, or have changed since the given time.
func (q Queries) ActiveThreads(ctx context.Context, channel ChatChannel, since time.Time) ([]string, error) {
	const query = `SELECT message_id` + cardsWithTasks + `AND (updated_at >= $3 OR status NOT IN ($4, $5, $6, $7))`
	return All(ctx, q, Single[string], query, channel.Service, channel.ID,
		Millis(&since), task.Succeeded, task.Failed, task.Rejected, task.Cancelled)
}

// LastEventAmong returns a task's newest event of one of the kinds, or the zero event.
func (q Queries) LastEventAmong(ctx context.Context, taskID string, kinds ...task.EventKind) (task.Event, error) {
	var args []any
	for _, kind := range kinds {
		args = append(args, kind)
	}
	where := `WHERE kind IN (` + placeholders(len(kinds)) + `) AND task_id = $` + strconv.Itoa(len(kinds)+1)
	return OrZero(One(ctx, q, eventColumns, selectEvents+where+` ORDER BY id DESC LIMIT 1`, append(args, taskID)...))
}
