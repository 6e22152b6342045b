package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	gogithub "github.com/google/go-github/v60/github"
)

const (
	maxBodyRunes = 65536
	readPulls    = "read pull requests"
)

var errNoPullRequest = errors.New("the answer held no pull request")

// PullState says whether a pull request has ended, and how.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed" // without a merge
)

// Conflict says whether a pull request's head can be merged into its base.
type Conflict int

// What is known about conflicts.
const (
	ConflictUnknown Conflict = iota // in a list, and while GitHub works it out
	NoConflict
	InConflict
)

// Pull is a pull request as it stands.
type Pull struct {
	Number                   int
	URL, Title, Body, Author string
	State                    PullState
	// Fork is true if the head is in another repository, or in one that was deleted.
	Draft, Fork         bool
	Labels              []string
	Head, HeadSHA, Base string
	Conflict            Conflict
}

type pullJSON struct {
	Number    int        `json:"number"`
	URL       string     `json:"html_url"`
	Title     string     `json:"title"`
	Body      string     `json:"body"`
	User      userJSON   `json:"user"`
	State     string     `json:"state"`
	MergedAt  *time.Time `json:"merged_at"`
	Draft     bool       `json:"draft"`
	Mergeable *bool      `json:"mergeable"`
	Head      endJSON    `json:"head"`
	Base      endJSON    `json:"base"`
	Labels    []struct {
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

func (p pullJSON) pull() Pull {
	pull := Pull{
		Number: p.Number, URL: p.URL, Title: p.Title, Body: p.Body, Author: p.User.Login, State: PullOpen,
		Draft: p.Draft, Fork: p.Head.Repo.ID == 0 || p.Head.Repo.ID != p.Base.Repo.ID,
		Head: p.Head.Ref, HeadSHA: p.Head.SHA, Base: p.Base.Ref,
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, label.Name)
	}
	if p.MergedAt != nil {
		pull.State = PullMerged
	} else if p.State == "closed" {
		pull.State = PullClosed
	}
	if p.Mergeable != nil {
		pull.Conflict = InConflict
		if *p.Mergeable {
			pull.Conflict = NoConflict
		}
	}
	return pull
}

// OpenPulls returns the open pull requests, oldest first. One that is absent may
// have slipped between two pages, so ask [Repository.Pull] what became of it.
func (r Repository) OpenPulls(ctx context.Context) ([]Pull, error) {
	// In this order a new pull request changes only the last page.
	listed, err := getList[pullJSON](ctx, r, call{"/pulls?state=open&sort=created&direction=asc", "list the pull requests", readPulls})
	var pulls []Pull
	for _, p := range listed {
		if !slices.ContainsFunc(pulls, func(seen Pull) bool { return seen.Number == p.Number }) {
			pulls = append(pulls, p.pull())
		}
	}
	return pulls, err
}

// Pull returns a pull request, whatever its state.
func (r Repository) Pull(ctx context.Context, number int) (Pull, error) {
	c := call{fmt.Sprintf("/pulls/%d", number), fmt.Sprintf("read pull request #%d", number), readPulls}
	answer, _, err := get[pullJSON](ctx, r, c)
	if err != nil {
		return Pull{}, err
	}
	if answer.Number != number {
		return Pull{}, r.fail(ctx, c, errNoPullRequest)
	}
	return answer.pull(), nil
}

// PullRequest asks to merge the branch Head into Base.
type PullRequest struct {
	Head, Base  string
	Title, Body string
}

// Open returns the address of the pull request, opening it unless it is already
// open. A body that GitHub would refuse as too long loses its end. A repository
// that the token cannot see counts as [BadCredentials].
func (r Repository) Open(ctx context.Context, pr PullRequest) (string, error) {
	c := call{"/pulls", "open the pull request", writePulls}
	created, err := post[pullJSON](ctx, r, c, gogithub.NewPullRequest{
		Title: &pr.Title, Body: new(shorten(pr.Body, maxBodyRunes)), Head: &pr.Head, Base: &pr.Base,
	})
	// A duplicate has no code of its own, so look for it after any such refusal.
	if statusOf(err) == http.StatusUnprocessableEntity {
		c.path += "?state=open&head=" + url.QueryEscape(r.Owner+":"+pr.Head)
		open, listErr := getList[pullJSON](ctx, r, c)
		if len(open) > 0 {
			return open[0].URL, nil
		}
		if listErr != nil {
			err = listErr
		}
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Kind == NotFound {
		failure.Kind = BadCredentials
	}
	if err == nil && created.URL == "" {
		err = r.fail(ctx, c, errNoPullRequest)
	}
	return created.URL, err
}

// shorten cuts text to at most limit characters.
func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
