package discord

import (
	"context"
	"encoding/json"

	"github.com/openswarm/openswarm/internal/chatops"
	api "github.com/openswarm/openswarm/pkg/discord"
)

// interaction is a [chatops.Interaction].
// Its JSON has the form that Discord sends, without the fields that we do not read.
type interaction struct {
	client *api.Client
	used   *api.Interaction
}

func (t *Transport) incomingInteraction(used *api.Interaction) chatops.Incoming {
	member := used.Member
	incoming := chatops.Incoming{
		ID: used.ID, Position: chatops.Position(api.ParseSnowflake(used.ID)),
		Kind: chatops.Slashed, Text: used.CommandName(),
		User:        chatops.User{ID: member.User.ID, Name: member.User.Username, Roles: member.Roles},
		ThreadID:    t.threadOf(used.ChannelID),
		Elsewhere:   used.ChannelID != t.channelID && used.Channel.ParentID != t.channelID,
		Interaction: interaction{client: t.client, used: used},
	}
	if used.IsClick() {
		incoming.Kind, incoming.Text = chatops.Clicked, used.ButtonID()
	}
	return incoming
}

// DecodeInteraction implements [chatops.Transport].
func (t *Transport) DecodeInteraction(data []byte) (chatops.Interaction, error) {
	var used api.Interaction
	if err := json.Unmarshal(data, &used); err != nil {
		return nil, err
	}
	return interaction{client: t.client, used: &used}, nil
}

func (i interaction) MarshalJSON() ([]byte, error) { return json.Marshal(i.used) }

func (i interaction) Option(name string) string { return i.used.Option(name) }

func (i interaction) Acknowledge(ctx context.Context) error {
	return neutralError(i.client.Acknowledge(ctx, i.used))
}

func (i interaction) Refuse(ctx context.Context, markup string) error {
	return neutralError(i.client.Refuse(ctx, i.used, markup))
}

func (i interaction) WasAcknowledged(ctx context.Context) (bool, error) {
	acknowledged, err := i.client.WasAcknowledged(ctx, i.used)
	return acknowledged, neutralError(err)
}

func (i interaction) Respond(ctx context.Context, message chatops.Message) error {
	return neutralError(i.client.Respond(ctx, i.used, messageFor(message)))
}
