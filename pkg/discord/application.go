package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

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

	inviteFormat = "https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d"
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

// Application is a bot whose token Discord has accepted. It tells how the bot is set up, and writes nothing.
// Its errors are worded for a person.
type Application struct {
	Name string
	// OwnerID is the user who made it, or who owns its team.
	OwnerID       string
	ReadsCommands bool
	// InviteLink adds the bot to a server, with all the permissions that it needs.
	InviteLink string

	client *Client
	userID string
}

// OpenApplication looks a token up. apiURL, if set, replaces https://discord.com.
func OpenApplication(ctx context.Context, token, apiURL string) (*Application, error) {
	client, err := newClient(Options{Token: token, APIURL: apiURL})
	if err != nil {
		return nil, err
	}
	found, err := lookUp[discordgo.Application](ctx, client, nil, "oauth2", "applications", "@me")
	if err != nil {
		return nil, err
	}
	user, err := lookUp[discordgo.User](ctx, client, nil, "users", "@me")
	if err != nil {
		return nil, err
	}
	var needed int64
	for _, permission := range permissions {
		needed |= permission.bit
	}
	application := &Application{
		Name: found.Name, ReadsCommands: found.Flags&messageContentFlags != 0, client: client, userID: user.ID,
		InviteLink: fmt.Sprintf(inviteFormat, url.QueryEscape(found.ID), needed),
	}
	if found.Team != nil {
		application.OwnerID = found.Team.OwnerID
	} else if found.Owner != nil {
		application.OwnerID = found.Owner.ID
	}
	return application, nil
}

// lookUp reads what is at path, and words a failure for the person who is setting the bot up.
func lookUp[Answer any](ctx context.Context, c *Client, query url.Values, path ...string) (Answer, error) {
	answer, err := get[Answer](ctx, c, c.route(http.MethodGet, path...), query)
	refusal, refused := errors.AsType[*discordgo.RESTError](err)
	switch {
	case refused && refusal.Response.StatusCode == http.StatusUnauthorized:
		return answer, fmt.Errorf("the token was refused; copy a new one with Reset Token, under Bot at %s", Portal)
	case err != nil:
		return answer, fmt.Errorf("there is no usable answer from Discord (%.200w); check the network, and try again",
			err)
	}
	return answer, nil
}

// Channel is a text channel.
type Channel struct {
	ID, Name, Server string
	// Lacks and LacksForThreads name the permissions that the bot is missing there.
	Lacks, LacksForThreads []string
}

func (c Channel) String() string { return "#" + c.Name + " in " + c.Server }

// Channels lists the text channels of the servers that the bot is in.
func (a *Application) Channels(ctx context.Context) ([]Channel, error) {
	query := url.Values{"limit": {strconv.Itoa(maxServers)}}
	servers, err := lookUp[[]discordgo.UserGuild](ctx, a.client, query, "users", "@me", "guilds")
	var channels []Channel
	for _, server := range servers {
		found, err := a.channelsIn(ctx, server.ID)
		if err != nil {
			return nil, err
		}
		channels = append(channels, found...)
	}
	return channels, err
}

func (a *Application) channelsIn(ctx context.Context, serverID string) ([]Channel, error) {
	server, serverErr := lookUp[discordgo.Guild](ctx, a.client, nil, "guilds", serverID)
	member, memberErr := lookUp[discordgo.Member](ctx, a.client, nil, "guilds", serverID, "members", a.userID)
	all, channelsErr := lookUp[[]*discordgo.Channel](ctx, a.client, nil, "guilds", serverID, "channels")
	if err := cmp.Or(serverErr, memberErr, channelsErr); err != nil {
		return nil, err
	}
	member.User = &discordgo.User{ID: a.userID}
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
		granted, _ := state.UserChannelPermissions(a.userID, listed.ID) // what cannot be worked out is not granted
		channel := Channel{ID: listed.ID, Name: listed.Name, Server: server.Name}
		for _, permission := range permissions {
			switch {
			// The library's "all" is older than threads.
			case granted&(permission.bit|discordgo.PermissionAdministrator) != 0:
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
