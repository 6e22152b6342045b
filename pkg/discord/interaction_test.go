package discord_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

func interactive(h *discord.Handlers) {
	record := h.Unknown
	h.Click = func(ctx context.Context, c discord.Command) discord.Message {
		record(ctx, c)
		return discord.Message{Head: c.UserName + " clicked " + c.Args}
	}
	h.Commands["set"] = func(_ context.Context, c discord.Command) discord.Message {
		return discord.Message{Head: fmt.Sprintf("%q %q %q", c.Args, c.Option("text"), c.Option("loud")), Body: c.Option("body")}
	}
	options := []discord.SlashOption{
		{Name: "text", Description: "Text", Required: true}, {Name: "loud", Description: "Loud", Switch: true}, {Name: "body", Description: "Body"},
	}
	h.Slash = []discord.SlashCommand{
		{Name: "ping", Description: "Ping"},
		{Name: "set name", Description: "Name", Options: options},
		{Name: "set mode on", Description: "On", Options: options},
		{Name: "set mode off", Description: "Off"},
	}
}

func TestSlashCommands(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	thread := openThread(t, client)
	l := listen(t, client, interactive)
	for _, test := range []struct {
		channel, name string
		options       []string
		want          string
	}{
		{fake.ChannelID, "set name", []string{`text:a "b"`}, `"name" "a \"b\"" ""`},
		{thread, "set mode on", []string{"text:x", "loud:true"}, `"mode on" "x" "true"`},
		{fake.ChannelID, "set mode off", nil, `"mode off" "" ""`},
		{fake.ChannelID, "ping", nil, "There is no reply."},
	} {
		if got := fake.Slash(t, test.channel, alice, test.name, test.options...); got.Content != test.want || got.Private {
			t.Errorf("/%s: got %+v, want %s for all to see", test.name, got, test.want)
		}
	}
	l.wantCommands(t, "ping")
	if got, want := fake.SlashCommands(), []string{"ping", "set name", "set mode on", "set mode off"}; !slices.Equal(got, want) {
		t.Errorf("registered %q, want %q", got, want)
	}
	long := strings.Repeat("@everyone ", 500)
	if got := fake.Slash(t, thread, alice, "set name", "text:@everyone", "body:"+long); got.Pings || !strings.Contains(got.Text(), long) {
		t.Errorf("got %+v, want the body attached and no ping", got)
	}
}

func TestOnlyAllowedPeopleInTheChannelMayClickOrSlash(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake, func(o *discord.Options) { o.AllowedRoles = []string{"77"} })
	_, err := client.Post(t.Context(), discord.Post{Message: discord.Message{Head: "hello", Buttons: []discord.Button{{ID: "go:1", Label: "Go"}}}})
	must(t, err)
	l := listen(t, client, interactive)
	stranger, message := fakediscord.User{ID: "2", Roles: []string{"78"}}, fake.Messages()[0]
	for _, test := range []struct {
		got  fakediscord.Answer
		want string
	}{
		{fake.Click(t, stranger, message, "Go"), "discord.allowedUsers"},
		{fake.Slash(t, fake.ChannelID, stranger, "ping"), "discord.allowedUsers"},
		{fake.Slash(t, "42", alice, "ping"), "only in <#" + fake.ChannelID + ">"},
		{fake.Click(t, fakediscord.User{ID: "3", Name: "bob", Roles: []string{"77"}}, message, "Go"), "bob clicked go:1"},
	} {
		if !test.got.Private || !strings.Contains(test.got.Content, test.want) {
			t.Errorf("got %+v, want %q in private", test.got, test.want)
		}
	}
	if got := next(t, l.commands); got.UserName != "bob" || got.Name != "" {
		t.Errorf("got %+v, want bob's click alone", got)
	}
}

func TestAnAcknowledgementThatLandsUnconfirmedStillCounts(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	l := listen(t, newClient(t, fake), interactive)
	fake.LoseAcknowledgement()
	fake.Slash(t, fake.ChannelID, alice, "ping")
	fake.Say(alice, "!last")
	l.wantCommands(t, "ping", "last")
}
