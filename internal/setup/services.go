package setup

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/discordapp"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

var (
	// tokenText is what any service's token is made of, and what a .env can hold without quotes.
	tokenText = regexp.MustCompile(`^[\w.~+/=-]+$`)
	discordID = regexp.MustCompile(`^\d+$`)
)

var errRefused = errors.New("the token was refused; see that it is whole, and has not expired")

// service is one that may be left out.
type service struct {
	name, variable string
	// pitch says what it is for, and where its token comes from.
	pitch string
	// flag picks its team or channel, and wanted is that flag's value.
	flag, wanted string
}

// leaveOut goes on without the service, unless the command line has asked for it.
func (iv *interview) leaveOut(s service, why string) {
	if why = strings.TrimSuffix(why, "."); s.wanted != "" && iv.TakeDefaults {
		iv.refuse("--%s cannot be used: %s", s.flag, why)
	}
	iv.tell("%s is left out: %s.", s.name, why)
}

// obtainToken returns the first token that try accepts, or "" if the service is left out.
func (iv *interview) obtainToken(s service, try func(token string) error) string {
	if !iv.TakeDefaults {
		iv.tell("\n%s", s.pitch)
	}
	token := strings.TrimSpace(iv.cfg.Env[s.variable])
	if token != "" && !strings.HasPrefix(strings.ToLower(iv.ask("Use "+s.variable+", which is set?", "yes")), "y") {
		token = ""
	}
	for iv.err == nil {
		if token == "" && !iv.TakeDefaults {
			token, iv.err = iv.person.AskSecret(s.name + " token (not shown; Enter skips it): ")
		}
		if token = strings.TrimPrefix(strings.Trim(token, `"' `), "Bot "); token == "" {
			break
		}
		iv.secrets.Add(token)
		err := errors.New("that is no token; copy it again, and nothing else")
		if tokenText.MatchString(token) {
			err = try(token)
		}
		switch {
		case err == nil:
			return token
		case iv.TakeDefaults:
			iv.leaveOut(s, err.Error())
			return ""
		}
		iv.tell("  %s cannot be used yet: %s.", s.name, strings.TrimSuffix(err.Error(), "."))
		token = ""
	}
	iv.leaveOut(s, "there is no "+s.variable)
	return ""
}

// pick returns the option that the command line or the person wants, or that is the only one.
func (iv *interview) pick(s service, what string, options []option) string {
	var labels []string
	for _, o := range options {
		if strings.EqualFold(o.value, s.wanted) || (s.wanted == "" && iv.TakeDefaults && len(options) == 1) {
			return o.value
		}
		labels = append(labels, o.label)
	}
	if iv.TakeDefaults {
		iv.leaveOut(s, "name one of these with --"+s.flag+": "+cmp.Or(strings.Join(labels, "; "), "there is none"))
		return ""
	}
	chosen := iv.choose(what, options)
	if chosen.value == "" {
		iv.leaveOut(s, "you chose "+none)
	}
	return chosen.value
}

func (iv *interview) connectGitHub(ctx context.Context) {
	s := service{
		name: "GitHub", variable: "GITHUB_TOKEN",
		pitch: "With GitHub, each result is a pull request. A classic token needs the scope repo; a fine-grained one must\n" +
			"write Contents and Pull requests, and read Actions and Commit statuses: https://github.com/settings/tokens",
	}
	var login string
	token := iv.obtainToken(s, func(token string) error {
		client, err := github.NewClient(iv.GitHubURL, func() string { return token })
		if err == nil {
			login, err = client.Login(ctx)
		}
		if failure, ok := errors.AsType[*github.Error](err); ok && failure.Kind == github.BadCredentials {
			return errRefused
		}
		return err
	})
	if token != "" {
		iv.tell("Pull requests will be by %s.", cmp.Or(login, "the token's app"))
		iv.plan.config.GitHub = githubBlock{Token: iv.keep(s, token), APIURL: literal(iv.GitHubURL)}
	}
}

