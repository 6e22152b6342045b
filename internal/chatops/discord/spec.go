package discord

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	api "github.com/openswarm/openswarm/pkg/discord"
)

// allowedUsersVariable is where the TypeScript OpenSwarm has discord.allowedUsers.
const allowedUsersVariable = "DISCORD_ALLOWED_USERS"

// Spec returns the entry for Discord in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{
		Name: Name, Title: "Discord",
		NewSection:     func() config.Section { return &Config{} },
		TokenVariables: []string{"DISCORD_TOKEN"},
		IgnoredKeys:    []string{"webhookUrl"},
		OpenChat:       open,
		Doctor:         examine,
		Setup: &integration.Setup{
			Pitch: "With Discord, a bot asks for approvals and reports in a channel. Create an application at\n" +
				api.Portal + ". Under Bot, turn on Message Content Intent and choose Reset Token.",
			TokenPrefix: "Bot ",
			ChoiceFlag: integration.Flag{
				Name: "discord-channel", Usage: "the `id` of the bot's channel (default the only one)",
			},
			URLFlag: integration.Flag{
				Name: "discord-api-url", Usage: "the `address` that replaces https://discord.com",
			},
			Ask: ask,
		},
	}
}

// Config is the block discord of the config.
type Config struct {
	Token        config.Secret    `yaml:"token"`
	ChannelID    string           `yaml:"channelId"`
	AllowedUsers config.OneOrMany `yaml:"allowedUsers"`
	AllowedRoles config.OneOrMany `yaml:"allowedRoles"`
	APIURL       string           `yaml:"apiUrl"`
}

// On reports whether there is a token.
func (c *Config) On() bool { return c.Token != "" }

// Validate implements [config.Section].
func (c *Config) Validate(check config.Checker) {
	if !check.IsWritten("allowedUsers") {
		c.AllowedUsers = config.OneOrMany{check.Env()[allowedUsersVariable]}
	}
	c.AllowedUsers, c.AllowedRoles = config.SplitAtCommas(c.AllowedUsers...), config.SplitAtCommas(c.AllowedRoles...)
	warnOfNames := func(key string, ids ...string) {
		if !areIDs(ids) {
			check.Warn(key,
				"a name has no effect; copy the id, which has only digits, from its menu in Discord's developer mode")
		}
	}
	warnOfNames("channelId", c.ChannelID)
	warnOfNames("allowedUsers", c.AllowedUsers...)
	warnOfNames("allowedRoles", c.AllowedRoles...)
	check.URL("apiUrl", c.APIURL)
	switch {
	case c.On() && c.ChannelID == "":
		check.Fail("", "channelId is missing; copy it from the channel's menu in Discord's developer mode")
	case !c.On() && c.ChannelID != "":
		check.Warn("", "token is empty, so Discord is off")
	case c.On() && len(c.AllowedUsers)+len(c.AllowedRoles) == 0:
		check.Warn("", "allowedUsers and allowedRoles are empty, so nobody can command the bot")
	}
}

func areIDs(words []string) bool { return strings.Trim(strings.Join(words, ""), "0123456789") == "" }

func open(deps integration.Deps) (chatops.Transport, chatops.Commanders, error) {
	cfg := config.SectionOf[*Config](deps.Config)
	transport, err := New(Options{
		Token: string(cfg.Token), ChannelID: cfg.ChannelID, APIURL: cfg.APIURL, Logger: deps.Logger,
	})
	if err != nil {
		return nil, chatops.Commanders{}, err
	}
	return transport, chatops.Commanders{Users: cfg.AllowedUsers, Roles: cfg.AllowedRoles}, nil
}

func examine(ctx context.Context, deps integration.Deps, findings integration.Findings) {
	cfg := config.SectionOf[*Config](deps.Config)
	app, err := api.OpenApplication(ctx, string(cfg.Token), cfg.APIURL)
	var channels []api.Channel
	if err == nil {
		channels, err = app.Channels(ctx)
	}
	if err != nil {
		findings.Fail("the bot cannot be used", err.Error())
		return
	}
	if !app.ReadsCommands {
		findings.Fail("the bot cannot read commands", api.TurnIntentOn)
	}
	at := slices.IndexFunc(channels, func(c api.Channel) bool { return c.ID == cfg.ChannelID })
	if at < 0 {
		findings.Fail("the bot is in no server with the text channel "+cfg.ChannelID,
			"invite it with "+app.InviteLink+" or correct discord.channelId")
		return
	}
	switch channel := channels[at]; {
	case len(channel.Lacks) > 0:
		findings.Fail("the bot cannot work in "+channel.String(),
			"in the channel's permissions, allow it "+strings.Join(channel.Lacks, ", "))
	case len(channel.LacksForThreads) > 0:
		findings.Warn("tasks get no threads in "+channel.String(),
			"in the channel's permissions, allow the bot "+strings.Join(channel.LacksForThreads, ", "))
	case app.ReadsCommands:
		findings.Pass(app.Name + " works in " + channel.String())
	}
}

func ask(ctx context.Context, iv integration.Interview) {
	var app *api.Application
	token := iv.ObtainToken(func(token string) (err error) {
		app, err = api.OpenApplication(ctx, token, iv.URL())
		return err
	})
	if token == "" {
		return
	}
	iv.Tell("This link invites %s to a server:\n  %s", app.Name, app.InviteLink)
	if !app.ReadsCommands {
		iv.Tell("It cannot read commands yet. %s", api.TurnIntentOn)
	}
	channels := awaitChannels(ctx, iv, app)
	if len(channels) == 0 {
		iv.LeaveOut("the bot can post in no channel")
		return
	}
	channel := iv.Pick("Channel", channels)
	if channel == "" {
		return
	}
	iv.SetToken("token", token)
	iv.Set("channelId", channel)
	iv.SetList("allowedUsers", askWhoCommands(iv, app))
	iv.Set("apiUrl", iv.URL())
}

// awaitChannels returns the channels in which the bot can work, and gives the person time to invite it.
func awaitChannels(ctx context.Context, iv integration.Interview, app *api.Application) []integration.Option {
	const question = "It can post in no channel yet. Invite it and press Enter, or type none"
	for {
		channels, err := app.Channels(ctx)
		if err != nil {
			iv.Tell("  %v", err)
		}
		var usable []integration.Option
		for _, channel := range channels {
			if len(channel.Lacks) == 0 {
				usable = append(usable, integration.Option{
					Value: channel.ID, Label: channel.String() + " (" + channel.ID + ")",
				})
			}
		}
		if len(usable) > 0 || iv.Ask(question, "look again") == "" || !iv.Interactive() {
			return usable
		}
	}
}

func askWhoCommands(iv integration.Interview, app *api.Application) []string {
	suggestion := iv.Env()[allowedUsersVariable]
	if suggestion == "" {
		iv.Tell("The bot's owner has the user id %s.", app.OwnerID)
	}
	for {
		ids := config.SplitAtCommas(iv.Ask("Ids of the users who may command it", cmp.Or(suggestion, app.OwnerID)))
		if areIDs(ids) || !iv.Interactive() {
			return ids
		}
		iv.Tell("  An id has only digits. With Developer Mode on, it is in the menu of a user.")
	}
}
