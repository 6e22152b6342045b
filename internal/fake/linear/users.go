package fakelinear

import (
	"slices"
	"strings"

	"github.com/google/uuid"
)

// A user is known by name, exists from the first use of it, and has the address NAME@example.com.
const (
	// KeyUser owns the API key, and is the author of what is written with it.
	KeyUser = "API key's user"
	// SomeMember does whatever a test names no user for.
	SomeMember = "somebody"
	// AppUser is the app's own user, and AppMention how a comment mentions it.
	AppUser    = "OpenSwarm"
	AppMention = "@openswarm"
	// AppProfile is the address of the app's profile, which a mention may be written as.
	AppProfile = profilePrefix + "openswarm"
	// OtherAgent is the user of another app.
	OtherAgent = "OtherAgent"

	profilePrefix = "https://linear.example/profiles/"
)

// UserID returns the id of the user with that name.
func UserID(name string) string { return uuid.NewSHA1(uuid.Nil, []byte("user/"+name)).String() }

// AddUser creates a member who has done nothing yet.
func (s *Server) AddUser(name string) { s.update(func() { s.workspace.addUsers(name) }) }

// AddGuest creates a guest, or makes a member one.
func (s *Server) AddGuest(name string) {
	s.update(func() {
		s.workspace.addUsers(name)
		s.workspace.guests = append(s.workspace.guests, name)
	})
}

func (w *workspace) addUsers(names ...string) {
	for _, name := range names {
		if name != "" && !slices.Contains(w.users, name) {
			w.users = append(w.users, name)
		}
	}
}

func (w *workspace) userObject(name string) object {
	displayName := strings.ToLower(name)
	return object{
		"id": UserID(name), "name": name, "displayName": displayName, "email": name + "@example.com",
		"url": profilePrefix + displayName, "isMe": name == w.viewer, "guest": slices.Contains(w.guests, name),
		"app": name == AppUser || name == OtherAgent, "supportsAgentSessions": name == AppUser && w.sessionsOn,
	}
}

func (w *workspace) optionalUser(name string) value {
	if name == "" {
		return nil
	}
	return w.userObject(name)
}

func botObject(name string) object { return object{"type": "integration", "name": name} }
