package discord_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

// serve registers some slash commands, and returns a function that gives one and has respond deal with it.
func serve(t *testing.T, fake *fakediscord.Server, client *discord.Client) (
	slash func(respond func(*discord.Interaction), channelID, name string, options ...string) fakechat.Answer,
) {
	t.Helper()
	options := []discord.SlashOption{
		{Name: "text", Description: "Text", Required: true},
		{Name: "loud", Description: "Loud", Switch: true},
		{Name: "body", Description: "Body"},
	}
	l := listen(t, client)
	must(t, client.RegisterCommands(t.Context(), next(t, l.applicationIDs), []discord.SlashCommand{
		{Name: "ping", Description: "Ping"},
		{Name: "set name", Description: "Name", Options: options},
		{Name: "set mode on", Description: "On", Options: options},
		{Name: "set mode off", Description: "Off"},
	}))
	return func(respond func(*discord.Interaction), channelID, name string, options ...string) fakechat.Answer {
		answer := make(chan fakechat.Answer, 1)
		go func() { answer <- fake.Slash(t, channelID, alice, name, options...) }()
		respond(next(t, l.interactions))
		return next(t, answer)
	}
}

func TestSlashCommands(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	thread, slash := openThread(t, client), serve(t, fake, client)
	echo := func(used *discord.Interaction) {
		head := fmt.Sprintf("%s %q %q", used.CommandName(), used.Option("text"), used.Option("loud"))
		must(t, client.Acknowledge(t.Context(), used))
		must(t, client.Respond(t.Context(), used, discord.Message{Head: head, Body: used.Option("body")}))
	}
	for _, test := range []struct {
		channel, name string
		options       []string
		want          string
	}{
		{fake.ChannelID, "set name", []string{`text:a "b"`}, `set name "a \"b\"" ""`},
		{thread, "set mode on", []string{"text:x", "loud:true"}, `set mode on "x" "true"`},
		{fake.ChannelID, "set mode off", nil, `set mode off "" ""`},
		{fake.ChannelID, "ping", nil, `ping "" ""`},
	} {
		if got := slash(echo, test.channel, test.name, test.options...); got.Content != test.want || got.Private {
			t.Errorf("/%s: got %+v, want %s for all to see", test.name, got, test.want)
		}
	}
	want := []string{"ping", "set name", "set mode on", "set mode off"}
	if got := fake.SlashCommands(); !slices.Equal(got, want) {
		t.Errorf("registered %q, want %q", got, want)
	}

	long := strings.Repeat("@everyone ", 500)
	got := slash(echo, thread, "set name", "text:@everyone", "body:"+long)
	if got.Pings || !strings.Contains(got.Text(), long) {
		t.Errorf("got %+v, want the body attached and no ping", got)
	}
}

func TestAnAcknowledgementThatLandsUnconfirmedCountsOnlyForItsSender(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	fake.LoseAcknowledgement()
	serve(t, fake, client)(func(used *discord.Interaction) {
		elsewhere := *used
		_ = wantError(t, client.Acknowledge(t.Context(), used), discord.Outage, "502")
		must(t, client.Acknowledge(t.Context(), used))
		_ = wantError(t, client.Acknowledge(t.Context(), &elsewhere), discord.Refused, "already been acknowledged")
		must(t, client.Respond(t.Context(), used, discord.Message{Head: "pong"}))
	}, fake.ChannelID, "ping")
}
