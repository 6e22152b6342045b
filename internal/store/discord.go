package store

import (
	"context"
	"strconv"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Card is a task's status message in a Discord channel.
type Card struct {
	ChannelID, TaskID string
	// MessageID is also the id of its thread.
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

// Shown is what a card was last brought up to.
type Shown struct {
	// Digest stands for the message's text and buttons.
	Digest string
	// UpdatedAt and EventID are the task's UpdatedAt and its last event at the time.
	UpdatedAt time.Time
	EventID   int64
}

const (
	cardColumnNames = `channel_id, task_id, message_id, thread, shown_digest, shown_update, shown_event_id`
	lastEventOfCard = `(SELECT coalesce(max(id), 0) FROM events WHERE events.task_id = discord_cards.task_id)`
	cardsWithTasks  = ` FROM discord_cards JOIN tasks ON tasks.id = task_id WHERE channel_id = $1 `
)

func cardColumns(c *Card) []any {
	return []any{&c.ChannelID, &c.TaskID, &c.MessageID, &c.Thread, &c.Shown.Digest, millis{&c.Shown.UpdatedAt}, &c.Shown.EventID}
}

// AddCard stores a task's first card in a channel.
func (tx *Tx) AddCard(ctx context.Context, card Card) error {
	return tx.exec(ctx, `INSERT INTO discord_cards (`+cardColumnNames+`) VALUES (`+placeholders(7)+`)`, cardColumns(&card)...)
}

// SaveCardThread stores a card's Thread, and nothing else of it.
func (tx *Tx) SaveCardThread(ctx context.Context, card Card) error {
	return tx.exec(ctx, `UPDATE discord_cards SET thread = $2 WHERE message_id = $1`, card.MessageID, card.Thread)
}

// SaveCardShown stores a card's Shown, and nothing else of it.
func (tx *Tx) SaveCardShown(ctx context.Context, card Card) error {
	return tx.exec(ctx, `UPDATE discord_cards SET (shown_digest, shown_update, shown_event_id) = ($2, $3, $4) WHERE message_id = $1`,
		card.MessageID, card.Shown.Digest, millis{&card.Shown.UpdatedAt}, card.Shown.EventID)
}

// Card returns a task's card in a channel.
func (q Queries) Card(ctx context.Context, channelID, taskID string) (Card, error) {
	return one(ctx, q, cardColumns, `SELECT `+cardColumnNames+` FROM discord_cards WHERE channel_id = $1 AND task_id = $2`, channelID, taskID)
}

// TaskOfThread returns the id of the task whose card in a channel has that thread, or "".
func (q Queries) TaskOfThread(ctx context.Context, channelID, threadID string) (string, error) {
	return orZero(one(ctx, q, single[string], `SELECT task_id FROM discord_cards WHERE channel_id = $1 AND message_id = $2`, channelID, threadID))
}

// OutdatedCards returns the cards whose tasks have changed since they were shown. Each
// comes with the Digest that it has, and the UpdatedAt and EventID that it is to reach.
func (q Queries) OutdatedCards(ctx context.Context, channelID string) ([]Card, error) {
	return all(ctx, q, cardColumns, `SELECT channel_id, task_id, message_id, thread, shown_digest, updated_at, `+lastEventOfCard+
		cardsWithTasks+`AND (shown_update <> updated_at OR shown_event_id <> `+lastEventOfCard+`) ORDER BY updated_at`, channelID)
}

// ActiveThreads returns the threads of the tasks that have not ended, or have changed since the given time.
func (q Queries) ActiveThreads(ctx context.Context, channelID string, since time.Time) ([]string, error) {
	return all(ctx, q, single[string], `SELECT message_id`+cardsWithTasks+`AND (updated_at >= $2 OR status NOT IN ($3, $4, $5, $6))`,
		channelID, millis{&since}, task.Succeeded, task.Failed, task.Rejected, task.Cancelled)
}

// LastEventAmong returns a task's newest event of one of the kinds, or the zero event.
func (q Queries) LastEventAmong(ctx context.Context, taskID string, kinds ...task.EventKind) (task.Event, error) {
	var args []any
	for _, kind := range kinds {
		args = append(args, kind)
	}
	where := `WHERE kind IN (` + placeholders(len(kinds)) + `) AND task_id = $` + strconv.Itoa(len(kinds)+1)
	return orZero(one(ctx, q, eventColumns, selectEvents+where+` ORDER BY id DESC LIMIT 1`, append(args, taskID)...))
}

// Bookmark returns how far a channel and its threads have been read, or 0.
func (q Queries) Bookmark(ctx context.Context, channelID string) (int64, error) {
	return orZero(one(ctx, q, single[int64], `SELECT bookmark FROM discord_bookmarks WHERE channel_id = $1`, channelID))
}

// SaveBookmark stores how far a channel and its threads have been read.
func (tx *Tx) SaveBookmark(ctx context.Context, channelID string, bookmark int64) error {
	return tx.exec(ctx, `INSERT INTO discord_bookmarks (channel_id, bookmark) VALUES ($1, $2)
		ON CONFLICT (channel_id) DO UPDATE SET bookmark = excluded.bookmark`, channelID, bookmark)
}
