package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxTitleRunes = 256
	maxBodyRunes  = 65536
)

// PullState says whether a pull request has ended, and how.
type PullState string

// The states of a pull request.
const (
	Open   PullState = "open"
	Merged PullState = "merged"
	Closed PullState = "closed"
)

// PullRequest is a pull request as it stands.
type PullRequest struct {
	// Repository is owner/name.
	Repository string
	Number     int
	URL        string
	// Head is owner:branch if it is in a fork.
	Head, Base  string
	Title, Body string
	Author      string
	Draft       bool
	Labels      []string
	// Reviewers were asked for a review. A team is written owner/slug.
	Reviewers []string
	State     PullState
	// HeadSHA follows Head while the pull request is open.
	HeadSHA string
	// MergeCommit is set by a merge. Queued says that it is in its base's merge queue.
	MergeCommit string
	Queued      bool
	CreatedAt   time.Time
}

type pull struct {
	PullRequest
	repo     *Repository
	mergedAt time.Time
	// forkedFrom is the base's commit just before the merge.
	forkedFrom string
	// lastAsked is the base and head commit for which mergeable was last read.
	lastAsked [2]string
	comments  []comment
}

func (p *pull) snapshot() PullRequest {
	copied := p.PullRequest
	copied.Labels, copied.Reviewers = slices.Clone(p.Labels), slices.Clone(p.Reviewers)
	return copied
}

// PullRequests returns the pull requests of every repository, in every state, oldest first.
func (s *Server) PullRequests() []PullRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []PullRequest
	for _, p := range s.pulls {
		all = append(all, p.snapshot())
	}
	return all
}

// PullRequest returns the one with that number.
func (repo *Repository) PullRequest(number int) (found PullRequest) {
	s := repo.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := repo.mustFind(number); p != nil {
		found = p.snapshot()
	}
	return found
}

// OpenPull opens a pull request from asked.Head, with its Base, Title, Body,
// Author, Draft and Labels. Base defaults to the default branch, Title to the
// head's name and Author to [TokenUser].
func (repo *Repository) OpenPull(asked PullRequest) (opened PullRequest) {
	asked.Base, asked.Title = cmp.Or(asked.Base, repo.defaultBranch), cmp.Or(asked.Title, asked.Head)
	repo.act(func() {
		if flaw := repo.findFlaw(asked); flaw != nil {
			repo.server.t.Errorf("open a pull request: %+v", *flaw)
			return
		}
		opened = repo.add(asked).snapshot()
	})
	return opened
}

// SetLabels replaces the labels of a pull request.
func (repo *Repository) SetLabels(number int, labels ...string) {
	repo.actOn(number, func(p *pull) {
		action := "labeled"
		if len(labels) < len(p.Labels) {
			action = "unlabeled"
		}
		p.Labels = labels
		p.announce(action)
	})
}

// Close closes an open pull request without merging it.
func (repo *Repository) Close(number int) {
	repo.actOn(number, func(p *pull) { p.move(Open, Closed, "closed") })
}

// Reopen undoes [Repository.Close].
func (repo *Repository) Reopen(number int) {
	repo.actOn(number, func(p *pull) {
		p.move(Closed, Open, "reopened")
		p.follow()
	})
}

func (repo *Repository) actOn(number int, change func(*pull)) {
	repo.act(func() {
		if p := repo.mustFind(number); p != nil {
			change(p)
		}
	})
}

func (repo *Repository) find(number int64) *pull {
	if number < 1 || number > int64(len(repo.pulls)) {
		return nil
	}
	return repo.pulls[number-1]
}

func (repo *Repository) mustFind(number int) *pull {
	p := repo.find(int64(number))
	if p == nil {
		repo.server.t.Errorf("%s has no pull request #%d", repo.fullName, number)
	}
	return p
}

func (p *pull) move(from, to PullState, action string) {
	if p.State != from {
		p.repo.server.t.Errorf("#%d is %s, so it cannot become %s", p.Number, p.State, to)
		return
	}
	p.State = to
	p.announce(action)
}

// follow catches up with the pull request's branches.
func (p *pull) follow() {
	switch head := p.repo.heads[p.Head]; {
	case p.State != Open:
	case head == "" || p.repo.heads[p.Base] == "":
		p.move(Open, Closed, "closed")
	case head != p.HeadSHA:
		p.setHead(head)
		p.announce("synchronize")
	}
}

func (p *pull) setHead(sha string) {
	p.HeadSHA = sha
	p.repo.git("update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), sha)
}

func (p *pull) announce(action string) {
	p.repo.announce("pull_request", payload{Action: action, Number: p.Number, PullRequest: new(p.body())})
}

func (repo *Repository) findFlaw(asked PullRequest) *errorDetail {
	isDuplicate := func(p *pull) bool { return p.State == Open && p.Head == asked.Head && p.Base == asked.Base }
	switch {
	case repo.heads[asked.Base] == "":
		return &errorDetail{Code: "invalid", Field: "base"}
	case repo.heads[asked.Head] == "":
		return &errorDetail{Code: "invalid", Field: "head"}
	case strings.TrimSpace(asked.Title) == "":
		return &errorDetail{Code: "missing_field", Field: "title"}
	case utf8.RuneCountInString(asked.Title) > maxTitleRunes:
		return tooLong("title", maxTitleRunes)
	case utf8.RuneCountInString(asked.Body) > maxBodyRunes:
		return tooLong("body", maxBodyRunes)
	case repo.git("rev-list", "--count", repo.heads[asked.Base]+".."+repo.heads[asked.Head]) == "0":
		return &errorDetail{Code: "custom", Message: fmt.Sprintf("No commits between %s and %s", asked.Base, asked.Head)}
	case slices.ContainsFunc(repo.pulls, isDuplicate):
		return &errorDetail{Code: "custom", Message: fmt.Sprintf("A pull request already exists for %s:%s.", repo.owner(), asked.Head)}
	}
	return nil
}

func tooLong(field string, limit int) *errorDetail {
	return &errorDetail{Code: "custom", Field: field, Message: fmt.Sprintf("%s is too long (maximum is %d characters)", field, limit)}
}

func (repo *Repository) add(asked PullRequest) *pull {
	p := &pull{PullRequest: asked, repo: repo}
	p.CreatedAt = time.Now().UTC().Truncate(time.Second)
	p.Repository, p.Number, p.State, p.Author = repo.fullName, len(repo.pulls)+1, Open, cmp.Or(p.Author, TokenUser)
	p.URL = fmt.Sprintf("%s/pull/%d", repo.url(), p.Number)
	repo.pulls, repo.server.pulls = append(repo.pulls, p), append(repo.server.pulls, p)
	p.setHead(repo.heads[p.Head])
	p.announce("opened")
	return p
}
