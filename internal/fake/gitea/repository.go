package fakegitea

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"
)

// Repository is a public repository in an organisation of its own. Its branch main has one commit.
type Repository struct {
	Server
	// Name is Organisation/app.
	Name, Organisation, CloneURL string
	// Bot and Writer are collaborators with write access, and Reader is one without. Outsider is none.
	Bot, Writer, Reader, Outsider string
	// Token is Bot's.
	Token string
}

// New creates a repository and its people.
func New(tb testing.TB) Repository {
	tb.Helper()
	s := Connect(tb)
	r := Repository{
		Server: s, Organisation: unique("acme"),
		Bot: s.AddUser("bot"), Writer: s.AddUser("writer"),
		Reader: s.AddUser("reader"), Outsider: s.AddUser("outsider"),
	}
	r.Name, r.Token = r.Organisation+"/app", s.NewToken(r.Bot)
	r.CloneURL = s.URL + "/" + r.Name + ".git"
	s.Request("", http.MethodPost, "/orgs", Fields{"username": r.Organisation}, nil)
	s.Request("", http.MethodPost, "/orgs/"+r.Organisation+"/repos",
		Fields{"name": "app", "auto_init": true, "default_branch": "main"}, nil)
	r.SetPermission(r.Bot, "write")
	r.SetPermission(r.Writer, "write")
	r.SetPermission(r.Reader, "read")
	return r
}

// Do is [Server.Request] for a path below the repository's, whose answer does not matter.
func (r Repository) Do(login, method, path string, body Fields) {
	r.tb.Helper()
	r.Request(login, method, "/repos/"+r.Name+path, body, nil)
}

func get[Answer any](r Repository, format string, args ...any) (answer Answer) {
	r.tb.Helper()
	r.Request("", http.MethodGet, "/repos/"+r.Name+fmt.Sprintf(format, args...), nil, &answer)
	return answer
}

// SetPermission makes a user a collaborator with "read", "write" or "admin".
func (r Repository) SetPermission(login, permission string) {
	r.tb.Helper()
	r.Do("", http.MethodPut, "/collaborators/"+login, Fields{"permission": permission})
}

// AddTeam creates a team with "read" or "write" on the code, and likewise on issues and pull requests.
func (r Repository) AddTeam(code, issues string, members ...string) {
	r.tb.Helper()
	var team struct{ ID int }
	r.Request("", http.MethodPost, "/orgs/"+r.Organisation+"/teams", Fields{
		"name": unique("team"), "permission": "read", "includes_all_repositories": true,
		"units_map": Fields{"repo.code": code, "repo.issues": issues, "repo.pulls": issues},
	}, &team)
	for _, login := range members {
		r.Request("", http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team.ID, login), nil, nil)
	}
}

// Push commits files as Writer, and returns the commit. A new branch starts from main.
func (r Repository) Push(branch string, files map[string]string) (sha string) {
	r.tb.Helper()
	var changes []Fields
	for path, content := range files {
		encoded := base64.StdEncoding.EncodeToString([]byte(content))
		changes = append(changes, Fields{"operation": "upload", "path": path, "content": encoded})
	}
	request := Fields{"branch": branch, "message": "Change files", "files": changes}
	status, _ := r.try("", http.MethodGet, "/repos/"+r.Name+"/branches/"+url.PathEscape(branch), nil, nil)
	if status == http.StatusNotFound {
		request["branch"], request["new_branch"] = "main", branch
	}
	var answer struct{ Commit struct{ SHA string } }
	r.Request(r.Writer, http.MethodPost, "/repos/"+r.Name+"/contents", request, &answer)
	return answer.Commit.SHA
}

// SetStatus reports on a commit as CI would. state is "pending", "success", "failure" or another of Gitea's.
func (r Repository) SetStatus(sha, name, state, description string) {
	r.tb.Helper()
	r.Do(r.Writer, http.MethodPost, "/statuses/"+sha,
		Fields{"context": name, "state": state, "description": description, "target_url": "/ci/1"})
}

// Pull is a pull request.
type Pull struct {
	Number      int
	Title, Body string
	URL         string `json:"html_url"`
	Head, Base  struct{ Ref, SHA string }
	Merged      bool
}

// Reviewers returns the people who have been asked to review a pull request.
func (r Repository) Reviewers(number int) (logins []string) {
	r.tb.Helper()
	type pull struct {
		Reviewers []struct{ Login string } `json:"requested_reviewers"`
	}
	for _, reviewer := range get[pull](r, "/pulls/%d", number).Reviewers {
		logins = append(logins, reviewer.Login)
	}
	return logins
}

// Pulls returns the pull requests in every state, newest first.
func (r Repository) Pulls() []Pull {
	r.tb.Helper()
	return get[[]Pull](r, "/pulls?state=all")
}

// Review submits a review with the event "APPROVED", "REQUEST_CHANGES" or "COMMENT", or leaves it "PENDING".
func (r Repository) Review(login string, number int, event, body string) {
	r.tb.Helper()
	r.Do(login, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number), Fields{"event": event, "body": body})
}

// CommentInline comments on a line of a pull request.
func (r Repository) CommentInline(login string, number int, path string, line int, body string) {
	r.tb.Helper()
	r.Do(login, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number),
		Fields{"event": "COMMENT", "comments": []Fields{{"path": path, "new_position": line, "body": body}}})
}

// InlineComments returns the bodies of a pull request's inline comments.
func (r Repository) InlineComments(number int) (bodies []string) {
	r.tb.Helper()
	for _, review := range get[[]struct{ ID int }](r, "/pulls/%d/reviews", number) {
		for _, comment := range get[[]struct{ Body string }](r, "/pulls/%d/reviews/%d/comments", number, review.ID) {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// Merge merges a pull request, as soon as Gitea has found that it can be merged.
func (r Repository) Merge(number int) {
	r.tb.Helper()
	path := fmt.Sprintf("/repos/%s/pulls/%d/merge", r.Name, number)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		status, text := r.try(r.Writer, http.MethodPost, path, Fields{"Do": "merge"}, nil)
		if status == http.StatusOK {
			return
		}
		if status != http.StatusMethodNotAllowed || time.Now().After(deadline) {
			r.tb.Fatalf("merge #%d: %d %s", number, status, text)
		}
	}
}

// Resolve marks an inline thread as resolved by Writer. The API cannot do that, so it goes through the web pages.
func (r Repository) Resolve(thread int64) {
	r.tb.Helper()
	jar, err := cookiejar.New(nil)
	r.check(err)
	submit := func(path string, form url.Values) {
		request, err := http.NewRequestWithContext(r.tb.Context(), http.MethodPost, r.URL+path, strings.NewReader(form.Encode()))
		r.check(err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		for _, cookie := range jar.Cookies(request.URL) {
			if cookie.Name == "_csrf" {
				request.Header.Set("X-Csrf-Token", cookie.Value)
			}
		}
		response, err := (&http.Client{Jar: jar}).Do(request)
		r.check(err)
		r.check(response.Body.Close())
	}
	submit("/user/login", url.Values{"user_name": {r.Writer}, "password": {password}})
	submit("/"+r.Name+"/issues/resolve_conversation",
		url.Values{"action": {"Resolve"}, "origin": {"timeline"}, "comment_id": {fmt.Sprint(thread)}})
}
