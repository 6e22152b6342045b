package discord

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/bwmarrin/discordgo"
)

// Interaction is what we read of a slash command or a click.
type Interaction struct {
	ID            string                    `json:"id"`
	ApplicationID string                    `json:"application_id"`
	Token         string                    `json:"token"`
	Type          discordgo.InteractionType `json:"type"`
	ChannelID     string                    `json:"channel_id"`
	Channel       struct {
		ParentID string `json:"parent_id"`
	} `json:"channel"`
	// Member is empty in a direct message.
	Member Member          `json:"member"`
	Data   interactionData `json:"data"`

	// callbacks counts the tries at acknowledging or refusing the interaction.
	callbacks int
}

// IsClick reports whether a button was clicked.
func (i *Interaction) IsClick() bool { return i.Type == discordgo.InteractionMessageComponent }

// IsSlashCommand reports whether a slash command was used.
func (i *Interaction) IsSlashCommand() bool { return i.Type == discordgo.InteractionApplicationCommand }

// ButtonID returns the [Button.ID] of a click.
func (i *Interaction) ButtonID() string { return i.Data.CustomID }

// CommandName returns the [SlashCommand.Name] of a slash command.
func (i *Interaction) CommandName() string {
	subcommands, _ := i.Data.flatten()
	return strings.Join(append([]string{i.Data.Name}, subcommands...), " ")
}

// Option returns an option of a slash command: "" if it was left out, and "true" or "false" for a switch.
func (i *Interaction) Option(name string) string {
	_, given := i.Data.flatten()
	for _, option := range given {
		if option.Name == name {
			return string(option.Value)
		}
	}
	return ""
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
	options = d.Options
	for len(options) == 1 && options[0].Type <= discordgo.ApplicationCommandOptionSubCommandGroup {
		subcommands = append(subcommands, options[0].Name)
		options = options[0].Options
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

// Acknowledge tells Discord that a response will follow, which it must hear within three seconds. The response
// to a click is private. Acknowledge makes one try, and fails with an [*Error]. It may be tried again, but
// not concurrently.
func (c *Client) Acknowledge(ctx context.Context, used *Interaction) error {
	response := interactionResponse{Type: discordgo.InteractionResponseDeferredChannelMessageWithSource}
	if used.IsClick() {
		response.Data.Flags = discordgo.MessageFlagsEphemeral
	}
	return c.callBack(ctx, used, response)
}

// Refuse is like [Client.Acknowledge], but responds at once, with Markdown that only the author sees.
func (c *Client) Refuse(ctx context.Context, used *Interaction, markdown string) error {
	response := interactionResponse{Type: discordgo.InteractionResponseChannelMessageWithSource}
	response.Data.Content, response.Data.Flags = markdown, discordgo.MessageFlagsEphemeral
	return c.callBack(ctx, used, response)
}

func (c *Client) callBack(ctx context.Context, used *Interaction, response interactionResponse) error {
	used.callbacks++
	_, err := sendJSON(ctx, c, c.oneOff(http.MethodPost, "interactions", used.ID, used.Token, "callback"), response)
	if err == nil {
		return nil
	}
	failure := c.classifyExtra(err)
	if used.callbacks > 1 && failure.code == discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged {
		return nil // An earlier try has landed, and its answer was lost.
	}
	return failure
}

// WasAcknowledged reports whether any process has acknowledged the interaction. Once its token has expired,
// after a quarter of an hour, the answer is false. It makes one try, and fails with an [*Error].
func (c *Client) WasAcknowledged(ctx context.Context, used *Interaction) (bool, error) {
	_, err := get[ChannelMessage](ctx, c, c.responseRoute(http.MethodGet, used), nil)
	if failure := c.classifyExtra(err); failure != nil && failure.Kind != Unavailable {
		return false, failure
	}
	return err == nil, nil
}

// Respond sets the response to an interaction that has been acknowledged. It is safe to repeat, makes one try,
// and fails with an [*Error].
func (c *Client) Respond(ctx context.Context, used *Interaction, message Message) error {
	if _, err := c.submit(ctx, c.responseRoute(http.MethodPatch, used), compose(message, "")); err != nil {
		return c.classifyExtra(err)
	}
	return nil
}

// responseRoute leads to the bot's response to an interaction, which exists from its acknowledgement.
func (c *Client) responseRoute(method string, to *Interaction) route {
	return c.oneOff(method, "webhooks", to.ApplicationID, to.Token, "messages", "@original")
}
