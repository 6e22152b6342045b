package inbox

import (
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// maxAge is how long a missed command can be taken to be what its author still wants.
const maxAge = 10 * time.Minute

var commandSyntax = lazyregexp.New(`(?s)^!(\pL[^\s\p{Z}]*)(.*)$`)

// Command is what a commander has asked of the bot: a message of the form "!name arguments", a slash command,
// a click, or any other message in one of the bot's threads.
type Command struct {
	// Name is in lower case, without the "!" or "/". It is empty for a click or a reply.
	Name string
	// Args is the rest of the message as it was typed, without the space around it.
	// For a slash command it is the rest of its name, and for a click the button's ID.
	Args     string
	UserID   string
	UserName string
	// Attachments are the files of a message.
	Attachments []chatops.Attachment
	// ThreadID is empty in the channel itself.
	ThreadID string
	// MissedAt is when the command was written, if that was while the bot was away, and else zero.
	MissedAt time.Time

	id          string
	position    chatops.Position
	interaction chatops.Interaction
	// owedReply is set if an earlier process has carried the command out.
	owedReply chatops.Message
}

// IsClick reports whether the command is a click on a button.
func (c Command) IsClick() bool { return c.Name == "" && c.interaction != nil }

// Option returns an option of a slash command: "" if it was left out, and "true" or "false" for a switch.
func (c Command) Option(name string) string {
	if c.interaction == nil {
		return ""
	}
	return c.interaction.Option(name)
}

func (c Command) isTooOld() bool { return !c.MissedAt.IsZero() && time.Since(c.MissedAt) > maxAge }

// isChatter reports whether a message is talk in the channel itself, which is not meant for the bot.
func (c Command) isChatter() bool { return c.Name == "" && c.ThreadID == "" && c.interaction == nil }

func (c Command) author() zap.Field {
	return zap.Dict("user", zap.String("id", c.UserID), zap.String("name", c.UserName))
}

func (in *inbox) parse(incoming chatops.Incoming) Command {
	command := Command{
		Args: strings.TrimSpace(incoming.Text), UserID: incoming.User.ID, UserName: incoming.User.Name,
		ThreadID: incoming.ThreadID, id: incoming.ID, position: incoming.Position, interaction: incoming.Interaction,
		Attachments: incoming.Attachments,
	}
	switch incoming.Kind {
	case chatops.Written:
		if parts := commandSyntax().FindStringSubmatch(command.Args); parts != nil {
			command.Name, command.Args = strings.ToLower(parts[1]), strings.TrimSpace(parts[2])
		}
	case chatops.Slashed:
		command.Name, command.Args, _ = strings.Cut(command.Args, " ")
	case chatops.Clicked:
	}
	if incoming.Missed {
		command.MissedAt = in.Transport.TimeOf(incoming.Position)
	}
	return command
}
