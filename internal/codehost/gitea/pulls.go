package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

const (
	stateOpen = "open"
	// draftPrefix begins the title of a draft, which is all that makes it one.
	draftPrefix = "WIP: "
	// recentPages bounds the search for a branch's pull requests, by which Gitea cannot filter.
	recentPages = 10
)

type pullJSON struct {
	Number      int         `json:"number"`
	URL         string      `json:"html_url"`
	Title       string      `json:"title"`
	Body        string      `json:"body"`
	User        api.User    `json:"user"`
	State       string      `json:"state"`
	Merged      bool        `json:"merged"`
	MergeCommit string      `json:"merge_commit_sha"`
	MergedAt    time.Time   `json:"merged_at"`
	CreatedAt   time.Time   `json:"created_at"`
	Draft       bool        `json:"draft"`
	Mergeable   bool        `json:"mergeable"`
	Labels      []api.Label `json:"labels"`
	Head        endJSON     `json:"head"`
	Base        endJSON     `json:"base"`
}

type endJSON struct {
	// Label is the branch's name. Ref is the same while the branch exists, and else refs/pull/N/head.
	Label  string `json:"label"`
	Ref    string `json:"ref"`
	SHA    string `json:"sha"`
	RepoID int64  `json:"repo_id"`
}

func (p pullJSON) pull() codehost.Pull {
	// Any reader can open a pull request by pushing to refs/for/. It has no branch, and is treated like a fork's.
	hasNoBranch := p.State == stateOpen && strings.HasPrefix(p.Head.Ref, "refs/pull/")
	pull := codehost.Pull{
		Number: p.Number, URL: p.URL, Title: p.Title, Body: p.Body, Author: p.User.Author(), State: codehost.PullOpen,
		Draft: p.Draft, Fork: p.Head.RepoID != p.Base.RepoID || hasNoBranch,
		Head: p.Head.Label, HeadSHA: p.Head.SHA, Base: p.Base.Label, CreatedAt: p.CreatedAt,
	}
	if p.Draft {
		pull.Title = strings.TrimPrefix(p.Title, draftPrefix)
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, label.Name)
	}
	if p.Merged {
		pull.State, pull.MergeCommit, pull.MergedAt = codehost.PullMerged, p.MergeCommit, p.MergedAt
	} else if p.State != stateOpen {
		pull.State = codehost.PullClosed
	}
	return pull
}

// oldestFirst also drops the repeats that a new pull request causes between two pages.
func oldestFirst(listed []pullJSON) []codehost.Pull {
	var pulls []codehost.Pull
	for _, p := range listed {
		pulls = append(pulls, p.pull())
	}
	slices.SortFunc(pulls, func(a, b codehost.Pull) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(pulls, func(a, b codehost.Pull) bool { return a.Number == b.Number })
}

func onlyFrom(branch string, pulls []codehost.Pull) []codehost.Pull {
	return slices.DeleteFunc(pulls, func(p codehost.Pull) bool { return p.Fork || p.Head != branch })
}

func (r repo) readPull(ctx context.Context, number int) (pullJSON, error) {
	call := r.api.Call(fmt.Sprintf("/pulls/%d", number), fmt.Sprintf("read pull request #%d", number))
	answer, err := api.Get[pullJSON](ctx, r.api.Client, call)
	if err != nil || answer.State == stateOpen || answer.Merged {
		return answer, err
	}
	// Gitea loads "merged" before "state", so a merge between the two looks like a close. A later read sees both.
	return api.Get[pullJSON](ctx, r.api.Client, call)
}

func (r repo) Pull(ctx context.Context, number int) (codehost.Pull, error) {
	answer, err := r.readPull(ctx, number)
	if err != nil {
		return codehost.Pull{}, err
	}
	pull := answer.pull()
	pull.Conflict, err = r.conflict(ctx, answer, time.Now())
	return pull, err
}

func (r repo) OpenPulls(ctx context.Context) ([]codehost.Pull, error) {
	listed, err := api.List[pullJSON](ctx, r.api.Client, r.api.Call("/pulls?state=open", "list the pull requests"))
	return oldestFirst(listed), err
}

// PullsFrom looks among the newest pull requests only.
func (r repo) PullsFrom(ctx context.Context, branch string) ([]codehost.Pull, error) {
	call := r.api.Call("/pulls?state=all", "list the pull requests of "+branch)
	listed, err := api.ListStart[pullJSON](ctx, r.api.Client, call, recentPages)
	pulls := onlyFrom(branch, oldestFirst(listed))
	slices.Reverse(pulls)
	return pulls, err
}

func (r repo) PullFiles(ctx context.Context, number int) ([]string, error) {
	call := r.api.Call(fmt.Sprintf("/pulls/%d/files", number), fmt.Sprintf("list the files of #%d", number))
	files, err := api.List[codehost.ChangedFile](ctx, r.api.Client, call)
	return codehost.PathsOf(files), err
}

func (r repo) PullCommits(ctx context.Context, number int) ([]codehost.Commit, error) {
	type commitJSON struct {
		codehost.ListedCommit
		Account api.User `json:"author"`
	}
	path := fmt.Sprintf("/pulls/%d/commits?verification=false&files=false", number)
	listed, err := api.List[commitJSON](ctx, r.api.Client, r.api.Call(path, fmt.Sprintf("list the commits of #%d", number)))
	var commits []codehost.Commit
	for _, commit := range slices.Backward(listed) {
		commits = append(commits, commit.By(commit.Account.Author()))
	}
	return commits, err
}

func (r repo) Open(ctx context.Context, request codehost.PullRequest) (string, error) {
	created, err := r.create(ctx, request)
	switch codehost.StatusOf(err) {
	case http.StatusConflict:
		open, listErr := r.OpenPulls(ctx)
		if same := onlyFrom(request.Head, open); len(same) > 0 {
			return same[0].URL, nil
		}
		return "", cmp.Or(listErr, err)
	case http.StatusNotFound:
		return "", r.explainNotFound(ctx, request)
	}
	return created.URL, err
}

func (r repo) create(ctx context.Context, request codehost.PullRequest) (pullJSON, error) {
	if request.Draft {
		request.Title = draftPrefix + request.Title
	}
	call := r.api.Call("/pulls", "open the pull request")
	return api.Send[pullJSON](ctx, r.api.Client, http.MethodPost, call, struct {
		Head  string `json:"head"`
		Base  string `json:"base"`
		Title string `json:"title"`
		Body  string `json:"body"`
	}{request.Head, request.Base, request.Title, request.MarkedBody()})
}

// explainNotFound tells a missing branch from a lack of access, to both of which Gitea answers 404.
func (r repo) explainNotFound(ctx context.Context, request codehost.PullRequest) error {
	err := r.CheckAccess(ctx)
	if codehost.IsKind(err, codehost.NotFound) {
		return r.api.Unusable("does not exist, or is hidden from the user of gitea.token. Give that user write access")
	}
	if err != nil {
		return err
	}
	return api.Info.Errorf(codehost.Refused,
		"Gitea refused to open the pull request, since %s lacks the branch %s or %s.",
		r.api.Name, request.Head, request.Base)
}
