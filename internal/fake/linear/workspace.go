package fakelinear

import (
	"fmt"
	"slices"
	"time"
)

// Issue is a copy of an issue. It names its team, state and labels, and refers
// to other issues by identifier.
type Issue struct {
	// The server sets these, but keeps an ID that it is given.
	ID, Identifier, URL  string
	CreatedAt, UpdatedAt time.Time

	// Team is a key, and ENG if empty. State is Todo if empty.
	Team, State        string
	Title, Description string
	Assignee, Project  string
	// Creator is [SomeMember] if empty. Delegate is [AppUser] or empty.
	Creator, Delegate string
	Priority          int
	// DueDate is written like 2030-01-31.
	DueDate string
	// Labels are written as a person types them into Linear's picker, where "repo:api" makes the
	// label api in the group repo. One that the API has named just like that is in double quotes
	// if both exist.
	Labels []string

	Parent               string
	BlockedBy, RelatedTo []string

	// Comments are oldest first.
	Comments    []Comment
	Attachments []Attachment

	Archived, Trashed bool
}

// Comment is a comment on an issue.
type Comment struct {
	// Edited is set by the server.
	Edited               bool
	ID, Author, Body     string
	CreatedAt, UpdatedAt time.Time
	// ByBot says that Author is an integration, and ByOutsider that Author has no account.
	// Both together stand for an integration that gives the name of an outside person.
	ByBot, ByOutsider bool
}

// Attachment is a link on an issue.
type Attachment struct {
	URL, Title string
}

// State is a workflow state, with one of Linear's types.
type State struct {
	Name, Type string
}

// UsualStates returns the states of a new team.
func UsualStates() []State {
	return []State{
		{"Backlog", "backlog"},
		{"Todo", "unstarted"},
		{"In Progress", "started"},
		{"In Review", "started"},
		{"Done", "completed"},
		{"Canceled", "canceled"},
	}
}

func (i *Issue) clone() Issue {
	c := *i
	c.Labels, c.BlockedBy, c.RelatedTo = slices.Clone(i.Labels), slices.Clone(i.BlockedBy), slices.Clone(i.RelatedTo)
	c.Comments, c.Attachments = slices.Clone(i.Comments), slices.Clone(i.Attachments)
	return c
}

// workspace is all of the server's data. Each list is oldest first.
type workspace struct {
	teams  []*team
	states []*state
	labels []*label
	issues []*Issue
	// relationIDs are of those that were made through the API.
	relationIDs []string
	// history is by the issue's id.
	history      map[string][]*historyEntry
	mergeHistory bool
	attachedAt   map[attachmentKey]time.Time
	sessions     []*session
	sessionsOn   bool
	users        []string
	guests       []string
	// viewer is the user whose request is being answered.
	viewer string
	// index is nil until a query needs it, and after every change.
	index   *issueIndex
	uploads uploads

	clock time.Time
	skew  time.Duration
}

type attachmentKey struct{ issueID, url string }

type team struct {
	id, key    string
	lastNumber int
}

// number gives an issue that is new to the team its identifier.
func (t *team) number(issue *Issue) {
	t.lastNumber++
	issue.Identifier = fmt.Sprintf("%s-%d", t.key, t.lastNumber)
	issue.URL = "https://linear.example/issue/" + issue.Identifier
}

type state struct {
	State
	id       string
	team     *team
	position int
}

// find returns the first item that matches, or nil.
func find[Item any](items []*Item, matches func(*Item) bool) *Item {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func (w *workspace) issue(idOrIdentifier string) *Issue {
	return find(w.issues, func(i *Issue) bool { return i.ID == idOrIdentifier || i.Identifier == idOrIdentifier })
}

func (w *workspace) team(key string) *team {
	return find(w.teams, func(t *team) bool { return t.key == key })
}

func (w *workspace) stateOf(issue *Issue) *state {
	return find(w.states, func(s *state) bool { return s.team.key == issue.Team && s.Name == issue.State })
}

// now never repeats, so that what is created in turn is ordered by its time.
func (w *workspace) now() time.Time {
	now := time.Now().Add(w.skew).UTC().Truncate(time.Millisecond)
	if !now.After(w.clock) {
		now = w.clock.Add(time.Millisecond)
	}
	w.clock = now
	return now
}
