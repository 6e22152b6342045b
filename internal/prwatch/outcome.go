package prwatch

import (
	"cmp"
	"slices"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/prstate"
)

// noteFirstCI keeps what CI says of the opening commit. A failure stands, since a rerun hides it from the host's lists.
func (d *decider) noteFirstCI() {
	history := &d.Pull.History
	if d.pull.HeadSHA != history.First || history.FirstCI == outcome.Red {
		return
	}
	switch d.checks.State {
	case codehost.ChecksFailed:
		history.FirstCI = outcome.Red
	case codehost.ChecksPassed:
		history.FirstCI = outcome.Green
	default: // a slower check may have begun since the others passed
		history.FirstCI = ""
	}
}

// noteMissedChecks keeps the failures of CI that our own gates should have found.
func (d *decider) noteMissedChecks() {
	history := &d.Pull.History
	if d.Pull.OpenedBy == "" || !history.IsOurs(d.pull.HeadSHA) {
		return
	}
	for _, check := range d.checks.Failed() {
		if stateOf(check.Name, d.baseChecks) != codehost.ChecksFailed && !slices.Contains(d.Pull.Head.RedOnBase, check.Name) {
			history.Miss(check.Name, d.pull.HeadSHA)
		}
	}
}

// noteOutcome plans to record the end of a pull request of ours, as far as it is known without a further request.
func (d *decider) noteOutcome() {
	p := &d.Pull
	if p.OpenedBy == "" {
		return
	}
	ended := outcome.Outcome{
		EndedAt: cmp.Or(d.pull.MergedAt, d.now), Fate: outcome.Merged, FirstCI: p.History.FirstCI,
		Head: d.pull.HeadSHA, MergeCommit: d.pull.MergeCommit,
	}
	if p.State == prstate.Closed {
		ended.Fate = outcome.Closed
	} else if p.IsAllOurs(ended.Head) {
		ended.Fate = outcome.Untouched
	}
	d.Outcome = &ended
}
