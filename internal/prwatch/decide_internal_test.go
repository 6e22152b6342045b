package prwatch

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/flow"
)

var (
	noon     = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	settings = config.PRProcessor{MaxIterations: 3, CooldownHours: 6, RerunFailed: true, ChecksTimeout: time.Hour}
)

func ci(state codehost.CheckState) codehost.Checks {
	return codehost.Checks{State: state, All: []codehost.Check{{Name: "test", State: state}}}
}

// inOrder is a pull request of ours that has been seen before, is green and merges.
func inOrder() sight {
	return sight{
		stored: prstate.Pull{
			State: prstate.Open, Version: 1, Memory: prstate.Memory{OpenedBy: "T1", Head: prstate.Head{Commit: "head", SeenAt: noon}},
		},
		pull:   codehost.Pull{Number: 7, State: codehost.PullOpen, HeadSHA: "head", Base: "main", Conflict: codehost.NoConflict},
		checks: ci(codehost.ChecksPassed), baseChecks: ci(codehost.ChecksPassed), baseCommit: "base",
	}
}

// edit changes a sight in one respect.
type edit func(*sight)

func red(s *sight)         { s.checks = ci(codehost.ChecksFailed) }
func pending(s *sight)     { s.checks = ci(codehost.ChecksPending) }
func redBase(s *sight)     { s.baseChecks = ci(codehost.ChecksFailed) }
func inConflict(s *sight)  { s.pull.Conflict = codehost.InConflict }
func behind(s *sight)      { s.pull.Behind = true }
func needsAction(s *sight) { s.checks = ci(codehost.ChecksNeedAction) }
func pushed(s *sight)      { s.pull.HeadSHA = "newer" }
func ordered(s *sight)     { s.stored.OrderedBy = "a person" }
func exhausted(s *sight)   { s.stored.Streak.Repairs = 3 }
func resting(s *sight)     { s.stored.Streak.CooldownUntil = noon.Add(time.Hour) }

func comment(s *sight) { s.comments = append(s.comments, codehost.Comment{Key: "person"}) }

func botsComment(s *sight) { s.comments = append(s.comments, codehost.Comment{Key: "bot", Bot: true}) }

func pushedAnHourAgo(s *sight) {
	s.stored.Push = prstate.Push{Commit: "head", At: noon.Add(-time.Hour)}
}

func botsExhausted(s *sight) { s.stored.Streak.ForBots = 3 }

// redInActions is a failed job, on the given attempt, that can be run again.
func redInActions(attempt int) edit {
	return func(s *sight) {
		red(s)
		s.checks.All[0].JobID, s.checks.All[0].RunID, s.checks.All[0].Attempt = 1, 9, attempt
	}
}

// underRepair has a repair of red CI under way.
func underRepair(s *sight) {
	s.task.Progress.RunID = 1
	s.repair.Head = "head"
	s.repair.Failures = append(s.repair.Failures, flow.FailedCheck{Name: "test"})
}

