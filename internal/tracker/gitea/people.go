package gitea

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/forge/gitea/api"
	"github.com/openswarm/openswarm/internal/tracker"
)

// everyMember stands for all writers among [Options.AllowedUsers].
const everyMember = "*"

// event is an entry of an issue's timeline.
type event struct {
	ID    int64     `json:"id"`
	Type  string    `json:"type"`
	User  api.User  `json:"user"`
	Label api.Label `json:"label"`
	// Body is "1" where the label was added, and empty where it was removed.
	Body string `json:"body"`
}

// latestEvent returns the last event of an issue that matches, or the zero event.
func (r reader) latestEvent(ctx context.Context, number int, matches func(event) bool) (event, error) {
	timeline, err := api.Get[[]event](ctx, r.repo.Client, issueCall(r.repo, number, "/timeline", "read the history of"))
	var latest event
	for _, e := range timeline {
		if e.ID > latest.ID && matches(e) {
			latest = e
		}
	}
	return latest, err
}

// LastMover returns who has last reopened an issue, or changed a label that stands for its state.
func (t *Tracker) LastMover(ctx context.Context, issue tracker.Issue) (tracker.Actor, error) {
	name, number, _ := parseKey(issue.Key)
	r := t.reader(name)
	move, err := r.latestEvent(ctx, number, func(e event) bool {
		return e.Type == "reopen" || e.Label.Name == labelInProgress || e.Label.Name == labelInReview
	})
	if err != nil || move.ID == 0 {
		return tracker.Actor{Role: tracker.Member}, readError(err)
	}
	mover, err := r.actor(ctx, move.User.Author())
	return mover, readError(err)
}

// actor returns the user with a login, which is in the form of [api.User.Author].
func (r reader) actor(ctx context.Context, login string) (tracker.Actor, error) {
	actor := tracker.Actor{Name: login, Role: tracker.Outsider}
	if writes, err := r.writers.Has(ctx, login); err != nil || !writes {
		return actor, err
	}
	allowed, err := r.allowedUsers(ctx)
	actor.Role = tracker.Member
	if slices.ContainsFunc(allowed, func(user string) bool { return user == everyMember || strings.EqualFold(user, login) }) {
		actor.Role = tracker.Allowed
	}
	return actor, err
}

// allowedUsers returns [Options.AllowedUsers], or else the token's user.
func (r reader) allowedUsers(ctx context.Context) ([]string, error) {
	if len(*r.allowed) > 0 {
		return *r.allowed, nil
	}
	self, err := r.repo.Client.Self(ctx)
	if err == nil {
		*r.allowed = []string{self.Login}
	}
	return *r.allowed, err
}

func (r reader) endorsement(ctx context.Context, found issueJSON) (*tracker.Endorsement, error) {
	latest, err := r.latestEvent(ctx, found.Number, func(e event) bool {
		return e.Type == "label" && newLabel(e.Label).IsCalled(r.label)
	})
	if err != nil {
		return nil, err
	}
	labellerWrites, err := r.writers.Has(ctx, latest.User.Author())
	if err != nil || !labellerWrites || latest.Body != "1" {
		return &tracker.Endorsement{}, err
	}
	authorWrites, err := r.writers.Has(ctx, found.Author())
	return &tracker.Endorsement{ID: strconv.FormatInt(latest.ID, 10), OutsiderCanEdit: !authorWrites}, err
}
