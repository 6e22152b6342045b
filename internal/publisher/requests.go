package publisher

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxNameLength bounds a label or a reviewer that an agent has named.
const maxNameLength = 100

// Requests makes the requests about a pull request that its work can do without. Each is safe to repeat.
// A request that the host refuses is noted, and the rest go on. After any other failure, no more are made.
type Requests struct {
	Repository codehost.Repo
	Number     int
	// Refusals say what was not done, and why. Err is the failure that is worth another try.
	Refusals []string
	Err      error
}

// Try makes a request, and reports whether it took effect.
func (r *Requests) Try(request func() error) bool {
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
	return r.Try(func() error { return r.Repository.AddLabel(ctx, r.Number, label) })
}

// AgentsLabels returns which of the labels that an agent has named it may add or remove, and notes the others.
func (r *Requests) AgentsLabels(wording Wording, labels []string) (allowed []string) {
	for _, label := range labels {
		label = markdown.Line(wording.Clean(label), maxNameLength)
		if convention.MayBeSetByAgent(label) || slices.Contains(wording.Settings.Labels, label) {
			allowed = append(allowed, label)
		} else {
			r.Refusals = append(r.Refusals, "The label "+label+" is for a person to set or remove, not for an agent.")
		}
	}
	return allowed
}

// labelAndAsk gives a new pull request its labels, and asks for its reviews. It returns what was refused.
func (p *publication) labelAndAsk(ctx context.Context, url string) (refusals string, err error) {
	settings := p.wording.Settings
	if len(slices.Concat(settings.Labels, settings.Reviewers, p.work.Labels, p.work.Reviewers)) == 0 {
		return "", nil
	}
	// An empty note is refused too if the task has been cancelled, which must then write nothing more.
	if err := p.Note(ctx, func(*store.Task) error { return nil }); err != nil {
		return "", err
	}
	_, number, _ := p.Hosts.ParsePullURL(url) // the host has just given this address
	requests := &Requests{Repository: p.repository, Number: number}
	for _, label := range union(settings.Labels, requests.AgentsLabels(p.wording, p.work.Labels)) {
		requests.AddLabel(ctx, label)
	}
	// A host refuses a whole request for one reviewer who cannot be asked, so each gets a request of their own.
	for _, name := range union(settings.Reviewers, p.work.Reviewers) {
		reviewer := codehost.ParseReviewer(markdown.Line(p.wording.Clean(name), maxNameLength))
		requests.Try(func() error { return p.repository.RequestReview(ctx, number, reviewer) })
	}
	return strings.Join(requests.Refusals, "\n"), requests.Err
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
