package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"
)

// acknowledgeWithin is how long Discord waits before it tells the person that an interaction has failed.
const acknowledgeWithin = 3 * time.Second

// interaction is what we read of a slash command or a click.
type interaction struct {
	ID            string                    `json:"id"`
	ApplicationID string                    `json:"application_id"`
	Token         string                    `json:"token"`
	Type          discordgo.InteractionType `json:"type"`
	ChannelID     string                    `json:"channel_id"`
	Channel       struct {
		ParentID string `json:"parent_id"`
	} `json:"channel"`
	// Member is empty in a direct message.
	Member member          `json:"member"`
	Data   interactionData `json:"data"`
}

// interactionData is a button, a command, or a part of a command.
type interactionData struct {
	CustomID string            `json:"custom_id"`
	Name     string            `json:"name"`
	Value    optionValue       `json:"value"`
	Options  []interactionData `json:"options"`
	// Type says, for a part of a command, whether it is a subcommand.
	Type discordgo.ApplicationCommandOptionType `json:"type"`
}

// optionValue is a JSON string, or any other value as it is spelt.
type optionValue string

func (v *optionValue) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(v))
	}
	*v = optionValue(data)
	return nil
}

// flatten returns the names of a command's subcommands, and the options of the last.
func (d interactionData) flatten() (subcommands []string, options []interactionData) {
	for options = d.Options; len(options) == 1 && options[0].Type <= discordgo.ApplicationCommandOptionSubCommandGroup; options = options[0].Options {
		subcommands = append(subcommands, options[0].Name)
	}
	return subcommands, options
}

type interactionResponse struct {
	Type discordgo.InteractionResponseType `json:"type"`
	Data struct {
		Content string                 `json:"content,omitempty"`
		Flags   discordgo.MessageFlags `json:"flags,omitempty"`
	} `json:"data"`
}

// acknowledge answers an interaction at once, however many commands wait, and
// queues it if it counts. One that Discord has shown as failed is not carried out.
func (l *listener) acknowledge(ctx context.Context, used *interaction) {
	c := l.client
	command := Command{UserID: used.Member.User.ID, UserName: used.Member.User.Username, interaction: used}
	if used.ChannelID != c.channelID {
		command.ThreadID = used.ChannelID
	}
	response := interactionResponse{Type: discordgo.InteractionResponseDeferredChannelMessageWithSource}
	switch used.Type {
	case discordgo.InteractionApplicationCommand:
		subcommands, _ := used.Data.flatten()
		command.Name, command.Args = used.Data.Name, strings.Join(subcommands, " ")
	case discordgo.InteractionMessageComponent:
		command.Args, response.Data.Flags = used.Data.CustomID, discordgo.MessageFlagsEphemeral
	default:
		return
	}

	switch {
	case used.ChannelID != c.channelID && used.Channel.ParentID != c.channelID:
		response.Data.Content = fmt.Sprintf("Nothing was done: the bot takes commands only in <#%s>.", c.channelID)
	case !l.admits(command, used.Member.Roles):
		response.Data.Content = "Nothing was done: you are not in `discord.allowedUsers`, and have no role in `discord.allowedRoles`."
	}
	refused := response.Data.Content != ""
	if refused {
		response.Type, response.Data.Flags = discordgo.InteractionResponseChannelMessageWithSource, discordgo.MessageFlagsEphemeral
	}
	switch failure := c.respond(ctx, used, response); {
	case failure == nil && !refused:
		l.enqueue(func(ctx context.Context) {
			// It may repeat a message that a failed catch-up left unread.
			l.advance(ctx, snowflakeOf(used.ID))
			l.handle(ctx, command)
		})
	case failure != nil && ctx.Err() == nil:
		c.logger.Warn("ignored a Discord click or slash command that could not be acknowledged", sender(command), zap.Error(failure))
	}
}

func (c *Client) respond(ctx context.Context, to *interaction, response interactionResponse) *Error {
	tries := 0
	return persist(ctx, acknowledgeWithin, func(ctx context.Context) *Error {
		_, err := sendJSON(ctx, c, c.oneOff(http.MethodPost, "interactions", to.ID, to.Token, "callback"), response)
		failure := c.classifyExtra(err)
		if tries++; tries > 1 && failure != nil && failure.code == discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged {
			return nil // by a try whose answer was lost
		}
		return failure
	})
}
