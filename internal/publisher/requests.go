package publisher

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxNameLength bounds a label or a reviewer that an agent has named.
const maxNameLength = 100

// Requests makes the requests about a pull request that its work can do without. Each is safe to repeat.
// A request that the host refuses is noted, and the rest go on. After any other failure, no more are made.
type Requests struct {
	// Refusals say what was not done, and why. Err is the failure that is worth another try.
	Refusals []string
	Err      error

	repository codehost.Repo
	number     int
	// checkOwner fails once the task has been cancelled, after which it must write nothing more.
	checkOwner func() error
}

// NewRequests returns the requests of a stage about a pull request.
func NewRequests(ctx context.Context, stage *repowork.Stage, repository codehost.Repo, number int) *Requests {
	checkOwner := func() error { return stage.Note(ctx, func(*store.Task) error { return nil }) }
	return &Requests{repository: repository, number: number, checkOwner: checkOwner}
}

// Try makes a request, and reports whether it took effect.
func (r *Requests) Try(request func() error) bool {
	if r.Err == nil {
		r.Err = r.checkOwner()
	}
	if r.Err != nil {
		return false
	}
	err := request()
	if codehost.IsKind(err, codehost.Refused, codehost.NotFound, codehost.BadCredentials) {
		r.Refusals = append(r.Refusals, err.Error())
	} else {
		r.Err = err
	}
	return err == nil
}

// AddLabel adds a label, and reports whether that took effect.
func (r *Requests) AddLabel(ctx context.Context, label string) bool {
	return r.Try(func() error { return r.repository.AddLabel(ctx, r.number, label) })
}

// LabelsToAdd returns which of the labels that an agent has named it may add, and notes the others.
func (r *Requests) LabelsToAdd(wording Wording, labels []string) []string {
	return r.allowedLabels(wording, labels, func(label string) bool {
		return convention.MayBeSetByAgent(label) || wording.setsLabel(label)
	})
}

// LabelsToRemove is [Requests.LabelsToAdd] for removing. A label of the project's settings stays.
func (r *Requests) LabelsToRemove(wording Wording, labels []string) []string {
	return r.allowedLabels(wording, labels, func(label string) bool {
		return convention.MayBeSetByAgent(label) && !wording.setsLabel(label)
	})
}

func (w Wording) setsLabel(label string) bool {
	return slices.ContainsFunc(w.Settings.Labels, func(set string) bool { return strings.EqualFold(set, label) })
}

func (r *Requests) allowedLabels(wording Wording, labels []string, isAllowed func(string) bool) (allowed []string) {
	for _, label := range labels {
		label = markdown.Line(wording.Clean(label), maxNameLength)
		if isAllowed(label) {
			allowed = append(allowed, label)
		} else {
			r.Refusals = append(r.Refusals, "The label "+label+" is for a person to set or remove, not for an agent.")
		}
	}
	return allowed
}

// labelAndAsk gives a new pull request its labels, and asks for its reviews. It returns what was refused.
func (p *publication) labelAndAsk(ctx context.Context, url string) (refusals string, err error) {
	_, number, _ := p.Hosts.ParsePullURL(url) // the host has just given this address
	settings, requests := p.wording.Settings, NewRequests(ctx, p.Stage, p.repository, number)
	for _, label := range union(settings.Labels, requests.LabelsToAdd(p.wording, p.work.Labels)) {
		requests.AddLabel(ctx, label)
	}
	// A host refuses a whole request for one reviewer who cannot be asked, so each gets a request of their own.
	for _, name := range union(settings.Reviewers, p.work.Reviewers) {
		reviewer := codehost.ParseReviewer(markdown.Line(p.wording.Clean(name), maxNameLength))
		requests.Try(func() error { return p.repository.RequestReview(ctx, number, reviewer) })
	}
	return strings.Join(requests.Refusals, "\n"), requests.Err
}

// AskApproversAgain is for a pull request that an agent has added to. Where OpenSwarm merges, the approvals so far
// no longer count, so it asks those who gave them for a new review. A refusal is no news.
func AskApproversAgain(ctx context.Context, stage *repowork.Stage, repository codehost.Repo, number int) error {
	if stage.Project.PullRequest.Merge == config.MergeOff {
		return nil
	}
	comments, err := repository.Comments(ctx, number)
	if err != nil {
		return err
	}
	requests := NewRequests(ctx, stage, repository, number)
	for _, approval := range codehost.Verdicts(comments, codehost.Approved) {
		requests.Try(func() error { return repository.RequestReview(ctx, number, codehost.Reviewer{Name: approval.Author}) })
	}
	return requests.Err
}

// reportRefusals tells people what the pull request of t has not got. A person who runs t sees that in their terminal.
func reportRefusals(ctx context.Context, tx *engine.Txn, t *store.Task, refusals string) error {
	if refusals == "" {
		return nil
	}
	text := t.PullRequestURL + " was opened without some labels or reviewers.\n" + refusals
	if err := tx.Record(ctx, t, task.EventNote, text); err != nil || t.ForegroundNode != "" {
		return err
	}
	return tx.Broadcast(ctx, task.EventAlert, text)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