func (iv *interview) connectLinear(ctx context.Context) {
	s := service{
		name: "Linear", variable: "LINEAR_API_KEY", flag: "linear-team", wanted: iv.LinearTeam,
		pitch: "With Linear, a team's open issues become tasks, each of which you approve first.\nCreate a personal API key there, under Settings > Security & access.",
	}
	cfg := config.Linear{APIURL: iv.LinearURL}
	var teams []linear.Team
	token := iv.obtainToken(s, func(token string) (err error) {
		cfg.APIKey = token
		teams, err = linear.NewClient(linear.Config{APIKey: token, URL: cfg.APIURL}).VisibleTeams(ctx)
		if failure, ok := errors.AsType[*linear.Error](err); ok && failure.Kind == linear.BadCredentials {
			return errRefused
		} else if err == nil && len(teams) == 0 {
			return errors.New("the key can see no team; create one that can")
		}
		return err
	})
	if token == "" {
		return
	}
	var options []option
	for _, team := range teams {
		options = append(options, option{team.Key, team.Key + ", " + team.Name})
	}
	team := iv.pick(s, "Team", options)
	if team == "" {
		return
	}
	cfg.Teams = config.OneOrMany{team}
	if err := tracker.CheckAccess(ctx, cfg); err != nil {
		iv.tell("Before work on %s can start: %v", team, err)
	}
	label := iv.ask("Take only the issues with this label", "")
	iv.plan.config.Linear = linearBlock{APIKey: iv.keep(s, token), Team: literal(team), Label: literal(label), APIURL: literal(iv.LinearURL)}
	iv.tell("Issues will come from %s.", team)
}

func (iv *interview) connectDiscord(ctx context.Context) {
	s := service{
		name: "Discord", variable: "DISCORD_TOKEN", flag: "discord-channel", wanted: iv.DiscordChannel,
		pitch: "With Discord, a bot asks for approvals and reports in a channel. Create an application at\n" +
			discordapp.Portal + ". Under Bot, turn on Message Content Intent and choose Reset Token.",
	}
	var bot *discordapp.Bot
	token := iv.obtainToken(s, func(token string) (err error) {
		bot, err = discordapp.Open(ctx, token, iv.DiscordURL)
		return err
	})
	if token == "" {
		return
	}
	iv.tell("This link invites %s to a server:\n  %s", bot.Name, bot.InviteLink)
	if !bot.ReadsCommands {
		iv.tell("It cannot read commands yet. %s", discordapp.TurnIntentOn)
	}
	options := iv.awaitChannels(ctx, bot)
	if len(options) == 0 {
		iv.leaveOut(s, "the bot can post in no channel")
	} else if channel := iv.pick(s, "Channel", options); channel != "" {
		iv.plan.config.Discord = discordBlock{Token: iv.keep(s, token), ChannelID: channel, AllowedUsers: iv.askWhoCommands(bot), APIURL: literal(iv.DiscordURL)}
	}
}

// awaitChannels gives the person time to invite the bot.
func (iv *interview) awaitChannels(ctx context.Context, bot *discordapp.Bot) (usable []option) {
	for iv.err == nil {
		channels, err := bot.Channels(ctx)
		if err != nil {
			iv.tell("  %v", err)
		}
		for _, channel := range channels {
			if len(channel.Lacks) == 0 {
				usable = append(usable, option{channel.ID, channel.String() + " (" + channel.ID + ")"})
			}
		}
		if len(usable) > 0 || iv.TakeDefaults || iv.ask("It can post in no channel yet. Invite it and press Enter, or type "+none, "look again") == "" {
			break
		}
	}
	return usable
}

func (iv *interview) askWhoCommands(bot *discordapp.Bot) []string {
	suggestion := iv.cfg.Env["DISCORD_ALLOWED_USERS"]
	if suggestion == "" {
		iv.tell("The bot's owner has the user id %s.", bot.OwnerID)
	}
	for {
		ids := strings.Fields(strings.ReplaceAll(iv.ask("Ids of the users who may command it", cmp.Or(suggestion, bot.OwnerID)), ",", " "))
		if iv.TakeDefaults || iv.err != nil || !slices.ContainsFunc(ids, func(id string) bool { return !discordID.MatchString(id) }) {
			return ids
		}
		iv.tell("  An id has only digits. With Developer Mode on, it is in the menu of a user.")
	}
}

// keep has a token stored, and returns how the config refers to it. A variable that
// is set to something else is left so: the environment's would overrule the file's.
func (iv *interview) keep(s service, token string) string {
	name := s.variable
	for value := iv.cfg.Env[name]; value != "" && strings.TrimSpace(value) != token; value = iv.cfg.Env[name] {
		name = "OPENSWARM_" + name
	}
	iv.plan.variables = append(iv.plan.variables, variable{name, token})
	return "${" + name + "}"
}
