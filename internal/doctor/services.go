package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/discordapp"
	"github.com/openswarm/openswarm/internal/tracker"
)

func (e *exam) checkLinear(ctx context.Context, n *notes) {
	if e.cfg.Linear.APIKey == "" {
		n.skip("not configured; tasks come from `openswarm task add`")
	} else if err := tracker.CheckAccess(ctx, e.cfg.Linear); err != nil {
		n.fail("its issues cannot be worked on", err.Error())
	} else {
		n.pass("may read and write the issues of " + strings.Join(e.cfg.Linear.Teams, ", "))
	}
}

func (e *exam) checkDiscord(ctx context.Context, n *notes) {
	cfg := e.cfg.Discord
	if cfg.Token == "" {
		n.skip("not configured; approvals are on the command line and the dashboard")
		return
	}
	bot, err := discordapp.Open(ctx, cfg.Token, cfg.APIURL)
	var channels []discordapp.Channel
	if err == nil {
		channels, err = bot.Channels(ctx)
	}
	if err != nil {
		n.fail("the bot cannot be used", err.Error())
		return
	}
	if !bot.ReadsCommands {
		n.fail("the bot cannot read commands", discordapp.TurnIntentOn)
	}
	at := slices.IndexFunc(channels, func(c discordapp.Channel) bool { return c.ID == cfg.ChannelID })
	if at < 0 {
		n.fail("the bot is in no server with the text channel "+cfg.ChannelID, "invite it with "+bot.InviteLink+" or correct discord.channelId")
		return
	}
	switch channel := channels[at]; {
	case len(channel.Lacks) > 0:
		n.fail("the bot cannot work in "+channel.String(), "in the channel's permissions, allow it "+strings.Join(channel.Lacks, ", "))
	case len(channel.LacksForThreads) > 0:
		n.warn("tasks get no threads in "+channel.String(), "in the channel's permissions, allow the bot "+strings.Join(channel.LacksForThreads, ", "))
	case bot.ReadsCommands:
		n.pass(bot.Name + " works in " + channel.String())
	}
}

// checkGitHub leaves each project's repository to that project's check.
func (e *exam) checkGitHub(ctx context.Context, n *notes) {
	if e.cfg.GitHub.Token == "" {
		n.skip("not configured; each result is a branch")
		return
	}
	login, err := e.github.Login(ctx)
	if err != nil {
		n.fail("the token cannot be used", err.Error())
		return
	}
	n.pass("acts as " + cmp.Or(login, "an app"))
	for _, name := range e.cfg.GitHub.Repos {
		repository, named := e.github.Named(name)
		if !named {
			n.fail(name+" is no repository", "write it as owner/name in github.repos")
			continue
		}
		branch, err := repository.DefaultBranch(ctx)
		if err == nil {
			_, err = repository.Checks(ctx, branch.SHA, nil)
		}
		if err != nil {
			n.fail("the CI of "+name+" cannot be watched", err.Error())
		}
	}
}
