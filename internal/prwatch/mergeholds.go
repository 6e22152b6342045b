package prwatch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/markdown"
)

// whyHeld says what people, or the lack of their consent, keep the pull request from being merged. It is "" if nothing.
func (d *decider) whyHeld() string {
	holding := slices.IndexFunc(d.pull.Labels, convention.HoldsBack)
	objectors := codehost.WantChanges(d.said)
	switch {
	case d.pull.Draft:
		return "it is a draft"
	case holding >= 0:
		return "it has the label " + markdown.Line(d.pull.Labels[holding], maxListedRunes)
	case len(objectors) > 0:
		return "changes are wanted by " + listNames(objectors)
	case len(d.merge.followUps) > 0:
		return "its follow-up " + strings.Join(d.merge.followUps, " and ") + " is not done"
	case d.merge.paused:
		return "autonomous mode is stopped or paused"
	}
	if approvedAt := d.approvedAt(); !approvedAt.IsZero() {
		return d.whyUnanswered(approvedAt)
	}
	const lacksApproval = "nobody with write access has approved its present head"
	if d.merge.settings.Merge != config.MergeGreen {
		return lacksApproval
	}
	if why := d.whyApprovalIsNeeded(); why != "" {
		return why + ", and " + lacksApproval
	}
	return d.whyUnanswered(time.Time{})
}

// approvedAt returns the time of the latest approval that covers the head, or zero. An approval covers the head on
// which it was given, and that head with the base merged in by git alone. It ends if a person changes the base.
func (d *decider) approvedAt() (latest time.Time) {
	heads := d.Pull.HeadsLike(d.pull.HeadSHA)
	for _, approval := range d.merge.approvals {
		if slices.Contains(heads, approval.Commit) && approval.CreatedAt.After(d.Pull.RetargetedAt) && approval.CreatedAt.After(latest) {
			latest = approval.CreatedAt
		}
	}
	return latest
}

// whyApprovalIsNeeded says why green checks are not enough, or returns "".
func (d *decider) whyApprovalIsNeeded() string {
	switch {
	case d.merge.outside != "":
		return fmt.Sprintf("it changes %s, which is outside mergePaths", markdown.Line(d.merge.outside, maxListedRunes))
	case !d.merge.isWithinPaths:
		return "its files cannot be listed"
	case !d.Pull.RetargetedAt.IsZero():
		return "a person has changed its base"
	}
	return d.Pull.ConcernAbout(d.pull.HeadSHA)
}

// whyUnanswered names a comment since the given time that no repair will answer, since repairs are off.
func (d *decider) whyUnanswered(since time.Time) string {
	for _, comment := range d.comments {
		if d.spared != "" && comment.CreatedAt.After(since) {
			return "nobody has approved it since the comment " + comment.URL
		}
	}
	return ""
}

// whyNotGreen says how the checks fall short for a merge, or returns "". Having none is never enough.
func (d *decider) whyNotGreen() string {
	hasJudged := slices.ContainsFunc(d.checks.All, func(check codehost.Check) bool { return !check.Skipped })
	switch {
	case d.checks.State == codehost.ChecksFailed:
		return "its checks have failed"
	case d.checks.State != codehost.ChecksPassed || !hasJudged:
		return "no check has passed on its head"
	}
	return ""
}