// describe gives a plan's standing, and then each thing that it has done.
func describe(p plan) string {
	words := []string{string(p.Pull.Standing.Code)}
	add := func(applies bool, word string) {
		if applies {
			words = append(words, word)
		}
	}
	add(p.repairs && p.needs.mergeBase, "merge-base")
	add(p.repairs && len(p.needs.failures) > 0, "mend-ci")
	for _, c := range p.needs.comments {
		add(p.repairs, "answer-"+c.Key)
	}
	add(p.repairs && p.needs.steered, "steer")
	add(len(p.reruns) > 0, fmt.Sprint("rerun", p.reruns))
	add(p.merges, "merge")
	add(p.CallOff != "", "call-off")
	add(p.Comment != "", "comment")
	add(p.Alert != "", "alert")
	for _, event := range p.News {
		words = append(words, "news:"+string(event.Kind))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func TestWhatAPullRequestNeeds(t *testing.T) {
	t.Parallel()
	wasRed := func(s *sight) { s.stored.CI = prstate.CI{Red: true, Seen: true} }
	for _, c := range []struct {
		name  string
		edits []edit
		want  string
	}{
		{"green", nil, "in_order"},
		{"merged", []edit{func(s *sight) { s.pull.State = codehost.PullMerged }}, "news:pr_merged"},
		{"closed while red", []edit{red, func(s *sight) { s.pull.State = codehost.PullClosed }}, "pr_closed news:pr_closed"},
		{"no CI anywhere", []edit{func(s *sight) { s.checks, s.baseChecks = noCI, noCI }}, "in_order"},
		{"no CI yet, where the base has it", []edit{func(s *sight) { s.checks = noCI }}, "ci_pending"},
		{"CI runs", []edit{pending}, "ci_pending"},
		{
			"CI has run for too long",
			[]edit{pending, func(s *sight) { s.stored.Head.UnsettledSince = noon.Add(-time.Hour) }},
			"checks_overdue alert",
		},

		{"newly red", []edit{red}, "ready mend-ci news:ci_failed"},
		{"green again", []edit{wasRed}, "in_order news:ci_recovered"},
		{"red, with jobs still running", []edit{wasRed, red, func(s *sight) { s.checks.Running = true }}, "ci_pending"},
		{"a job's first failure", []edit{wasRed, redInActions(1)}, "ci_pending rerun[9]"},
		{"its second", []edit{wasRed, redInActions(2)}, "ready mend-ci"},
		{"a first failure beside a conflict", []edit{wasRed, redInActions(1), inConflict}, "ready merge-base mend-ci"},
		{"red on the base too", []edit{wasRed, red, redBase}, "red_base comment"},
		{"the same, but ordered", []edit{wasRed, red, redBase, ordered}, "ready mend-ci"},
		{
			"the base has been mended",
			[]edit{wasRed, red, func(s *sight) { s.stored.Head.RedOnBase, s.stored.Head.RedBase = []string{"test"}, "older" }},
			"ready merge-base mend-ci",
		},
		{
			"GitHub still shows what our push replaced",
			[]edit{red, func(s *sight) { s.stored.Push = prstate.Push{Commit: "ours", Parent: "head", At: noon} }},
			"ci_pending",
		},

		{
			"red just after a repair's edit",
			[]edit{wasRed, red, func(s *sight) { s.stored.Head.EditedAt = noon.Add(-time.Minute) }},
			"ci_pending",
		},
		{
			"still red long after it",
			[]edit{wasRed, red, func(s *sight) { s.stored.Head.EditedAt = noon.Add(-apiLag) }},
			"ready mend-ci",
		},
		{"a check asks for a person", []edit{needsAction}, "action_required alert"},
		{"who has been told", []edit{needsAction, func(s *sight) { s.stored.Head.Overdue = true }}, "action_required"},
		{"and orders a repair", []edit{needsAction, ordered}, "ready mend-ci alert"},
		{"behind a base that wants it up to date", []edit{behind}, "ready merge-base"},
		{"behind again an hour later", []edit{behind, pushedAnHourAgo}, "in_order"},
		{"the same, but approved", []edit{behind, pushedAnHourAgo, says(codehost.Approved)}, "ready merge-base"},
		{"behind, and green after three merges", []edit{behind, exhausted}, "ready merge-base"},
		{
			"a job that an edit has not started again",
			[]edit{wasRed, redInActions(2), func(s *sight) {
				s.stored.Head.EditedAt, s.stored.Head.Reruns = noon.Add(-apiLag), map[int64]time.Time{9: noon.Add(-time.Hour)}
			}},
			"ci_pending rerun[9]",
		},
		{"behind while CI runs", []edit{behind, pending}, "ci_pending"},
		{"a draft that is behind", []edit{behind, func(s *sight) { s.pull.Draft = true }}, "in_order"},

		{"a conflict", []edit{inConflict}, "ready merge-base"},
		{"a comment", []edit{comment}, "ready answer-person"},
		{"steering", []edit{func(s *sight) { s.task.Progress.Steering = []string{"Rename it."} }}, "ready steer"},
		{"a stranger's, first seen", []edit{comment, func(s *sight) { s.stored.Head, s.stored.OpenedBy = prstate.Head{}, "" }}, "in_order"},
		{"repair is off", []edit{inConflict, func(s *sight) { s.spared = "It is a draft." }}, "repair_off"},

		{"a repair under way", []edit{wasRed, red, underRepair}, "in_order"},
		{"green without it", []edit{underRepair}, "in_order call-off"},
		{"a push under it", []edit{wasRed, red, underRepair, pushed}, "ready mend-ci call-off"},

		{"after a failed repair", []edit{inConflict, func(s *sight) { s.stored.Streak.NotBefore = noon.Add(time.Minute) }}, "backoff"},
		{"after the last repair", []edit{inConflict, exhausted}, "cooldown comment alert"},
		{"resting", []edit{inConflict, comment, exhausted, resting}, "cooldown"},
		{"a person's push ends the rest", []edit{inConflict, exhausted, resting, pushed}, "ready merge-base"},
		{"a bot's does not", []edit{inConflict, exhausted, resting, pushed, func(s *sight) { s.headByBot = true }}, "cooldown"},
		{"an order ends it", []edit{inConflict, exhausted, resting, ordered}, "ready merge-base"},
		{"bots have had their share", []edit{botsComment, botsExhausted}, "cooldown comment alert"},
		{"which leaves a conflict its own", []edit{botsComment, botsExhausted, inConflict}, "ready merge-base"},
		{"and a person theirs", []edit{botsComment, comment, botsExhausted}, "ready answer-bot answer-person"},
	} {
		seen := inOrder()
		for _, change := range c.edits {
			change(&seen)
		}
		if got := describe(decide(seen, settings, noon)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

var noCI = codehost.Checks{State: codehost.ChecksNone}

func TestAWaitIsLookedAtLessOftenAsItLasts(t *testing.T) {
	t.Parallel()
	for waited, want := range map[time.Duration]time.Duration{
		0: time.Second, 40 * time.Second: 10 * time.Second, 30 * time.Minute: time.Minute, time.Hour - time.Second: time.Second,
	} {
		seen := inOrder()
		pending(&seen)
		seen.stored.Head.UnsettledSince = noon.Add(-waited)
		if got := decide(seen, settings, noon).Pull.LookAt.Sub(noon); got != want {
			t.Errorf("after %s, the next look is in %s, want %s", waited, got, want)
		}
	}
}
