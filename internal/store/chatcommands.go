package store

import "context"

// ChatCommand is a command from a chat channel that has been read and not yet answered.
type ChatCommand struct {
	// ID is the id of the command's message or interaction, and Position orders the command in its channel.
	ID       string
	Position int64
	// Command and Reply are as the inbox has encoded them. Reply is empty until the command has a reply.
	Command, Reply string
	// Applied says that the command has taken effect.
	Applied bool
}

// commandKey is the key, and commandRef the value, under which a context names the command that it serves.
type (
	commandKey struct{}
	commandRef struct {
		channel ChatChannel
		id      string
	}
)

// WithCommand returns a context under which each transaction that writes also marks a [ChatCommand]
// as applied. The command's effect and that mark are then stored together or not at all.
func WithCommand(ctx context.Context, channel ChatChannel, id string) context.Context {
	return context.WithValue(ctx, commandKey{}, commandRef{channel: channel, id: id})
}

// WithoutCommand undoes [WithCommand] and [WithRequest], for a step that comes before the last write and is safe to
// repeat.
func WithoutCommand(ctx context.Context) context.Context {
	return context.WithValue(ctx, commandKey{}, nil)
}

func (tx *Tx) markCommandApplied(ctx context.Context) error {
	command, ok := ctx.Value(commandKey{}).(commandRef)
	if !ok || !tx.Changed {
		return nil
	}
	return tx.Exec(ctx, `UPDATE chatops_commands SET applied = $4`+inChannel+`AND id = $3`,
		command.channel.Service, command.channel.ID, command.id, true)
}

// AddChatCommand stores a command that was given in a channel or its threads, unless it is stored already.
func (tx *Tx) AddChatCommand(ctx context.Context, channel ChatChannel, c ChatCommand) error {
	return tx.Exec(ctx, `INSERT INTO chatops_commands (service, channel_id, id, sort_key, command, applied, reply)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (service, channel_id, id) DO NOTHING`,
		channel.Service, channel.ID, c.ID, c.Position, c.Command, c.Applied, c.Reply)
}

// SaveChatReply stores the reply to a command.
func (tx *Tx) SaveChatReply(ctx context.Context, channel ChatChannel, id, reply string) error {
	return tx.Exec(ctx, `UPDATE chatops_commands SET reply = $4`+inChannel+`AND id = $3`,
		channel.Service, channel.ID, id, reply)
}

// DropChatCommand forgets a command, if it is stored.
func (tx *Tx) DropChatCommand(ctx context.Context, channel ChatChannel, id string) error {
	return tx.Exec(ctx, `DELETE FROM chatops_commands`+inChannel+`AND id = $3`, channel.Service, channel.ID, id)
}

// ChatCommands returns the stored commands of a channel, oldest first.
func (q Queries) ChatCommands(ctx context.Context, channel ChatChannel) ([]ChatCommand, error) {
	const query = `SELECT id, sort_key, command, applied, reply FROM chatops_commands` + inChannel + `ORDER BY sort_key`
	columns := func(c *ChatCommand) []any { return []any{&c.ID, &c.Position, &c.Command, &c.Applied, &c.Reply} }
	return All(ctx, q, columns, query, channel.Service, channel.ID)
}

// Bookmark returns the position up to which a channel and its threads have been read, or 0.
func (q Queries) Bookmark(ctx context.Context, channel ChatChannel) (int64, error) {
	const query = `SELECT bookmark FROM chatops_bookmarks` + inChannel
	return OrZero(One(ctx, q, Single[int64], query, channel.Service, channel.ID))
}

// SaveBookmark stores the position up to which a channel and its threads have been read.
func (tx *Tx) SaveBookmark(ctx context.Context, channel ChatChannel, bookmark int64) error {
	return tx.Exec(ctx, `INSERT INTO chatops_bookmarks (service, channel_id, bookmark) VALUES ($1, $2, $3)
		ON CONFLICT (service, channel_id) DO UPDATE SET bookmark = excluded.bookmark`,
		channel.Service, channel.ID, bookmark)
}
