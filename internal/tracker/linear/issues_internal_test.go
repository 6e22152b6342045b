package linear

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestRolesOfAuthors(t *testing.T) {
	const outsider, bot, member, allowed, self = tracker.Outsider, tracker.Bot, tracker.Member, tracker.Allowed, tracker.Self
	f := withApp(t, false)
	f.AddGuest("gus")
	id := f.AddIssue(fakelinear.Issue{Comments: []fakelinear.Comment{
		{Author: fakelinear.KeyUser},
		{Author: "ada"},
		{Author: "gus"},
		{Author: fakelinear.AppUser},
		{Author: "CI", ByBot: true},
		{Author: "eve", ByOutsider: true},
		{Author: "eve", ByOutsider: true, ByBot: true},
		{},
	}}).ID
	key, app := config.Secret(f.APIKey), f.cfg.App
	for _, test := range []struct {
		key   config.Secret
		app   App
		users config.OneOrMany
		want  []tracker.Role
	}{
		{key, App{}, nil, []tracker.Role{allowed, member, outsider, bot}},
		{key, App{}, config.OneOrMany{"Ada@Example.com"}, []tracker.Role{member, allowed, outsider, bot}},
		{key, App{}, config.OneOrMany{"*"}, []tracker.Role{allowed, allowed, outsider, bot}},
		{key, app, nil, []tracker.Role{allowed, member, outsider, self}},
		{"", app, nil, []tracker.Role{member, member, outsider, self}},
		{"", app, config.OneOrMany{fakelinear.UserID("gus")}, []tracker.Role{member, member, allowed, self}},
	} {
		f.cfg.APIKey, f.cfg.App, f.cfg.AllowedUsers = test.key, test.app, test.users
		var got []tracker.Role
		for _, comment := range f.read(id).Comments {
			got = append(got, comment.Author.Role)
		}
		f.equal("the roles", got, append(test.want, bot, outsider, outsider, outsider))
	}
}

func TestUploadsLoseTheirSignatures(t *testing.T) {
	f := withKey(t)
	const address = "https://uploads.linear.app/a/b"
	for text, name := range map[string]string{
		`![my\_shot \[1\].png](URL "title")`: "my_shot [1].png", "[log](<URL>) and URL.": "log", "[URL](URL)": "",
		`<img alt="a &amp; b" src="URL">`: "a & b", `<a href='URL'>log</a> https://other.example/?q=1`: "log",
	} {
		got, uploads := extractUploads(strings.ReplaceAll(text, "URL", address+`?signature=x.y\_z-&amp;e=1`), linear.NewClient(linear.Config{}).IsUpload)
		f.equal("the text", got, strings.ReplaceAll(text, "URL", address))
		f.equal(text, uploads, []task.Attachment{{Name: name, URL: address}})
	}
}

func TestAnIssueComesWithItsParentLinksAndFiles(t *testing.T) {
	f := withApp(t, false)
	direct, elsewhere := f.Upload("a.txt", []byte("a.txt")), f.UploadElsewhere("b.txt", []byte("b.txt"))
	parent := f.AddIssue(fakelinear.Issue{Title: "Epic", Description: elsewhere})
	link := fakelinear.Attachment{Title: "Crash", URL: "https://sentry.example/1"}
	issue := f.read(f.AddIssue(fakelinear.Issue{Description: direct, Parent: parent.Identifier, Assignee: "ada", Attachments: []fakelinear.Attachment{link}}).ID)
	f.equal("the issue", []any{issue.Body, issue.Parent.Title, issue.Parent.Body, issue.Assignee, issue.Links},
		[]any{direct, "Epic", elsewhere, fakelinear.UserID("ada"), []task.Link{{Title: link.Title, URL: link.URL}}})
	adapter := New(f.cfg)
	for _, upload := range []task.Attachment{issue.Uploads[0], issue.Parent.Uploads[0]} {
		f.RevokeTokens()
		body, err := adapter.Download(t.Context(), upload.URL)
		f.must(err)
		content, err := io.ReadAll(body)
		f.must(err)
		f.must(body.Close())
		f.equal("the content", string(content), upload.Name)
	}
	f.DeleteUpload(direct)
	_, err := adapter.Download(t.Context(), issue.Uploads[0].URL)
	f.fails(err, true, "404")
	f.SetDown(true)
	_, err = adapter.Download(t.Context(), issue.Uploads[0].URL)
	f.fails(err, false, "cannot be reached")
}

func TestLastMover(t *testing.T) {
	f := withApp(t, false)
	id := f.AddIssue(fakelinear.Issue{}).ID
	want := func(name string, role tracker.Role) {
		t.Helper()
		issue, adapter := f.read(id), New(f.cfg)
		got, err := adapter.LastMover(t.Context(), issue)
		f.must(err)
		f.equal("the mover", got, tracker.Actor{Name: name, Role: role})
		f.equal("requests", f.requestsOf("LastMover", func() { _, err = adapter.LastMover(t.Context(), issue) }), 1)
		f.equal("requests", f.requestsOf("Move in place", func() { f.must(adapter.Move(t.Context(), issue, issue.State)) }), 0)
	}
	want("", tracker.Member)
	f.MoveByBot(id, "Done")
	want("GitHub", tracker.Bot)
	f.MoveBy(id, "ada", "Todo")
	f.Assign(id, "bob")
	want("ada", tracker.Allowed)
	f.MoveByWorkflow(id, "ada", "Done")
	want("workflow", tracker.Bot)
}

func TestChangesAmongFiveThousandIssues(t *testing.T) {
	f := withKey(t)
	f.SkewClock(-3 * time.Hour)
	f.AddTeam("OPS", fakelinear.UsualStates()...)
	var ids []string
	for range 5000 {
		ids = append(ids, f.AddIssue(fakelinear.Issue{}).ID)
	}
	f.Backdate(time.Hour)
	adapter := New(f.cfg)
	f.requestsOf("OpenIssues", func() {
		issues, err := adapter.OpenIssues(t.Context())
		f.must(err)
		f.equal("issues", len(issues), 5000)
	})
	if f.Points() > 5000*150 {
		t.Errorf("a full read cost %.0f points", f.Points())
	}
	var cursor time.Time
	var changes []tracker.Change
	var err error
	poll := func() { changes, cursor, err = adapter.Changes(t.Context(), cursor) }
	poll()
	f.equal("an idle heartbeat", []any{f.requestsOf("Changes", poll), len(changes), err}, []any{1, 0, nil})
	f.Comment(ids[0], "ada", "Hello")
	f.must(adapter.LinkPull(t.Context(), ids[1], "https://github.example/pull/1"))
	f.Delete(ids[2])
	other := f.AddIssue(fakelinear.Issue{Team: "OPS"}).ID
	adapter.now = func() time.Time { return time.Now().Add(workflowsMaxAge) }
	f.equal("requests with the states", f.requestsOf("Changes and states", poll), 3)
	f.equal("the changes", changes, []tracker.Change{{Key: other}, {Key: ids[2], InScope: true}, {Key: ids[1], InScope: true}, {Key: ids[0], InScope: true}})

	f.SetAllowance(100, 100)
	poll()
	f.fails(err, false, "rate limit")
}
