package prwatch

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

var earlier = noon.Add(-time.Hour)

// mergeable is a pull request of ours that is approved, has been green for a while, and is up to date.
func mergeable() sight {
	s := inOrder()
	s.pull.URL, s.stored.Base, s.stored.Head.PassedAt = "pull/7", "main", earlier
	s.stored.Gated = prstate.Gated{Commit: "head"}
	s.merge = mergeSight{upToDate: true, approvals: []codehost.Comment{{Commit: "head", CreatedAt: earlier}}}
	s.merge.settings.Merge = config.MergeApproved
	return s
}

func unapproved(s *sight) { s.merge.approvals = nil }
func outdated(s *sight)   { s.merge.upToDate = false }
func inLine(s *sight)     { s.stored.Merge.InLineSince = earlier }
func second(s *sight)     { s.merge.ahead = "pull/6" }
func hasQueue(s *sight)   { s.merge.rules.HasQueue = true }

func onGreen(s *sight) {
	s.merge.settings.Merge, s.merge.isWithinPaths, s.merge.approvals = config.MergeGreen, true, nil
}

func says(state codehost.ReviewState) edit {
	return func(s *sight) { s.said = append(s.said, codehost.Comment{Author: "ann", ReviewState: state}) }
}

func repairsOff(s *sight) { s.spared, s.onlyOutOfScope = "It is off.", true }

func accepted(at time.Time) edit {
	return func(s *sight) { s.stored.Merge.Request = prstate.MergeRequest{Head: "head", AcceptedAt: at} }
}

func refused(at time.Time) edit {
	return func(s *sight) {
		s.stored.Merge.Request = prstate.MergeRequest{Head: "head", Refusal: "No.", RefusedAt: at}
	}
}

// added has OpenSwarm put one more commit on the head, whose checks have passed since.
func added(addition prstate.Addition) edit {
	return func(s *sight) {
		commit := addition
		commit.Parent, commit.Commit, commit.At = s.pull.HeadSHA, s.pull.HeadSHA+"+", earlier
		s.stored.Add(commit)
		s.pull.HeadSHA, s.stored.Head.Commit = commit.Commit, commit.Commit
	}
}

var updated = added(prstate.Addition{OnlyMergesBase: true})

func pushedLongAgo(s *sight) { s.pull.HeadSHA, s.stored.Head.Commit = "theirs", "theirs" }

func landed(own, tip codehost.CheckState, broken ...string) edit {
	return func(s *sight) {
		landing := prstate.Landing{URL: "pull/6", Commit: "landed", At: noon.Add(-time.Minute), ExpectsChecks: true, Broken: broken}
		s.landing = landingSight{Landing: landing, own: ci(own), tip: ci(tip)}
		if own == codehost.ChecksNone {
			s.landing.own, s.landing.tip = noCI, noCI
		}
	}
}

func stackedOn(state codehost.PullState) edit {
	return func(s *sight) {
		s.stored.Below, s.stored.Base = prstate.Below{Number: 6, Commit: "lower"}, "lower"
		s.stack.below = codehost.Pull{Number: 6, URL: "pull/6", State: state, Head: "lower", Base: "main"}
		if state != codehost.PullMerged {
			s.pull.Base = "lower"
		}
	}
}

