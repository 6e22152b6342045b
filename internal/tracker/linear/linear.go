// Package linear is the tracker adapter for Linear.
package linear

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/accesstoken"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// Name is the integration's name.
const Name = "linear"

// Tracker has the issues of the configured teams. An issue's scope is its team's id.
type Tracker struct {
	cfg Config
	// client acts with credential: as the app if there is one, and otherwise as the key's owner.
	client     *linear.Client
	credential credential
	now        func() time.Time

	// cached is nil until the teams have been read, and while they do not fit the config.
	cached atomic.Pointer[teamsRead]
	// viewer and keyOwner are nil until they have been read.
	viewer, keyOwner atomic.Pointer[linear.Viewer]
	// callCursor is nil until the first [Tracker.Calls] has succeeded.
	callCursor atomic.Pointer[time.Time]
}

var (
	_ tracker.Tracker      = (*Tracker)(nil)
	_ tracker.PullLinker   = (*Tracker)(nil)
	_ tracker.SubIssuer    = (*Tracker)(nil)
	_ tracker.Downloader   = (*Tracker)(nil)
	_ tracker.Historian    = (*Tracker)(nil)
	_ tracker.ChangeLister = (*Tracker)(nil)
	_ tracker.Agent        = (*Tracker)(nil)
)

// New is [Open] for a tracker that keeps an app's token to itself.
func New(cfg Config) *Tracker { return Open(cfg, nil, nil) }

// Open returns the tracker for the configured teams. It makes no request.
// An app's token is kept in tokens and added to secrets, either of which may be nil.
func Open(cfg Config, tokens accesstoken.Store, secrets *redact.Secrets) *Tracker {
	t := &Tracker{cfg: cfg, client: cfg.keyClient(), credential: keyCredential, now: time.Now}
	if !cfg.App.isSet() {
		return t
	}
	app := linear.App{ClientID: cfg.App.ClientID, ClientSecret: string(cfg.App.ClientSecret), URL: cfg.APIURL}
	source := accesstoken.New(accesstoken.Options{
		Name: Name + ":" + app.ClientID, Secret: app.ClientSecret, Mint: app.NewToken, Store: tokens, Secrets: secrets,
	})
	t.client = linear.NewClient(linear.Config{Tokens: tokenSource{source}, URL: cfg.APIURL})
	t.credential = appCredential
	return t
}

// Info names Linear.
func (t *Tracker) Info() tracker.Info {
	return tracker.Info{Name: Name, Title: "Linear", ReadSubject: Name, Label: t.cfg.Label, LabelKey: "linear.label"}
}

