package linear

import (
	"cmp"
	"context"
)

// User is an account in the workspace.
type User struct {
	ID, Name, Email string
	// App says that the user is an agent or another app, and Guest that it is a person who sees only some teams.
	App, Guest bool
	// IsViewer says that the client acts as this user.
	IsViewer bool
}

// Actor is whoever has done something. Linear may give any of its parts, or none.
type Actor struct {
	User User
	// Bot is the name of the integration or automation that acted.
	Bot string
	// External is the name of a person without an account, for whom an integration acted.
	External string
}

// Viewer is the user as whom the client acts: an API key's owner, or an app's own user.
type Viewer struct {
	// DisplayName follows the @ of a mention. URL is that of the user's profile.
	ID, DisplayName, URL string
	// SupportsSessions says that the viewer is an app with agent sessions turned on.
	SupportsSessions bool
}

// Viewer returns the user as whom the client acts.
func (c *Client) Viewer(ctx context.Context) (Viewer, error) {
	reply, err := getViewer(ctx, c.api)
	return reply.Viewer.viewer(), err
}

// Users returns the workspace's active users.
func (c *Client) Users(ctx context.Context) ([]User, error) {
	nodes, err := allPages(func(after string) ([]userFields, pageInfo, error) {
		reply, err := listUsers(ctx, c.api, after)
		return reply.Users.Nodes, reply.Users.PageInfo, err
	})
	return users(nodes), err
}

func users(nodes []userFields) []User {
	var found []User
	for _, node := range nodes {
		found = append(found, node.user())
	}
	return found
}

func (u userFields) user() User {
	return User{ID: u.Id, Name: u.Name, Email: u.Email, App: u.App, Guest: u.Guest, IsViewer: u.IsMe}
}

func (v viewerFields) viewer() Viewer {
	return Viewer{ID: v.Id, DisplayName: v.DisplayName, URL: v.Url, SupportsSessions: v.SupportsAgentSessions}
}

func newActor(user userFields, bot botFields, externalName string) Actor {
	return Actor{User: user.user(), Bot: cmp.Or(bot.Name, bot.Type), External: cmp.Or(externalName, bot.UserDisplayName)}
}
