// Package linear is the tracker adapter for Linear.
package linear

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// Name is the integration's name.
const Name = "linear"

// Tracker has the issues of the configured teams. An issue's scope is its team's id.
type Tracker struct {
	cfg    Config
	client *linear.Client
	// cached is nil until the teams have been read, and while they do not fit the config.
	cached atomic.Pointer[workflows]
}

var (
	_ tracker.Tracker    = (*Tracker)(nil)
	_ tracker.PullLinker = (*Tracker)(nil)
	_ tracker.SubIssuer  = (*Tracker)(nil)
)

// New returns the tracker for the configured teams. It makes no request.
func New(cfg Config) *Tracker {
	return &Tracker{cfg: cfg, client: linear.NewClient(linear.Config{APIKey: string(cfg.APIKey), URL: cfg.APIURL})}
}

// Info names Linear.
func (t *Tracker) Info() tracker.Info {
	return tracker.Info{Name: Name, Title: "Linear", ReadSubject: Name, Label: t.cfg.Label, LabelKey: "linear.label"}
}

// OpenIssues reads the teams' states anew, and then their issues in an unstarted or started state.
func (t *Tracker) OpenIssues(ctx context.Context) ([]tracker.Issue, error) {
	flows, err := t.refreshWorkflows(ctx)
	if err != nil {
		return nil, err
	}
	found, err := t.client.OpenIssues(ctx, slices.Sorted(maps.Keys(flows)))
	return flows.issues(found), readError(err)
}

// Lists implements [tracker.Tracker.Lists], going by the teams as they were last read.
func (t *Tracker) Lists(state string) bool {
	flows := t.cached.Load()
	return flows != nil && flows.lists(state)
}

// Issues returns the issues with the given ids, archived ones too.
func (t *Tracker) Issues(ctx context.Context, keys []string) ([]tracker.Issue, error) {
	flows, err := t.workflows(ctx)
	if err != nil {
		return nil, err
	}
	found, err := t.client.Issues(ctx, keys)
	return flows.issues(found), readError(err)
}

// Move puts an issue into one of its team's states.
func (t *Tracker) Move(ctx context.Context, issue tracker.Issue, state string) error {
	return writeError(t.client.Move(ctx, issue.Key, state))
}

// AddLabel uses a label of the workspace or the team that can go on the issue, or else creates one in the team.
func (t *Tracker) AddLabel(ctx context.Context, issue tracker.Issue, name string) error {
	target := linear.Issue{ID: issue.Key, TeamID: issue.Scope}
	for _, label := range issue.Labels {
		target.Labels = append(target.Labels, linear.Label{ID: label.ID, Group: label.Group})
	}
	return writeError(t.client.AddLabel(ctx, target, name))
}

// RemoveLabel may remove two labels: one in a group, and one in none.
func (t *Tracker) RemoveLabel(ctx context.Context, issue tracker.Issue, name string) error {
	for _, label := range issue.Labels {
		if !label.IsCalled(name) {
			continue
		}
		if err := t.client.RemoveLabel(ctx, issue.Key, label.ID); err != nil {
			return writeError(err)
		}
	}
	return nil
}

// Comment gives the comment its ID at Linear.
func (t *Tracker) Comment(ctx context.Context, comment tracker.NewComment) error {
	if err := t.requireSoundConfig(ctx); err != nil {
		return err
	}
	wanted := linear.NewComment{ID: comment.ID, IssueID: comment.IssueKey, Body: comment.Body}
	return writeError(t.client.AddComment(ctx, wanted))
}

// LinkPull attaches a pull request to an issue.
func (t *Tracker) LinkPull(ctx context.Context, issueKey, url string) error {
	if err := t.requireSoundConfig(ctx); err != nil {
		return err
	}
	attachment := linear.Attachment{IssueID: issueKey, URL: url, Title: "Pull request by OpenSwarm"}
	return writeError(t.client.Attach(ctx, attachment))
}

// CreateSubIssue creates a sub-issue, whose id at Linear is its Key.
func (t *Tracker) CreateSubIssue(ctx context.Context, issue tracker.NewSubIssue) (tracker.Issue, error) {
	flows, err := t.workflows(ctx)
	if err != nil {
		return tracker.Issue{}, err
	}
	created, err := t.client.CreateSubIssue(ctx, linear.NewSubIssue{
		ID: issue.Key, ParentID: issue.Parent.Key, TeamID: issue.Parent.Scope, StateID: issue.Parent.Targets.Todo,
		Title: issue.Title, Description: issue.Body,
	})
	return flows.issue(created), writeError(err)
}

// Block records that one issue blocks another. The relation's id comes from the two keys, so a repeat adds nothing.
func (t *Tracker) Block(ctx context.Context, blockerKey, blockedKey string) error {
	if err := t.requireSoundConfig(ctx); err != nil {
		return err
	}
	const version = 4 // the only one that Linear takes
	id := uuid.NewHash(sha256.New(), uuid.Nil, []byte(blockerKey+blockedKey), version)
	relation := linear.Blocking{ID: id.String(), BlockerID: blockerKey, BlockedID: blockedKey}
	return writeError(t.client.Block(ctx, relation))
}

// requireSoundConfig fails a write unless the teams have been read and fit the config.
// A write that landed would clear the config's problem, and the next heartbeat would alert again.
func (t *Tracker) requireSoundConfig(ctx context.Context) error {
	_, err := t.workflows(ctx)
	return err
}