// OpenIssues reads the teams' states anew, and then their issues in an unstarted or started state.
// With an app, it adds the open issues in other states that have been handed to it.
func (t *Tracker) OpenIssues(ctx context.Context) ([]tracker.Issue, error) {
	flows, err := t.refreshWorkflows(ctx)
	if err != nil {
		return nil, err
	}
	teamIDs := slices.Sorted(maps.Keys(flows))
	found, err := t.client.OpenIssues(ctx, teamIDs)
	if err != nil {
		return nil, t.credential.readError(err)
	}
	issues, err := t.convert(ctx, found)
	if err != nil || !t.HasOwnUser() {
		return issues, err
	}
	unplanned, err := t.unplannedHandOvers(ctx, teamIDs)
	if err != nil {
		return nil, err
	}
	for _, issue := range unplanned {
		// An issue that moved between the two reads is in both.
		if !slices.ContainsFunc(issues, func(listed tracker.Issue) bool { return listed.Key == issue.Key }) {
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

// Lists implements [tracker.Tracker.Lists], going by the teams as they were last read.
func (t *Tracker) Lists(state string) bool {
	read := t.cached.Load()
	return read != nil && read.flows.lists(state)
}

// Issues returns the issues with the given ids, archived ones too.
func (t *Tracker) Issues(ctx context.Context, keys []string) ([]tracker.Issue, error) {
	if err := t.requireSoundConfig(ctx); err != nil {
		return nil, err
	}
	found, err := t.client.Issues(ctx, keys)
	if err != nil {
		return nil, t.credential.readError(err)
	}
	return t.convert(ctx, found)
}

// IssueText implements [tracker.TextFinder].
func (t *Tracker) IssueText(ctx context.Context, identifier string) (task.Text, bool, error) {
	title, description, found, err := t.client.IssueText(ctx, identifier)
	if err != nil {
		err = t.credential.readError(err)
	}
	return task.Text{Title: title, Body: description}, found, err
}

// Changes takes one request, and two more when the teams' states are due to be read anew.
func (t *Tracker) Changes(ctx context.Context, cursor time.Time) ([]tracker.Change, time.Time, error) {
	flows, err := t.recentWorkflows(ctx)
	if err != nil {
		return nil, cursor, err
	}
	found, err := t.client.Changes(ctx, cursor)
	if err != nil {
		return nil, cursor, t.credential.readError(err)
	}
	t.viewer.Store(&found.Viewer)
	var changes []tracker.Change
	for _, issue := range found.Issues {
		_, inScope := flows[issue.TeamID]
		changes = append(changes, tracker.Change{Key: issue.ID, InScope: inScope})
	}
	return changes, found.Cursor, nil
}

// Move puts an issue into one of its team's states, unless it is there already.
func (t *Tracker) Move(ctx context.Context, issue tracker.Issue, state string) error {
	if issue.State == state {
		return nil
	}
	return t.credential.writeError(t.client.Move(ctx, issue.Key, state))
}

// AddLabel uses a label of the workspace or the team that can go on the issue, or else creates one in the team.
func (t *Tracker) AddLabel(ctx context.Context, issue tracker.Issue, name string) error {
	target := linear.Issue{ID: issue.Key, TeamID: issue.Scope}
	for _, label := range issue.Labels {
		target.Labels = append(target.Labels, linear.Label{ID: label.ID, Group: label.Group})
	}
	return t.credential.writeError(t.client.AddLabel(ctx, target, name))
}

// RemoveLabel may remove two labels: one in a group, and one in none.
func (t *Tracker) RemoveLabel(ctx context.Context, issue tracker.Issue, name string) error {
	for _, label := range issue.Labels {
		if !label.IsCalled(name) {
			continue
		}
		if err := t.client.RemoveLabel(ctx, issue.Key, label.ID); err != nil {
			return t.credential.writeError(err)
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
	return t.credential.writeError(t.client.AddComment(ctx, wanted))
}

// LinkPull attaches a pull request to an issue.
func (t *Tracker) LinkPull(ctx context.Context, issueKey, url string) error {
	if err := t.requireSoundConfig(ctx); err != nil {
		return err
	}
	attachment := linear.Attachment{IssueID: issueKey, URL: url, Title: "Pull request by OpenSwarm"}
	return t.credential.writeError(t.client.Attach(ctx, attachment))
}

// CreateSubIssue creates a sub-issue, whose id at Linear is its Key.
func (t *Tracker) CreateSubIssue(ctx context.Context, issue tracker.NewSubIssue) (tracker.Issue, error) {
	if err := t.requireSoundConfig(ctx); err != nil {
		return tracker.Issue{}, err
	}
	created, err := t.client.CreateSubIssue(ctx, linear.NewSubIssue{
		ID: issue.Key, ParentID: issue.Parent.Key, TeamID: issue.Parent.Scope, StateID: issue.Parent.Targets.Todo,
		Title: issue.Title, Description: issue.Body,
	})
	if err != nil {
		return tracker.Issue{}, t.credential.writeError(err)
	}
	issues, err := t.convert(ctx, []linear.Issue{created})
	if err != nil {
		return tracker.Issue{}, err
	}
	return issues[0], nil
}

// Block records that one issue blocks another. The relation's id comes from the two keys, so a repeat adds nothing.
func (t *Tracker) Block(ctx context.Context, blockerKey, blockedKey string) error {
	if err := t.requireSoundConfig(ctx); err != nil {
		return err
	}
	const version = 4 // the only one that Linear takes
	id := uuid.NewHash(sha256.New(), uuid.Nil, []byte(blockerKey+blockedKey), version)
	relation := linear.Blocking{ID: id.String(), BlockerID: blockerKey, BlockedID: blockedKey}
	return t.credential.writeError(t.client.Block(ctx, relation))
}

// requireSoundConfig fails a write unless the teams have been read and fit the config.
// A write that landed would clear the config's problem, and the next heartbeat would alert again.
func (t *Tracker) requireSoundConfig(ctx context.Context) error {
	_, err := t.workflows(ctx)
	return err
}
