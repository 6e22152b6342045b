// Package trackertest is the conformance suite that every tracker adapter runs.
package trackertest

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// World is a team or repository without issues on a server, and a member who uses it.
type World struct {
	// Tracker is the adapter under test. Refused is the same with a config that cannot work,
	// such as a token that the server does not know. Its reads and writes must fail with [tracker.Misconfigured].
	Tracker, Refused tracker.Tracker
	Actions
}

// Actions are what the member does at the server. Each fails the test if it cannot be done.
type Actions interface {
	// AddIssue files an issue that is ready for work, and returns the identifier that the other methods take.
	AddIssue(title, body string) (identifier string)
	Comment(identifier, body string)
	// Label takes "group/name" for a label in a group. See [tracker.Label.Names].
	Label(identifier, name string)
	Block(blocker, blocked string)
	Close(identifier string)
	// Purge removes all trace of an issue.
	Purge(identifier string)
}

type fixture struct {
	World
	t *testing.T
}

// Run runs the suite. Each of its tests gets a new world, and they run in parallel.
func Run(t *testing.T, newWorld func(*testing.T) World) {
	t.Helper()
	for name, test := range map[string]func(fixture){
		"IssuesAreRead":         testIssuesAreRead,
		"WritesAreSafeToRepeat": testWritesAreSafeToRepeat,
		"FailuresAreClassified": testFailuresAreClassified,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(fixture{World: newWorld(t), t: t})
		})
	}
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func equal[Value any](f fixture, what string, got, want Value) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// listed returns the open issue with an identifier, or the zero issue.
func (f fixture) listed(identifier string) tracker.Issue {
	f.t.Helper()
	open, err := f.Tracker.OpenIssues(f.t.Context())
	f.check(err)
	if i := slices.IndexFunc(open, func(issue tracker.Issue) bool { return issue.Identifier == identifier }); i >= 0 {
		return open[i]
	}
	return tracker.Issue{}
}

// read returns the issue with a key. It also checks that the adapter's Lists agrees with its OpenIssues.
func (f fixture) read(key string) tracker.Issue {
	f.t.Helper()
	found, err := f.Tracker.Issues(f.t.Context(), []string{key})
	f.check(err)
	if len(found) != 1 {
		f.t.Fatalf("got %+v, want the issue %s", found, key)
	}
	issue := found[0]
	equal(f, "Lists(state), which must agree with OpenIssues",
		f.Tracker.Lists(issue.State), f.listed(issue.Identifier).Key != "")
	return issue
}

func testIssuesAreRead(f fixture) {
	const title, body = `Fix "it" 修正`, "Line one\n<b>two</b>"
	id, blocker := f.AddIssue(title, body), f.AddIssue("First", "")
	f.Comment(id, "One")
	f.Comment(id, "Two")
	f.Label(id, "workflow/bug-fix")
	f.Block(blocker, id)

	issue := f.listed(id)
	equal(f, "the issue", []any{issue.Title, issue.Body, issue.Progress, issue.State, blockers(issue)},
		[]any{title, body, runner.Todo, issue.Targets.Todo, []string{blocker + " First"}})
	equal(f, "whether it has a URL and a CreatedAt", issue.URL != "" && !issue.CreatedAt.IsZero(), true)
	if !issue.HasLabel("Workflow:Bug-Fix") {
		f.t.Errorf("got the labels %+v, want one that is also called workflow:bug-fix", issue.Labels)
	}
	if endorsement := issue.Endorsement; endorsement != nil && (endorsement.ID == "" || endorsement.OutsiderCanEdit) {
		f.t.Errorf("got the endorsement %+v for a member's issue", endorsement)
	}
	var said []string
	for _, comment := range issue.Comments {
		if comment.Author.Name != "" && comment.Author.IsMember() && comment.ID != "" && !comment.CreatedAt.IsZero() {
			said = append(said, comment.Body)
		}
	}
	equal(f, "the member's comments", said, []string{"One", "Two"})
	equal(f, "the issue by its key", f.read(issue.Key), issue)

	blockerKey := f.listed(blocker).Key
	f.Close(blocker)
	equal(f, "a closed issue", f.read(blockerKey).Progress, runner.Closed)
	equal(f, "the blockers", blockers(f.read(issue.Key)), []string{blocker + " First, closed"})
	equal(f, "the blocker's key", f.read(issue.Key).Blockers[0].Key, blockerKey)
}

