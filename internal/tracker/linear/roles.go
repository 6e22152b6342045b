package linear

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// roles decides how far each actor is trusted.
type roles struct {
	// allowed has entries as in [Config.AllowedUsers].
	allowed []string
	// viewerRole is that of the user as whom we act, or [tracker.Member] if it goes by allowed like anybody's.
	viewerRole tracker.Role
}

// roles makes a request only to learn, once, whose key stands beside an app.
func (t *Tracker) roles(ctx context.Context) (roles, error) {
	named := len(t.cfg.AllowedUsers) > 0
	switch {
	case !t.HasOwnUser() && named:
		return roles{allowed: t.cfg.AllowedUsers, viewerRole: tracker.Member}, nil
	case !t.HasOwnUser():
		return roles{viewerRole: tracker.Allowed}, nil
	case named || t.cfg.APIKey == "":
		return roles{allowed: t.cfg.AllowedUsers, viewerRole: tracker.Self}, nil
	}
	if t.keyOwner.Load() == nil {
		owner, err := t.cfg.keyClient().Viewer(ctx)
		if err != nil {
			return roles{}, keyCredential.readError(err)
		}
		t.keyOwner.Store(&owner)
	}
	return roles{allowed: []string{t.keyOwner.Load().ID}, viewerRole: tracker.Self}, nil
}

// author returns who wrote a text. An unknown author is an outsider.
func (r roles) author(actor linear.Actor) tracker.Actor {
	switch {
	case actor.User.IsViewer && r.viewerRole == tracker.Self:
		return r.user(actor.User)
	case actor.External != "":
		return tracker.Actor{Name: actor.External, Role: tracker.Outsider}
	case actor.Bot != "":
		return tracker.Actor{Name: actor.Bot, Role: tracker.Bot}
	case actor.User.ID == "":
		return tracker.Actor{Name: "unknown", Role: tracker.Outsider}
	}
	return r.user(actor.User)
}

// changer returns who made a change to an issue. Linear names nobody for its own automations.
func (r roles) changer(actor linear.Actor) tracker.Actor {
	if actor.User.ID == "" {
		actor.Bot = cmp.Or(actor.Bot, "Linear")
	}
	return r.author(actor)
}

// user counts a guest as an outsider, unless the config names that very person.
func (r roles) user(user linear.User) tracker.Actor {
	actor := tracker.Actor{Name: user.Name, Role: tracker.Member}
	switch {
	case user.IsViewer && r.viewerRole != tracker.Member:
		actor.Role = r.viewerRole
	case user.App:
		actor.Role = tracker.Bot
	case slices.ContainsFunc(r.allowed, func(entry string) bool { return namesUser(entry, user) }):
		actor.Role = tracker.Allowed
	case user.Guest:
		actor.Role = tracker.Outsider
	case slices.Contains(r.allowed, everyMember):
		actor.Role = tracker.Allowed
	}
	return actor
}

func namesUser(entry string, user linear.User) bool {
	return strings.EqualFold(entry, user.ID) || strings.EqualFold(entry, user.Email)
}

// LastMover goes by the latest entry of the history that led to the state in which the issue was read.
func (t *Tracker) LastMover(ctx context.Context, issue tracker.Issue) (tracker.Actor, error) {
	trust, err := t.roles(ctx)
	if err != nil {
		return tracker.Actor{}, err
	}
	history, err := t.client.History(ctx, issue.Key)
	if err != nil && !isNotFound(err) {
		return tracker.Actor{}, t.credential.readError(err)
	}
	var last linear.HistoryEntry
	for _, entry := range history {
		if entry.ToStateID == issue.State && !entry.UpdatedAt.Before(last.UpdatedAt) {
			last = entry
		}
	}
	if last.ToStateID == "" {
		return tracker.Actor{Role: tracker.Member}, nil
	}
	return trust.changer(last.Actor), nil
}
