package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// MergeRules are for every branch of a repository. The zero value allows any merge.
type MergeRules struct {
	// Approvals is how many people must approve. As on GitHub, the API merges without them for an administrator,
	// which the token's user is.
	Approvals int
	// Methods, if set, are the only ones that a ruleset allows, of "merge", "squash" and "rebase".
	Methods []string
	// Queue requires a merge queue. [Repository.Merge] and [Repository.Dequeue] play its part.
	Queue bool
}

// SetMergeRules replaces the rules.
func (repo *Repository) SetMergeRules(rules MergeRules) { repo.act(func() { repo.mergeRules = rules }) }

// Merge merges an open pull request with a merge commit, whatever its checks say.
func (repo *Repository) Merge(number int) { repo.mustMerge(number, "merge") }

// Squash is [Repository.Merge] with one new commit in place of the pull request's own.
func (repo *Repository) Squash(number int) { repo.mustMerge(number, "squash") }

func (repo *Repository) mustMerge(number int, method string) {
	repo.actOn(number, func(p *pull) {
		if !p.merge(method) {
			repo.server.t.Errorf("merge #%d, which is %s: it has ended or conflicts", number, p.State)
		}
	})
}

// Dequeue takes a pull request out of the merge queue, as failed checks there do.
func (repo *Repository) Dequeue(number int) { repo.actOn(number, func(p *pull) { p.Queued = false }) }

// Retarget changes the base of a pull request.
func (repo *Repository) Retarget(number int, base string) {
	repo.actOn(number, func(p *pull) {
		p.Base = base
		p.announce("edited")
	})
}

// merge reports false if the pull request has ended or conflicts. It makes a rebase look like a squash.
func (p *pull) merge(method string) bool {
	repo := p.repo
	base := repo.heads[p.Base]
	if p.State != Open || repo.mergedTree(base, p.HeadSHA) == "" {
		return false
	}
	message, parents := fmt.Sprintf("%s (#%d)", p.Title, p.Number), []string{"-p", base}
	if method == "merge" {
		message, parents = fmt.Sprintf("Merge pull request #%d", p.Number), append(parents, "-p", p.HeadSHA)
	}
	p.MergeCommit = repo.commit(p.Base, repo.mergedTree(base, p.HeadSHA), message, parents...)
	p.mergedAt, p.forkedFrom, p.Queued = time.Now().UTC().Truncate(time.Second), base, false
	p.move(Open, Merged, "closed")
	return true
}

// mergeState is as the REST API spells it.
func (p *pull) mergeState() string {
	repo := p.repo
	base := repo.heads[p.Base]
	switch {
	case p.State != Open:
		return "unknown"
	case repo.mergedTree(base, p.HeadSHA) == "":
		return "dirty"
	case repo.wantsUpToDate && repo.git("merge-base", base, p.HeadSHA) != base:
		return "behind"
	case p.lacksApprovals():
		return "blocked"
	}
	return "clean"
}

func (p *pull) lacksApprovals() bool {
	approvers := map[string]bool{}
	for _, c := range p.comments {
		if c.Kind == Review && c.State == "APPROVED" {
			approvers[c.Author] = true
		}
	}
	return len(approvers) < p.repo.mergeRules.Approvals
}

func (p *pull) serveMerge(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		SHA    string `json:"sha"`
		Method string `json:"merge_method"`
	}
	if !decode(w, r, &sent) {
		return
	}
	switch rules := p.repo.mergeRules; {
	case sent.SHA != "" && sent.SHA != p.HeadSHA:
		reply(w, http.StatusConflict, errorBody{Message: "Head branch was modified. Review and try the merge again."})
	case rules.Queue, rules.Methods != nil && !slices.Contains(rules.Methods, sent.Method):
		reply(w, http.StatusMethodNotAllowed, errorBody{Message: "Repository rule violations found"})
	case p.Draft || !p.merge(sent.Method):
		reply(w, http.StatusMethodNotAllowed, errorBody{Message: "Pull Request is not mergeable"})
	default:
		reply(w, http.StatusOK, nested[string]{"sha": p.MergeCommit})
	}
}

func (p *pull) enqueue(w http.ResponseWriter, head string) {
	if !p.repo.mergeRules.Queue || p.Queued || head != p.HeadSHA || p.mergeState() != "clean" {
		failQuery(w, "UNPROCESSABLE", "Pull request cannot be added to the queue")
		return
	}
	p.Queued = true
	reply(w, http.StatusOK, nested[nested[struct{}]]{"data": {"enqueuePullRequest": {}}})
}

type mergeBody struct {
	DefaultMethod string `json:"viewerDefaultMergeMethod"`
	Merge         bool   `json:"mergeCommitAllowed"`
	Squash        bool   `json:"squashMergeAllowed"`
	Rebase        bool   `json:"rebaseMergeAllowed"`
	Pull          struct {
		ID             string  `json:"id"`
		Merged         bool    `json:"merged"`
		Base           string  `json:"baseRefName"`
		State          string  `json:"mergeStateStatus"`
		ReviewDecision *string `json:"reviewDecision"`
		HasQueue       bool    `json:"isMergeQueueEnabled"`
		Queued         bool    `json:"isInMergeQueue"`
	} `json:"pullRequest"`
}

func (p *pull) mergeBody() mergeBody {
	body := mergeBody{DefaultMethod: "MERGE", Merge: true, Squash: true, Rebase: true}
	pull := &body.Pull
	pull.ID, pull.Merged, pull.Base, pull.State = p.URL, p.State == Merged, p.Base, strings.ToUpper(p.mergeState())
	pull.HasQueue, pull.Queued = p.repo.mergeRules.Queue, p.Queued
	if p.lacksApprovals() {
		pull.ReviewDecision = new("REVIEW_REQUIRED")
	}
	return body
}
