// Package discordapp reads how a bot is set up in Discord: its application, its
// channels, and what it may do in them. It writes nothing. Its errors are for a person.
package discordapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/bwmarrin/discordgo"
)

// Portal is where a bot is made.
const Portal = "https://discord.com/developers/applications"

// TurnIntentOn is the remedy for an application that cannot read commands.
const TurnIntentOn = "Turn on Message Content Intent under Bot at " + Portal + "."

const (
	// messageContentFlags say that the intent is on, for a verified application and for any other.
	messageContentFlags = 1<<18 | 1<<19
	// maxServers is the most that one request lists.
	maxServers = 200
)

// permissions are all that the bot uses. It can do without those for threads.
var permissions = []struct {
	name      string
	bit       int64
	forThread bool
}{
	{"View Channel", discordgo.PermissionViewChannel, false},
	{"Send Messages", discordgo.PermissionSendMessages, false},
	{"Attach Files", discordgo.PermissionAttachFiles, false},
	{"Read Message History", discordgo.PermissionReadMessageHistory, false},
	{"Create Public Threads", discordgo.PermissionCreatePublicThreads, true},
	{"Send Messages in Threads", discordgo.PermissionSendMessagesInThreads, true},
}

// Bot is an application whose token Discord has accepted.
type Bot struct {
	Name string
	// OwnerID is the user who made it, or who owns its team.
	OwnerID       string
	ReadsCommands bool
	// InviteLink adds it to a server, with all that it needs.
	InviteLink string

	session *discordgo.Session
	userID  string
}

// Open looks a token up. apiURL, if set, replaces https://discord.com.
func Open(ctx context.Context, token, apiURL string) (*Bot, error) {
	session, err := discordgo.New("Bot " + strings.TrimPrefix(token, "Bot "))
	api, urlErr := url.Parse(cmp.Or(apiURL, discordgo.EndpointDiscord))
	if err := errors.Join(err, urlErr); err != nil {
		return nil, err
	}
	session.ShouldRetryOnRateLimit, session.LogLevel, session.Client.Transport = false, -1, redirection{api}

	application, err := read[discordgo.Application](ctx, session, discordgo.EndpointOAuth2Application("@me"))
	if err != nil {
		return nil, err
	}
	user, err := read[discordgo.User](ctx, session, discordgo.EndpointUser("@me"))
	bot := &Bot{Name: application.Name, ReadsCommands: application.Flags&messageContentFlags != 0, session: session, userID: user.ID}
	if application.Team != nil {
		bot.OwnerID = application.Team.OwnerID
	} else if application.Owner != nil {
		bot.OwnerID = application.Owner.ID
	}
	var all int64
	for _, permission := range permissions {
		all |= permission.bit
	}
	bot.InviteLink = fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d", url.QueryEscape(application.ID), all)
	return bot, err
}

// Channel is a text channel.
type Channel struct {
	ID, Name, Server string
	// Lacks and LacksForThreads name the permissions that the bot is missing there.
	Lacks, LacksForThreads []string
}

func (c Channel) String() string { return "#" + c.Name + " in " + c.Server }

// Channels lists the text channels of the servers that the bot is in.
func (b *Bot) Channels(ctx context.Context) ([]Channel, error) {
	servers, err := read[[]discordgo.UserGuild](ctx, b.session, fmt.Sprintf("%s?limit=%d", discordgo.EndpointUserGuilds("@me"), maxServers))
	var channels []Channel
	for _, server := range servers {
		found, err := b.channelsIn(ctx, server.ID)
		if err != nil {
			return nil, err
		}
		channels = append(channels, found...)
	}
	return channels, err
}

func (b *Bot) channelsIn(ctx context.Context, serverID string) ([]Channel, error) {
	server, serverErr := read[discordgo.Guild](ctx, b.session, discordgo.EndpointGuild(serverID))
	member, memberErr := read[discordgo.Member](ctx, b.session, discordgo.EndpointGuildMember(serverID, b.userID))
	all, channelsErr := read[[]*discordgo.Channel](ctx, b.session, discordgo.EndpointGuildChannels(serverID))
	if err := cmp.Or(serverErr, memberErr, channelsErr); err != nil {
		return nil, err
	}
	member.User = &discordgo.User{ID: b.userID}
	server.Members, server.Channels = []*discordgo.Member{&member}, all
	state := discordgo.NewState()
	if err := state.GuildAdd(&server); err != nil {
		return nil, err
	}

	var channels []Channel
	for _, listed := range all {
		if listed.Type != discordgo.ChannelTypeGuildText && listed.Type != discordgo.ChannelTypeGuildNews {
			continue
		}
		granted, _ := state.UserChannelPermissions(b.userID, listed.ID) // what cannot be worked out is not granted
		channel := Channel{ID: listed.ID, Name: listed.Name, Server: server.Name}
		for _, permission := range permissions {
			switch {
			case granted&(permission.bit|discordgo.PermissionAdministrator) != 0: // the library's "all" is older than threads
			case permission.forThread:
				channel.LacksForThreads = append(channel.LacksForThreads, permission.name)
			default:
				channel.Lacks = append(channel.Lacks, permission.name)
			}
		}
		channels = append(channels, channel)
	}
	return channels, nil
}
