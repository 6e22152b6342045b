package fakediscord

import (
	"net/http"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

// OwnerID is the id of the user who made the bot's application.
const OwnerID = "100"

const (
	voiceChannel, publicThread = 2, 11
	messageContentLimited      = 1 << 19

	viewChannel, sendMessages, attachFiles, readHistory = 1 << 10, 1 << 11, 1 << 15, 1 << 16
	createThreads, sendInThreads                        = 1 << 35, 1 << 38
)

// SetInvited says whether the bot is in the server, as it is at first.
func (s *Server) SetInvited(invited bool) { s.change(func() { s.uninvited = !invited }) }

type wireApplication struct {
	ID    string   `json:"id"`
	Name  string   `json:"name"`
	Owner wireUser `json:"owner"`
	Flags int      `json:"flags"`
}

type wireGuild struct {
	ID    string     `json:"id"`
	Name  string     `json:"name"`
	Roles []wireRole `json:"roles,omitempty"`
}

type wireRole struct {
	ID          string `json:"id"`
	Permissions int64  `json:"permissions,string"`
}

type wireOverwrite struct {
	// ID is a role's id. The role @everyone has the server's id.
	ID    string `json:"id"`
	Allow int64  `json:"allow,string"`
	Deny  int64  `json:"deny,string"`
}

func (s *Server) serveApplication(w http.ResponseWriter, r *http.Request) {
	respond(s, w, func() (wireApplication, *refusal) {
		application := wireApplication{
			ID: applicationID, Name: "Swarm", Owner: wireUser{ID: OwnerID, Username: "owner"},
		}
		if !s.intentRefused {
			application.Flags = messageContentLimited
		}
		return application, s.authorise(r)
	})
}

func (s *Server) serveSelf(w http.ResponseWriter, r *http.Request) {
	respond(s, w, func() (wireUser, *refusal) { return userOnWire(botUser()), s.authorise(r) })
}

func (s *Server) serveGuilds(w http.ResponseWriter, r *http.Request) {
	respond(s, w, func() ([]wireGuild, *refusal) {
		if s.uninvited {
			return []wireGuild{}, s.authorise(r)
		}
		return []wireGuild{{ID: guildID, Name: "Acme"}}, s.authorise(r)
	})
}

func (s *Server) serveGuild(w http.ResponseWriter, r *http.Request) {
	everyone := wireRole{
		ID: guildID, Permissions: viewChannel | sendMessages | attachFiles | readHistory | createThreads | sendInThreads,
	}
	respond(s, w, func() (wireGuild, *refusal) {
		return wireGuild{ID: guildID, Name: "Acme", Roles: []wireRole{everyone}}, s.authorise(r)
	})
}

// serveChannels lists, as Discord does, those too that are of no use to the bot.
func (s *Server) serveChannels(w http.ResponseWriter, r *http.Request) {
	respond(s, w, func() ([]wireChannel, *refusal) {
		return []wireChannel{
			{
				ID: "800000000000000002", GuildID: guildID, Name: "private",
				Overwrites: []wireOverwrite{{ID: guildID, Deny: viewChannel}},
			},
			{ID: "800000000000000003", GuildID: guildID, Name: "lounge", Type: voiceChannel},
			s.channel(s.ChannelID),
		}, s.authorise(r)
	})
}

// overwrites are the permissions behind what the server refuses in the bot's channel. The caller holds the lock.
func (s *Server) overwrites() []wireOverwrite {
	everyone := wireOverwrite{ID: guildID}
	for permission, denied := range map[int64]bool{
		sendMessages: s.denied, createThreads: s.withholds(fakechat.OpenThreads),
		sendInThreads: s.withholds(fakechat.PostInThreads),
	} {
		if denied {
			everyone.Deny |= permission
		}
	}
	return []wireOverwrite{everyone}
}
