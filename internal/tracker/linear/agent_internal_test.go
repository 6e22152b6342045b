package linear

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/config"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/tracker"
)

func TestHandOverIsTheLatestActThatCounts(t *testing.T) {
	f := withApp(t, true)
	id := f.AddIssue(fakelinear.Issue{State: "Backlog"}).ID
	want := func(by string, stop, moved, edited bool) {
		t.Helper()
		got := f.read(id).HandOver
		f.equal("the hand-over", []any{got.By.Name, got.Stop, got.MovedSince, got.EditedSince}, []any{by, stop, moved, edited})
	}
	f.Delegate(id, "ada")
	f.EditBy(id, "ada", func(i *fakelinear.Issue) { i.Title = "Hers" })
	f.CommentByOutsider(id, "eve", "@openswarm go")
	f.CommentByBot(id, "CI", "@openswarm go")
	f.Comment(id, "bob", "@openswarm2 and me@openswarm.example")
	want("ada", false, false, false)
	f.EditBy(id, "bob", func(i *fakelinear.Issue) { i.Description, i.State = "His", "Todo" })
	want("ada", false, true, true)
	f.Undelegate(id, "ada")
	want("", false, false, false)
	f.Mention(id, "bob", "See "+fakelinear.AppProfile+".")
	want("bob", false, false, false)
	for range 6 {
		f.Prompt(id, "cy", "More")
		f.PromptWithoutComment(id, "cy", "Still more")
	}
	want("cy", false, false, false)
	f.Stop(id, "ada")
	want("ada", true, false, false)
	f.equal("comments", len(f.read(id).Comments), 4+12)
	f.Delegate(id, "")
	want("Linear", false, false, false)
}

func TestHandedIssuesAreListedInAnyOpenState(t *testing.T) {
	f := withApp(t, false)
	f.AddIssue(fakelinear.Issue{State: "Backlog", Creator: "ada", Delegate: fakelinear.AppUser})
	f.Mention(f.AddIssue(fakelinear.Issue{State: "Backlog"}).ID, "bob", "Please")
	f.CommentByOutsider(f.AddIssue(fakelinear.Issue{State: "Backlog"}).ID, "eve", "@openswarm")
	f.Delegate(f.AddIssue(fakelinear.Issue{State: "Done"}).ID, "ada")
	adapter := New(f.cfg)
	issues, err := adapter.OpenIssues(t.Context())
	f.must(err)
	var got []any
	for _, issue := range issues {
		got = append(got, issue.Identifier, issue.Delegated, issue.HandOver.By.Name)
	}
	f.equal("the issues", got, []any{"ENG-2", false, "bob", "ENG-1", true, "ada"})
	f.equal("requests without sessions", f.requestsOf("Calls", func() { _, err = adapter.Calls(t.Context()) }), 0)
	f.equal("requests", f.requestsOf("a handed issue", func() { _, err = adapter.Issues(t.Context(), []string{issues[0].Key}) }), 2)
	f.must(err)
}

func TestASession(t *testing.T) {
	f := withApp(t, true)
	ctx := t.Context()
	var id, session string
	for range 25 {
		id = f.AddIssue(fakelinear.Issue{}).ID
		f.Delegate(id, "ada")
	}
	f.Backdate(time.Hour)
	adapter := New(f.cfg)
	calls, err := adapter.Calls(ctx)
	f.must(err)
	f.requestsOf("Session", func() { session, err = adapter.Session(ctx, id) })
	f.equal("after a restart", []any{len(calls), calls[0], err}, []any{25, tracker.Call{Session: session, IssueKey: id, Unanswered: true}, nil})
	poll := func() { calls, err = adapter.Calls(ctx) }
	f.equal("an idle poll", []any{f.requestsOf("Calls", poll), len(calls), err}, []any{1, 0, nil})

	for kind, status := range map[tracker.ActivityKind]string{
		tracker.Remark: "active", tracker.Progress: "active", tracker.Question: "awaitingInput", tracker.Result: "complete", tracker.Failure: "error",
	} {
		activity := tracker.Activity{ID: uuid.NewString(), Kind: kind, Body: "Hello"}
		f.must(adapter.Say(ctx, session, activity))
		f.must(adapter.Say(ctx, session, activity))
		f.equal("the status", f.Session(id).Status, status)
	}
	f.must(adapter.ShowPlan(ctx, session, []tracker.Step{{Name: "Work", State: tracker.StepCancelled}}))
	f.must(adapter.ShowPull(ctx, session, "https://github.example/pull/1"))
	got := f.Session(id)
	f.equal("the session", []any{len(got.Activities), got.Plan, got.Links}, "[5 [{Work canceled}] [https://github.example/pull/1]]")

	f.Stop(id, "ada")
	f.RevokeTokens()
	poll()
	f.equal("after a stop", []any{calls, f.Mints()}, []any{[]tracker.Call{{Session: session, IssueKey: id}}, 2})
	f.Purge(id)
	f.fails(adapter.ShowPlan(ctx, session, nil), true, "no longer exists")
}

type findings struct{ strings.Builder }

func (f *findings) Pass(detail string)      { f.WriteString("pass: " + detail + "\n") }
func (f *findings) Warn(detail, fix string) { f.WriteString("warn: " + detail + ": " + fix + "\n") }
func (f *findings) Fail(detail, fix string) { f.WriteString("fail: " + detail + ": " + fix + "\n") }

func TestDoctorChecksTheApp(t *testing.T) {
	f := withApp(t, true)
	want := func(text string) {
		t.Helper()
		var found findings
		New(f.cfg).examine(t.Context(), &found)
		if !strings.Contains(found.String(), text) {
			t.Errorf("got %s, want %q", found.String(), text)
		}
	}
	want("pass: acts as @openswarm, with agent sessions")
	f.AddUser("ada")
	f.cfg.AllowedUsers = config.OneOrMany{"ada@example.com", "adda@example.com"}
	want("sessions\nwarn: no person in the workspace is \"adda@example.com\"")
	f.EnableApp(false)
	want("warn: acts as @openswarm, without")
	f.cfg.AllowedUsers = nil
	want("warn: nobody's delegation")
	f.cfg.APIKey = "wrong"
	want("set it as linear.apiKey")
	f.Forbid("moveIssue")
	want("linear.app may read and write")
	f.cfg.App.ClientSecret = "wrong"
	want("linear.app.clientSecret")
}
