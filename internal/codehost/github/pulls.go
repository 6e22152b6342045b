package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v60/github"

	"github.com/openswarm/openswarm/internal/codehost"
)

const (
	readPulls = "read pull requests"
	// maxListedFiles is where GitHub cuts the list of a pull request's files off.
	maxListedFiles = 3000
	// maxListedCommits is the same for its commits.
	maxListedCommits = 250
)

var errNoPullRequest = errors.New("the answer held no pull request")

type pullJSON struct {
	Number    int        `json:"number"`
	URL       string     `json:"html_url"`
	Title     string     `json:"title"`
	Body      string     `json:"body"`
	User      userJSON   `json:"user"`
	State     string     `json:"state"`
	CreatedAt time.Time  `json:"created_at"`
	MergedAt  *time.Time `json:"merged_at"`
	// MergeCommit is only a trial merge until MergedAt is set.
	MergeCommit string  `json:"merge_commit_sha"`
	Draft       bool    `json:"draft"`
	Mergeable   *bool   `json:"mergeable"`
	MergeState  string  `json:"mergeable_state,omitempty"`
	Head        endJSON `json:"head"`
	Base        endJSON `json:"base"`
	Labels      []struct {
		Name string `json:"name"`
	} `json:"labels"`
}

type endJSON struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		ID int64 `json:"id"`
	} `json:"repo"`
}

type userJSON struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func (u userJSON) isBot() bool { return u.Type == "Bot" }

// login ends in [codehost.BotSuffix] for every bot. GitHub leaves that off for some, such as Copilot.
func (u userJSON) login() string {
	if u.isBot() {
		return strings.TrimSuffix(u.Login, codehost.BotSuffix) + codehost.BotSuffix
	}
	return u.Login
}

func (p pullJSON) pull() codehost.Pull {
	pull := codehost.Pull{
		Number: p.Number, URL: p.URL, Title: p.Title, Body: p.Body, Author: p.User.login(), State: codehost.PullOpen,
		Draft: p.Draft, Fork: p.Head.Repo.ID == 0 || p.Head.Repo.ID != p.Base.Repo.ID,
		Head: p.Head.Ref, HeadSHA: p.Head.SHA, Base: p.Base.Ref, Behind: p.MergeState == "behind",
		CreatedAt: p.CreatedAt,
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, label.Name)
	}
	if p.MergedAt != nil {
		pull.State, pull.MergeCommit, pull.MergedAt = codehost.PullMerged, p.MergeCommit, *p.MergedAt
	} else if p.State == "closed" {
		pull.State = codehost.PullClosed
	}
	if p.Mergeable != nil {
		pull.Conflict = codehost.InConflict
		if *p.Mergeable {
			pull.Conflict = codehost.NoConflict
		}
	}
	return pull
}

// OpenPulls returns the open pull requests, oldest first.
// A pull request that is absent may have slipped between two pages, so ask [Repository.Pull] what became of it.
func (r Repository) OpenPulls(ctx context.Context) ([]codehost.Pull, error) {
	// In this order a new pull request changes only the last page.
	c := call{"/pulls?state=open&sort=created&direction=asc", "list the pull requests", readPulls}
	listed, err := getList[pullJSON](ctx, r, c)
	var pulls []codehost.Pull
	for _, p := range listed {
		if !slices.ContainsFunc(pulls, func(seen codehost.Pull) bool { return seen.Number == p.Number }) {
			pulls = append(pulls, p.pull())
		}
	}
	return pulls, err
}

// PullsFrom returns the pull requests in any state whose head is, or was, a branch of this repository, newest first.
func (r Repository) PullsFrom(ctx context.Context, branch string) ([]codehost.Pull, error) {
	path := "/pulls?state=all&head=" + url.QueryEscape(r.owner()+":"+branch)
	listed, err := getList[pullJSON](ctx, r, call{path, "list the pull requests of " + branch, readPulls})
	var pulls []codehost.Pull
	for _, p := range listed {
		pulls = append(pulls, p.pull())
	}
	return pulls, err
}

// Pull returns a pull request, whatever its state.
func (r Repository) Pull(ctx context.Context, number int) (codehost.Pull, error) {
	c := call{fmt.Sprintf("/pulls/%d", number), fmt.Sprintf("read pull request #%d", number), readPulls}
	answer, _, err := get[pullJSON](ctx, r, c)
	if err != nil {
		return codehost.Pull{}, err
	}
	if answer.Number != number {
		return codehost.Pull{}, r.fail(ctx, c, errNoPullRequest)
	}
	return answer.pull(), nil
}

// PullFiles returns the paths that a pull request changes, and refuses to return a part of them.
func (r Repository) PullFiles(ctx context.Context, number int) ([]string, error) {
	c := call{fmt.Sprintf("/pulls/%d/files", number), fmt.Sprintf("list the files of #%d", number), readPulls}
	files, err := getList[codehost.ChangedFile](ctx, r, c)
	if len(files) >= maxListedFiles {
		return nil, Info.Errorf(codehost.Refused, "#%d changes more files than GitHub lists.", number)
	}
	return codehost.PathsOf(files), err
}

// PullCommits returns the commits of a pull request, oldest first, and refuses to return a part of them.
func (r Repository) PullCommits(ctx context.Context, number int) ([]codehost.Commit, error) {
	type commitJSON struct {
		codehost.ListedCommit
		Account userJSON `json:"author"`
	}
	c := call{fmt.Sprintf("/pulls/%d/commits", number), fmt.Sprintf("list the commits of #%d", number), readPulls}
	listed, err := getList[commitJSON](ctx, r, c)
	if len(listed) >= maxListedCommits {
		return nil, Info.Errorf(codehost.Refused, "#%d has more commits than GitHub lists.", number)
	}
	var commits []codehost.Commit
	for _, commit := range listed {
		commits = append(commits, commit.By(commit.Account.login()))
	}
	return commits, err
}

// Open returns the address of the pull request, opening it unless it is already
// open. A repository that the token cannot see counts as [codehost.BadCredentials].
func (r Repository) Open(ctx context.Context, pr codehost.PullRequest) (string, error) {
	c := call{"/pulls", "open the pull request", writePulls}
	created, err := post[pullJSON](ctx, r, c, gogithub.NewPullRequest{
		Title: &pr.Title, Body: new(pr.MarkedBody()), Head: &pr.Head, Base: &pr.Base, Draft: &pr.Draft,
	})
	if pr.Draft && lacksDrafts(err) {
		pr.Draft = false
		return r.Open(ctx, pr)
	}
	// A duplicate has no code of its own, so look for it after any such refusal.
	if codehost.StatusOf(err) == http.StatusUnprocessableEntity {
		c.path += "?state=open&head=" + url.QueryEscape(r.owner()+":"+pr.Head)
		open, listErr := getList[pullJSON](ctx, r, c)
		if len(open) > 0 {
			return open[0].URL, nil
		}
		if listErr != nil {
			err = listErr
		}
	}
	if failure, ok := errors.AsType[*codehost.Error](err); ok && failure.Kind == codehost.NotFound {
		failure.Kind = codehost.BadCredentials
	}
	if err == nil && created.URL == "" {
		err = r.fail(ctx, c, errNoPullRequest)
	}
	return created.URL, err
}

// lacksDrafts recognises the refusal of a draft in a private repository whose plan has none. Only its words tell.
func lacksDrafts(err error) bool {
	return codehost.StatusOf(err) == http.StatusUnprocessableEntity &&
		strings.Contains(err.Error(), "Draft pull requests are not supported")
}