func TestWhenAPullRequestIsMerged(t *testing.T) {
	t.Parallel()
	label := func(name string) edit { return func(s *sight) { s.pull.Labels = []string{name} } }
	remarks := func(at time.Time) edit {
		return func(s *sight) { s.comments = []codehost.Comment{{Key: "person", CreatedAt: at}} }
	}
	const merges, held = "merging merge", "merge_held"
	for _, c := range []struct {
		name  string
		edits []edit
		// want is as [describe] gives it, and why a part of the standing's text.
		want, why string
	}{
		{"approved and green", nil, merges, ""},
		{"merging is off", []edit{func(s *sight) { s.merge.settings.Merge = config.MergeOff }}, "in_order", ""},
		{"it is a person's", []edit{func(s *sight) { s.stored.OpenedBy = "" }}, "in_order", ""},
		{"its task was cancelled", []edit{func(s *sight) { s.spared = "Cancelled." }}, "repair_off", ""},
		{"unapproved", []edit{unapproved}, held, "approved its present head"},
		{"a person has pushed since the approval", []edit{pushedLongAgo}, held, "approved its present head"},
		{"an agent has pushed since", []edit{added(prstate.Addition{})}, held, "approved its present head"},
		{"git alone has merged the base since, twice", []edit{updated, updated}, merges, ""},
		{"a person has pushed, and then git has merged", []edit{pushedLongAgo, updated}, held, "approved"},
		{"git has merged, and then a person has pushed", []edit{updated, pushedLongAgo}, held, "approved"},
		{"a person has changed its base since", []edit{func(s *sight) { s.pull.Base = "production" }}, held, "approved"},
		{"somebody wants changes", []edit{says(codehost.ChangesRequested), says(codehost.Commented)}, held, "wanted by ann"},
		{"they have come round", []edit{says(codehost.ChangesRequested), says(codehost.Approved)}, merges, ""},
		{"a draft", []edit{func(s *sight) { s.pull.Draft = true }}, held, "draft"},
		{"a label holds it", []edit{label("DO NOT MERGE")}, held, "label"},
		{"a label that does not", []edit{label("threshold")}, merges, ""},
		{"a follow-up is to come", []edit{func(s *sight) { s.merge.followUps = []string{"T2"} }}, held, "T2"},
		{"paused", []edit{func(s *sight) { s.merge.paused = true }}, held, "paused"},
		{"a comment comes first", []edit{comment}, "ready answer-person", ""},
		{"a repair is under way", []edit{underRepair, func(s *sight) { s.repair.MergeBase = true }}, "in_order", ""},

		{"no CI anywhere", []edit{func(s *sight) { s.checks, s.baseChecks = noCI, noCI }}, held, "no check"},
		{"every check was skipped", []edit{func(s *sight) { s.checks.All[0].Skipped = true }}, held, "no check"},
		{"checks pending", []edit{pending}, "ci_pending", ""},
		{"checks have only just passed", []edit{func(s *sight) { s.stored.Head.PassedAt = time.Time{} }}, "merging", "about to"},
		{"a conflict may yet be found", []edit{func(s *sight) { s.pull.Conflict = codehost.ConflictUnknown }}, "merging", ""},
		{"a rule is not met", []edit{outdated, func(s *sight) { s.merge.rules.Blocked = true }}, held, "a rule of main"},

		{"behind at its turn", []edit{outdated}, "ready merge-base", "behind main"},
		{"behind, and second in line", []edit{outdated, second}, "merging", "after pull/6"},
		{"up to date, and second in line", []edit{second}, "merging", "after pull/6"},
		{"behind and unapproved", []edit{outdated, unapproved}, held, "approved"},
		{"behind for the sixth time", []edit{updated, updated, updated, updated, updated, outdated}, held + " alert", "moved on 5 times"},
		{"the host has it", []edit{accepted(noon)}, "merging", "has been asked"},
		{"the host has lost it", []edit{accepted(earlier)}, merges, ""},
		{"just refused", []edit{refused(noon)}, "merge_refused alert", "No."},
		{"refused long ago", []edit{refused(earlier)}, merges, ""},

		{"a queue checks the result itself", []edit{hasQueue, outdated, second}, merges, ""},
		{"in the queue", []edit{hasQueue, func(s *sight) { s.merge.rules.Queued = true }}, "merging", "merge queue"},
		{"thrown out of the queue", []edit{hasQueue, accepted(earlier)}, "merge_refused alert", "has left"},
		{"put back by a person", []edit{hasQueue, accepted(earlier), ordered}, merges, ""},

		{"green", []edit{onGreen}, merges, ""},
		{"green after a clean update", []edit{onGreen, updated}, merges, ""},
		{"green, outside the paths", []edit{onGreen, func(s *sight) { s.merge.outside = "go.mod" }}, held, "go.mod"},
		{"outside the paths, and approved", []edit{func(s *sight) { s.merge.settings.Merge, s.merge.outside = config.MergeGreen, "a" }}, merges, ""},
		{"green, with a concern of an earlier commit", []edit{onGreen, added(prstate.Addition{Concern: "odd"}), updated}, held, "odd"},
		{"green, over a person's commit", []edit{onGreen, pushedLongAgo, added(prstate.Addition{})}, held, "not checked"},
		{"green, into another base", []edit{onGreen, func(s *sight) { s.pull.Base = "production" }}, held, "changed its base"},

		{"repairs are off", []edit{repairsOff}, merges, ""},
		{"repairs are off, and it is behind", []edit{repairsOff, outdated}, "ready merge-base", ""},
		{"repairs are off, and it is red", []edit{repairsOff, red}, held + " news:ci_failed", "failed"},
		{"repairs are off, and it conflicts", []edit{repairsOff, outdated, inConflict}, held, "conflicts"},
		{"repairs are off, with a comment since the approval", []edit{repairsOff, remarks(noon)}, held, "since the comment"},
		{"repairs are off, with a comment before it", []edit{repairsOff, remarks(earlier.Add(-time.Hour))}, merges, ""},

		{"the last merge is still being checked", []edit{landed(codehost.ChecksPending, codehost.ChecksPending)}, "merging", "once main"},
		{"its checks have yet to start", []edit{landed(codehost.ChecksNone, codehost.ChecksNone)}, "merging", "once main"},
		{"the last merge was sound", []edit{landed(codehost.ChecksPassed, codehost.ChecksFailed)}, merges, ""},
		{"the last merge broke the base", []edit{outdated, landed(codehost.ChecksFailed, codehost.ChecksPending)}, held + " alert", "turned red"},
		{"its checks were cancelled, and the next failed", []edit{landed(codehost.ChecksUnknown, codehost.ChecksFailed)}, held + " alert", "turned red"},
		{"the base was red before", []edit{landed(codehost.ChecksFailed, codehost.ChecksFailed), func(s *sight) { s.landing.FailedBefore = []string{"test"} }}, merges, ""},
		{"the base is still not green", []edit{landed(codehost.ChecksFailed, codehost.ChecksPending, "test")}, held, "turned red"},
		{"the base is green again", []edit{landed(codehost.ChecksFailed, codehost.ChecksPassed, "test")}, merges + " alert", ""},
		{"a person says to go on", []edit{landed(codehost.ChecksFailed, codehost.ChecksFailed, "test"), ordered}, merges, ""},

		{"stacked", []edit{stackedOn(codehost.PullOpen)}, "stacked", "merged first"},
		{"the one below was closed", []edit{stackedOn(codehost.PullClosed)}, "stacked alert", "closed without"},
		{"the one below was merged", []edit{stackedOn(codehost.PullMerged), repairsOff, unapproved}, "ready merge-base", ""},
		{"it has caught up with that", []edit{stackedOn(codehost.PullMerged), updated, func(s *sight) { s.stack.hasMerge = true }}, merges, ""},
		{"a person has taken it off the stack", []edit{stackedOn(codehost.PullClosed), func(s *sight) { s.pull.Base = "main" }}, held, "approved"},
	} {
		seen := mergeable()
		for _, change := range c.edits {
			change(&seen)
		}
		got := decide(seen, settings, noon)
		if describe(got) != c.want || !strings.Contains(got.Pull.Standing.Text, c.why) {
			t.Errorf("%s: got %q (%s), want %q with %q", c.name, describe(got), got.Pull.Standing.Text, c.want, c.why)
		}
		if got.merges && got.Pull.Merge.Request.Head != seen.pull.HeadSHA {
			t.Errorf("%s: it asks to merge %q", c.name, got.Pull.Merge.Request.Head)
		}
	}
}