func blockers(issue tracker.Issue) []string {
	var described []string
	for _, blocker := range issue.Blockers {
		text := blocker.Identifier + " " + blocker.Title
		if blocker.Closed && blocker.State != "" {
			text += ", closed"
		}
		described = append(described, text)
	}
	return described
}

func testWritesAreSafeToRepeat(f fixture) {
	ctx, id := f.t.Context(), f.AddIssue("Title", "")
	f.Label(id, "bug")
	first := f.listed(id)
	// twice repeats a write with the same view of the issue, as after a lost reply.
	twice := func(write func(tracker.Issue) error) tracker.Issue {
		issue := f.read(first.Key)
		f.check(write(issue))
		f.check(write(issue))
		return f.read(first.Key)
	}

	comment := tracker.NewComment{ID: uuid.NewString(), IssueKey: first.Key, Body: "**Started**"}
	comments := twice(func(tracker.Issue) error { return f.Tracker.Comment(ctx, comment) }).Comments
	if len(comments) != 1 || comments[0].ID != comment.ID || comments[0].Body != comment.Body {
		f.t.Errorf("got the comments %+v, want %+v once", comments, comment)
	}

	stuck := twice(func(issue tracker.Issue) error { return f.Tracker.AddLabel(ctx, issue, runner.LabelStuck) })
	equal(f, "whether it is stuck", stuck.HasLabel(runner.LabelStuck), true)
	equal(f, "its number of labels", len(stuck.Labels), len(first.Labels)+1)
	freed := twice(func(issue tracker.Issue) error { return f.Tracker.RemoveLabel(ctx, issue, runner.LabelStuck) })
	equal(f, "its labels afterwards", freed.Labels, first.Labels)

	for _, move := range []struct {
		state    string
		progress runner.Progress
	}{
		{first.Targets.InProgress, runner.InProgress},
		{first.Targets.Todo, runner.Todo},
		{first.Targets.InProgress, runner.InProgress},
		{first.Targets.InReview, runner.InReview},
		{first.Targets.Done, runner.Closed},
	} {
		if move.state == "" && move.progress == runner.InReview {
			continue
		}
		moved := twice(func(issue tracker.Issue) error { return f.Tracker.Move(ctx, issue, move.state) })
		equal(f, "after a move", []any{moved.State, moved.Progress}, []any{move.state, move.progress})
	}
	equal(f, "its labels once it is done", f.read(first.Key).Labels, first.Labels)
}

func testFailuresAreClassified(f fixture) {
	ctx, id := f.t.Context(), f.AddIssue("Title", "")
	issue := f.listed(id)
	comment := tracker.NewComment{ID: uuid.NewString(), IssueKey: issue.Key, Body: "Hello"}
	_, listErr := f.Refused.OpenIssues(ctx)
	_, readErr := f.Refused.Issues(ctx, []string{issue.Key})
	writeErr := f.Refused.Comment(ctx, comment)
	for what, err := range map[string]error{"a list": listErr, "a read": readErr, "a write": writeErr} {
		failure, ok := errors.AsType[*tracker.Error](err)
		if !ok || failure.Code != task.ReasonCredentials || failure.Final {
			f.t.Errorf("%s by World.Refused: got %#v, want a tracker.Misconfigured", what, err)
		}
	}

	f.Purge(id)
	found, err := f.Tracker.Issues(ctx, []string{issue.Key})
	f.check(err)
	equal(f, "the issues with a deleted one's key", len(found), 0)
	for what, err := range map[string]error{
		"a comment on": f.Tracker.Comment(ctx, comment),
		"a move of":    f.Tracker.Move(ctx, issue, issue.Targets.InProgress),
	} {
		if failure, ok := errors.AsType[*tracker.Error](err); !ok || !failure.Final {
			f.t.Errorf("%s a deleted issue: got %#v, want a tracker.GiveUp", what, err)
		}
	}
}
