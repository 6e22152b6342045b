//go:build gitea

package gitea_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/codehost/codehosttest"
	fakegitea "github.com/openswarm/openswarm/internal/fake/gitea"
)

func TestConformanceOnGitea(t *testing.T) {
	t.Parallel()
	codehosttest.Run(t, func(t *testing.T) codehosttest.World {
		t.Helper()
		r := fakegitea.New(t)
		return codehosttest.World{
			Token: r.Token, CloneURL: r.CloneURL, Writer: r.Writer, Reader: r.Reader, Outsider: r.Outsider,
			Open:    func(token string) codehost.Host { return newHost(t, r.URL, token) },
			Actions: actions{r},
		}
	})
}

type actions struct{ fakegitea.Repository }

func (a actions) DeleteBranch(branch string) {
	a.Do(a.Writer, http.MethodDelete, "/branches/"+branch, nil)
}
func (a actions) Close(number int) { a.Edit(a.Writer, number, fakegitea.Fields{"state": "closed"}) }

func (a actions) SetStatus(sha, name, state string) { a.Repository.SetStatus(sha, name, state, "") }

func (a actions) Require(check string) {
	a.Do("", http.MethodPost, "/branch_protections",
		fakegitea.Fields{"rule_name": "main", "enable_status_check": true, "status_check_contexts": []string{check}})
}

func (a actions) RequireApproval() {
	a.SetPermission(a.Bot, "admin")
	a.Do("", http.MethodPost, "/branch_protections", fakegitea.Fields{"rule_name": "main", "required_approvals": 1})
}

func (a actions) Review(login string, number int, verdict codehost.ReviewState, body string) {
	events := map[codehost.ReviewState]string{
		codehost.Approved: "APPROVED", codehost.ChangesRequested: "REQUEST_CHANGES", codehost.Commented: "COMMENT",
	}
	a.Repository.Review(login, number, events[verdict], body)
}

func (a actions) CreateLabel(name string) { a.LabelID(name) }

func repoWith(t *testing.T, r fakegitea.Repository, token string) codehost.Repo {
	t.Helper()
	repo, ok := codehost.Hosts{newHost(t, r.URL, token)}.Repo(r.CloneURL)
	if !ok {
		t.Fatalf("%s is not on Gitea", r.CloneURL)
	}
	return repo
}

// Gitea lists the members of a team that may only read among a repository's assignees.
func TestOnlyThoseKnownToPushCanWriteOnGitea(t *testing.T) {
	t.Parallel()
	r := fakegitea.New(t)
	developer, watcher, triager := r.AddUser("developer"), r.AddUser("watcher"), r.AddUser("triager")
	people := []string{"root", r.Writer, developer, watcher, triager, r.Reader, r.Outsider}
	expect := func(when, token string, want ...string) {
		t.Helper()
		var got []string
		for _, login := range people {
			writes, err := repoWith(t, r, token).CanWrite(t.Context(), login)
			if err != nil {
				t.Fatalf("%s: %v", when, err)
			}
			if writes {
				got = append(got, login)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got the writers %q, want %q", when, got, want)
		}
	}
	teammate := r.AddUser("teammate")
	r.AddTeam("write", "write", developer, teammate)
	expect("while every team may push", r.Token, "root", r.Writer, developer)

	r.AddTeam("read", "read", watcher)
	r.AddTeam("read", "write", triager)
	expect("to a collaborator, who sees no team", r.Token, "root")
	expect("to a member of the team that pushes", r.NewToken(teammate), "root", r.Writer, developer)
	expect("to one without read:organization", r.NewToken(teammate, "write:repository", "write:issue"))
	r.SetPermission(r.Bot, "admin")
	expect("to an administrator of the repository", r.Token, "root", r.Writer)
}

func TestCheckAccessNamesWhatIsLackingOnGitea(t *testing.T) {
	t.Parallel()
	r := fakegitea.New(t)
	expect := func(token, words string) {
		t.Helper()
		err := repoWith(t, r, token).CheckAccess(t.Context())
		if !codehost.IsKind(err, codehost.BadCredentials) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a refusal with %q", err, words)
		}
	}
	expect(r.NewToken(r.Reader), "is read-only")
	expect(r.NewToken(r.Bot, "read:repository", "write:issue"), "asked to open the pull request")
	expect(r.NewToken(r.Bot, "write:repository", "read:issue"), "asked to write to issues")
	r.Do("", http.MethodPatch, "", fakegitea.Fields{"has_pull_requests": false})
	expect(r.Token, "pull requests turned off")
	if pulls := r.AddIssue(r.Writer, "First", ""); pulls != 1 {
		t.Errorf("the checks have used up %d numbers", pulls-1)
	}
	r.Do("", http.MethodPatch, "", fakegitea.Fields{"name": "renamed"})
	expect(r.Token, "was renamed")
}

func TestAReplyDoesNotSubmitTheDraftOfTheTokensOwnerOnGitea(t *testing.T) {
	t.Parallel()
	r, ctx := fakegitea.New(t), t.Context()
	repo := repoWith(t, r, r.Token)
	r.Push("fix", map[string]string{"a.txt": "one\n"})
	if _, err := repo.Open(ctx, codehost.PullRequest{Head: "fix", Base: "main", Title: "Title"}); err != nil {
		t.Fatal(err)
	}
	r.CommentInline(r.Writer, 1, "a.txt", 1, "Why?")
	r.Review(r.Bot, 1, "PENDING", "A draft")
	comments, err := repo.Comments(ctx, 1)
	if err != nil || len(comments) != 1 {
		t.Fatalf("got %+v and %v, want the inline comment alone", comments, err)
	}
	reply, err := codehost.PostOnce(
		ctx,
		repo,
		codehost.Post{Number: 1, ThreadID: comments[0].ThreadID, Body: "So", ID: "id"},
	)
	if err != nil || reply.Kind != codehost.Conversation {
		t.Errorf("got %+v and %v, want a comment in the conversation", reply, err)
	}
}

func TestAFailureOnALaterPageCountsOnGitea(t *testing.T) {
	t.Parallel()
	r := fakegitea.New(t)
	sha := r.Push("fix", map[string]string{"a.txt": "one\n"})
	r.SetStatus(sha, "first", "failure", "It broke.")
	for i := range 50 {
		r.SetStatus(sha, fmt.Sprint("job ", i), "success", "")
	}
	checks, err := repoWith(t, r, r.Token).Checks(t.Context(), sha, nil)
	want := []codehost.Check{{Name: "first", State: codehost.ChecksFailed, URL: r.URL + "/ci/1", Summary: "It broke."}}
	if err != nil || len(checks.All) != 51 || fmt.Sprint(checks.Failed()) != fmt.Sprint(want) {
		t.Errorf("got %d checks, the failures %+v and %v; want 51 and %+v", len(checks.All), checks.Failed(), err, want)
	}
}

func TestAnIssuesTextIsReadOnGitea(t *testing.T) {
	t.Parallel()
	r := fakegitea.New(t)
	number := r.AddIssue(r.Writer, "The answer is off", "It should be 42.")
	issue, err := repoWith(t, r, r.Token).(codehost.IssueReader).Issue(t.Context(), number)
	if err != nil || issue.IsPull || issue.Text.Title != "The answer is off" || issue.Text.Body != "It should be 42." {
		t.Errorf("got %+v, %v", issue, err)
	}
}
