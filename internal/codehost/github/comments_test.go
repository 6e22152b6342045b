package github_test

import (
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

type said = fakegithub.PullComment

func setUpPull(t *testing.T) fixture {
	t.Helper()
	f := setUp(t)
	f.origin.OpenPull(fakegithub.PullRequest{Head: "fix"})
	return f
}

func TestCommentsJoinTheThreeLists(t *testing.T) {
	f := setUpPull(t)
	at := func(minute int) time.Time { return time.Date(2030, 1, 1, 0, minute, 0, 0, time.UTC) }
	f.origin.AddComment(1, said{Author: "ann", State: "CHANGES_REQUESTED", Body: "No", At: at(3)})
	first := f.origin.AddComment(1, said{Author: "ann", Path: "a.go", Line: 4, Body: "Why?", At: at(2)})
	f.origin.AddComment(1, said{Author: "bob", ReplyTo: first.ID, Body: "So", At: at(4)})
	f.origin.AddComment(1, said{Author: "lint[bot]", Body: "Hi", At: at(1)})
	f.origin.AddComment(1, said{State: "PENDING", Body: "A draft"})
	f.origin.AddComment(1, said{State: "PENDING", Path: "a.go", Line: 1, Body: "In a draft"})
	reviewed := f.origin.Head("fix")
	f.origin.Push("fix", map[string]string{"a.go": "outdates the thread"})

	url, hunk := f.origin.PullRequest(1).URL, "@@ -4 +4 @@"
	for _, read := range []string{"fresh", "cached"} {
		equal(t, read, must(f.repository.Comments(t.Context(), 1)), []codehost.Comment{
			{Key: "conversation:1", Kind: codehost.Conversation, ID: 1, Author: "lint[bot]", Bot: true, Body: "Hi", URL: url + "#conversation-1", CreatedAt: at(1)},
			{Key: "inline:1", Kind: codehost.Inline, ID: 1, ThreadID: 1, Author: "ann", Body: "Why?", Path: "a.go", Line: 4, DiffHunk: hunk, URL: url + "#inline-1", CreatedAt: at(2)},
			{Key: "review:1", Kind: codehost.Review, ID: 1, Author: "ann", Body: "No", ReviewState: "CHANGES_REQUESTED", Commit: reviewed, URL: url + "#review-1", CreatedAt: at(3)},
			{Key: "inline:2", Kind: codehost.Inline, ID: 2, ThreadID: 1, Author: "bob", Body: "So", Path: "a.go", Line: 4, DiffHunk: hunk, URL: url + "#inline-2", CreatedAt: at(4)},
		})
	}
}

func TestCommentAfterAFullPageIsSeen(t *testing.T) {
	f := setUpPull(t)
	for range 100 {
		f.origin.AddComment(1, said{Body: "More"})
	}
	equal(t, "a full page", len(must(f.repository.Comments(t.Context(), 1))), 100)
	f.origin.AddComment(1, said{Body: "One more"})
	equal(t, "a page and one", len(must(f.repository.Comments(t.Context(), 1))), 101)
}

func TestCanWrite(t *testing.T) {
	f := setUp(t)
	f.origin.SetPermission("ann", "write")
	f.origin.SetPermission("bob", "read")
	ask := func() {
		for login, want := range map[string]bool{fakegithub.TokenUser: true, "ann": true, "bob": false, "eve": false, "lint[bot]": false, "": false} {
			equal(t, login, must(f.repository.CanWrite(t.Context(), login)), want)
		}
	}
	ask()
	used := f.RateLimitUsed()
	ask()
	equal(t, "the rate limit used", f.RateLimitUsed(), used)
	f.origin.SetPermission("ann", "read")
	equal(t, "once revoked", must(f.repository.CanWrite(t.Context(), "ann")), false)
}

func TestLostConnectionEndsInOneComment(t *testing.T) {
	for name, applied := range map[string]bool{"before the write": false, "after the write": true} {
		t.Run(name, func(t *testing.T) {
			f := setUpPull(t)
			thread := f.origin.AddComment(1, said{Path: "a.go", Line: 1, Body: "Why?"})
			for _, post := range []codehost.Post{{Number: 1, Body: "Done", ID: "fix 1 -->"}, {Number: 1, ThreadID: thread.ID, Body: "So", ID: "fix 1"}} {
				f.OnWrite(func(write fakegithub.Write) fakegithub.Action {
					if write.Kind == fakegithub.Comment && write.Applied == applied {
						return fakegithub.Drop
					}
					return fakegithub.Proceed
				})
				_, err := codehost.PostOnce(t.Context(), f.repository, post)
				_ = wantError(t, err, codehost.Outage, "cannot be reached")
				f.OnWrite(nil)
				if got := must(codehost.PostOnce(t.Context(), f.repository, post)); got.Marker != post.ID || got.Body != post.Body || got.ThreadID != post.ThreadID {
					t.Errorf("got %+v, want %+v", got, post)
				}
			}
			equal(t, "comments", len(must(f.repository.Comments(t.Context(), 1))), 3)
		})
	}
}

func TestOnlyAMarkerThatEndsTheBodyCounts(t *testing.T) {
	f := setUpPull(t)
	post := codehost.Post{Number: 1, Body: "Quoting\n<!-- openswarm:other -->", ID: "ours"}
	ours := must(codehost.PostOnce(t.Context(), f.repository, post))
	sent := f.origin.Comments(1)[0].Body
	quoted := "> " + strings.ReplaceAll(sent, "\n", "\n> ")
	for body, want := range map[string]string{
		quoted: "", "I disagree.\n\n" + quoted: "", quoted + "\n\nI disagree.": "", sent + "\nI disagree.": "",
		strings.ReplaceAll(sent, "\n", "\r\n") + "\r\n": "ours", // as GitHub's editor saves it
	} {
		f.origin.AddComment(1, said{Body: body})
		comments := must(f.repository.Comments(t.Context(), 1))
		equal(t, body, comments[len(comments)-1].Marker, want)
	}
	equal(t, "a repeat", must(codehost.PostOnce(t.Context(), f.repository, post)), ours)
}

func TestReplyThatItsThreadCannotTakeGoesToTheConversation(t *testing.T) {
	f := setUpPull(t)
	gone := f.origin.AddComment(1, said{Path: "a.go", Line: 1, Body: "Why?"})
	kept := f.origin.AddComment(1, said{Path: "a.go", Line: 2, Body: "How?"})
	reply := func(to said) codehost.CommentKind {
		return must(codehost.PostOnce(t.Context(), f.repository, codehost.Post{Number: 1, ThreadID: to.ID, Body: "So", ID: to.Body})).Kind
	}
	f.origin.DeleteComment(1, gone)
	equal(t, "to a thread that is gone", reply(gone), codehost.Conversation)
	f.origin.AddComment(1, said{State: "PENDING"})
	equal(t, "during the owner's own review", reply(kept), codehost.Conversation)
}

func TestPostKeepsItsMarker(t *testing.T) {
	f := setUpPull(t)
	long := must(codehost.PostOnce(t.Context(), f.repository, codehost.Post{Number: 1, Body: strings.Repeat("é", 70_000), ID: "long"}))
	equal(t, "the marker of a long body", long.Marker, "long")
	_, err := codehost.PostOnce(t.Context(), f.repository, codehost.Post{Number: 1, Body: "Hi"})
	_ = wantError(t, err, codehost.Refused, "needs an ID")
}