func TestOnlyAPullRequestThatCanGoOnKeepsItsPlaceInLine(t *testing.T) {
	t.Parallel()
	asks := func(s *sight) { s.task.Status = task.NeedsInput }
	overdue := func(s *sight) { s.stored.Head.UnsettledSince = noon.Add(-2 * time.Hour) }
	for name, c := range map[string]struct {
		edits []edit
		keeps bool
	}{
		"while the checks run after its update": {[]edit{updated, pending}, true},
		"while its merge is unconfirmed":        {[]edit{accepted(noon)}, true},
		"with overdue checks":                   {[]edit{pending, overdue}, false},
		"with red checks":                       {[]edit{updated, red}, false},
		"without its approval":                  {[]edit{unapproved}, false},
		"with a repair that needs a person":     {[]edit{outdated, asks}, false},
		"after a refusal":                       {[]edit{refused(noon)}, false},
		"once it is merged":                     {[]edit{func(s *sight) { s.pull.State = codehost.PullMerged }}, false},
	} {
		seen := mergeable()
		for _, change := range slices.Concat([]edit{inLine}, c.edits) {
			change(&seen)
		}
		if since := decide(seen, settings, noon).Pull.Merge.InLineSince; since.Equal(earlier) != c.keeps {
			t.Errorf("%s: it is in line since %v", name, since)
		}
	}
}
