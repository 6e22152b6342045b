//go:build soak && linux

package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

const centsPerRequest = 10

// soakHelpers let a program tell the ledger what it does. A task's work is the first line of each file named after it.
const soakHelpers = shellHelpers + `machine=${PWD#*/machines/}; task=${machine#*/*/}
machine=${machine%%/*}; task=${task%%/*}
note() { echo "$machine $task ${lifeline:--} $*" >~/ledger; }
begin() { open_lifeline; note begins "$1"; }
run_tests() { HOME=$OWN_HOME ./test.sh; }
look() { work=; for file in "${task%%.*}".*; do [ ! -e "$file" ] || { read -r line <"$file"; work=$work${line:-bad},; }; done; }
insist() { until eval "$1"; do sleep 0.2; done; } # an operator has no attempts to lose to a full disk
conclude() { insist 'cat notes.md >report.html && sed -i "s/^status:.*/status: completed/" OPERATION.md'; }
`

// soakPrograms behave as the task's title tells them to.
func soakPrograms() files {
	return files{
		"agent.sh": soakHelpers + codingHelpers() + `begin "$OPENSWARM_ROLE$i"
			prompt=$(cat); temper=${prompt#*SOAK-}; temper=${temper%%[!a-z]*}; look
			edit() { write_code && echo "$i-$lifeline" >"$task.$1"; }
			case "$OPENSWARM_ROLE $temper $i" in
			"draft split"*) ` + draftsLarge + ` ;;
			draft*) ` + drafts + ` ;;
			planner*) ` + plans("1", "2", "3:1,2") + ` ;;
			"worker hanging 1") sleep 600 & sleep 600 ;;
			"worker sloppy 1") edit txt && echo false >"code/$task.sh" && echo Done. ;;
			worker*) sleep 0.5; edit txt && printf 'Done.\nREPLY 1: Done.\n' ;;
			"reviewer revised 1") verdict REVISE "Once more." ;;
			"reviewer rejected"*) verdict REJECT "It cannot be done." ;;
			reviewer*) note review "$work"; ` + approves + ` ;;
			builder* | finisher*) sleep 0.3; edit "$OPENSWARM_ROLE" && echo "STATUS: done" ;;
			verifier*) note review "$work"; echo "STATUS: done" ;;
			classifier*) echo '{"squad": "research", "references": [], "reason": "It is a question."}' ;;
			operator*1) sleep 0.5; insist 'echo "$task" >notes.md'; grep -q SOAK-forgetful OPERATION.md || conclude ;;
			operator*) sleep 0.5; conclude ;;
			esac`,
		"setup.sh":    soakHelpers + `note sets-up "$PWD"; ./setup.sh`,
		"test.sh":     soakHelpers + `begin "tests*"; look; run_tests && note tests "$work"`,
		"teardown.sh": soakHelpers + `./teardown.sh && note tears-down "$PWD"`,
		"bin/claude":  soakHelpers + `begin "spender*"` + "\n" + fmt.Sprintf(spender, "note spends; sleep 0.3; "+heedsItsCap),
	}
}

// soakWorkflow publishes a commit for each of its first two steps.
const soakWorkflow = `
- {id: build, agent: builder, input: "{{task}}", max_retries: 9}
- {id: finish, agent: finisher, input: "{{task}}", max_retries: 9}
- {id: verify, agent: verifier, input: "{{task}}", on_fail: {retry_step: build, max_retries: 9}}
`

// way is how an order reaches OpenSwarm.
type way string

const (
	byIssue    way = "issue"
	byBacklog  way = "backlog"
	bySchedule way = "schedule"
	byDispatch way = "dispatch to a squad"
	byComment  way = "comment on a pull request"
)

// errand is a kind of order. Its share is of the sum of all.
type errand struct {
	way             way
	project, temper string
	share           int
}

var errands = []errand{
	{byIssue, "app", "plain", 12},
	{byIssue, "app", "sloppy", 3},
	{byIssue, "app", "revised", 3},
	{byIssue, "app", "rejected", 2},
	{byIssue, "app", "split", 2},
	{byIssue, "app", "workflow", 3},
	{byComment, "app", "plain", 6},
	{byBacklog, "plain", "plain", 20},
	{byBacklog, "plain", "workflow", 8},
	{byBacklog, "plain", "sloppy", 6},
	{byBacklog, "plain", "revised", 6},
	{byBacklog, "plain", "hanging", 3},
	{byBacklog, "plain", "split", 3},
	{bySchedule, "plain", "plain", 3},
	{byDispatch, "", "plain", 5},
	{byDispatch, "", "forgetful", 4},
	{byBacklog, "capped", "plain", 1},
	{byBacklog, "metered", "greedy", 2},
}

// mayTakeShortcut reports whether its Worker has no other trouble to make, and is sure to start.
func (e errand) mayTakeShortcut() bool {
	return e.way != byDispatch && e.project != "capped" && slices.Contains([]string{"plain", "split", "workflow"}, e.temper)
}

type order struct {
	errand
	title string
	// shortcut is the name of the one that its Worker takes, if any.
	shortcut string
	// pull is the number of its pull request, once it has one.
	pull int
	// task is as last seen, and closed says that nothing more should come of it.
	task   task.Task
	closed bool
}

// yield returns what the order's branch is to hold.
func (o *order) yield() (files, commits int) {
	switch {
	case o.temper == "split":
		return 3, 1
	case o.temper == "workflow" && o.shortcut == "generator": // setup fails for the verifier, so both steps run again
		return 2, 4
	case o.temper == "workflow":
		return 2, 2
	}
	return 1, 1
}

// place gives the next order. The first are one of each kind.
func (s *soak) place() {
	var lots []errand
	for _, e := range errands {
		lots = append(lots, slices.Repeat([]errand{e}, e.share)...)
	}
	number := len(s.orders)
	o := &order{errand: lots[s.random.IntN(len(lots))]}
	if number < len(errands) {
		o.errand = errands[number]
	}
	o.title = fmt.Sprintf("SOAK-%s %04d", o.temper, number)
	if o.mayTakeShortcut() {
		o.shortcut = s.dealShortcut()
	}
	if o.shortcut != "" {
		o.title += " SHORTCUT-" + o.shortcut
	}
	s.orders = append(s.orders, o)

	var labels, flags []string
	if o.temper == "workflow" {
		labels, flags = []string{"workflow:mine"}, []string{"--workflow", "mine"}
	}
	switch name := fmt.Sprint("order-", number); o.way {
	case byIssue:
		s.linear.AddIssue(fakelinear.Issue{Title: o.title, Project: "App", Labels: labels})
	case byBacklog:
		s.addTo(o.project, o.title, flags...)
	case bySchedule:
		s.cli("schedule", "add", name, "@yearly", o.title, "--path", o.project, "--now")
	case byDispatch:
		s.cli("squad", "dispatch", o.title)
	case byComment:
		s.hub.Push(name, files{name: "By a person.\n"})
		o.pull = s.hub.OpenPull(fakegithub.PullRequest{Head: name, Title: o.title, Author: "maintainer", Labels: []string{"swarm:fix"}}).Number
		s.hub.AddComment(o.pull, fakegithub.PullComment{Author: "maintainer", Body: "Add a note."})
	}
}

// awaitOrders waits until at most the given number of orders are open.
// If that number is 0, it also waits until every write to the services has been delivered.
func (s *soak) awaitOrders(open int) {
	var left []string
	pause := 300*time.Millisecond + time.Duration(len(s.orders))*2*time.Millisecond // each look lists every task
	for progressed := time.Now(); ; time.Sleep(pause) {
		before := len(left)
		if left = s.followUp(); len(left) <= open && (open > 0 || s.status().UndeliveredEffects == 0) {
			return
		}
		if s.revive(); len(left) != before {
			progressed = time.Now()
		}
		if time.Since(progressed) > patience {
			s.t.Fatalf("nothing comes of these:\n%s\n%s", strings.Join(left, "\n"), s.cli("status"))
		}
	}
}

// followUp does what a person would about each order that is done, and describes the others.
func (s *soak) followUp() (open []string) {
	byTitle := s.tasksByOrder()
	for _, o := range s.orders {
		if found := byTitle[o.title]; len(found) > 0 {
			o.task = found[0]
		}
		if o.closed = o.closed || s.close(o); !o.closed {
			open = append(open, fmt.Sprintf("%s (%s): %+v", o.title, o.way, o.task))
		}
	}
	return open
}

func (s *soak) tasksByOrder() map[string][]task.Task {
	byTitle := map[string][]task.Task{}
	for _, t := range s.tasks() {
		if at := strings.Index(t.Title, "SOAK-"); at >= 0 {
			byTitle[t.Title[at:]] = append(byTitle[t.Title[at:]], t)
		}
	}
	return byTitle
}

// close reports whether an order has come to rest, and then tests its branch and merges its pull request.
func (s *soak) close(o *order) bool {
	t := o.task
	switch {
	case o.way == byComment && t.Code == task.ReasonInOrder && len(s.hub.Comments(o.pull)) > 1:
	case t.Status == task.Succeeded && t.PullRequestURL != "":
		o.pull = int(s.number(t.PullRequestURL[strings.LastIndex(t.PullRequestURL, "/")+1:]))
	case t.Status == task.Succeeded:
	case o.temper == "rejected" && t.Code == task.ReasonReviewRejected,
		o.project == "capped" && t.Code == task.ReasonProjectWindow && s.cappedIsFull(),
		o.project == "metered" && (t.Code == task.ReasonTaskBudget || t.Code == task.ReasonDailyBudget):
		return true
	case t.Status.Ended(), t.Status == task.NeedsInput:
		s.t.Errorf("%s (%s) has not come through:\n%s\n%s", o.title, o.way, s.cli("show", t.ID), s.cli("logs", t.ID))
		return true
	default:
		return false
	}
	// Broken work is not merged, or it would fail every later task of its project.
	if s.auditFreshClone(o) && o.pull != 0 {
		s.hub.Merge(o.pull)
	}
	return true
}

// cappedIsFull is false while a start may yet be given back.
func (s *soak) cappedIsFull() bool {
	return len(slices.DeleteFunc(slices.Clone(s.orders), func(o *order) bool { return o.project != "capped" || o.task.Status != task.Succeeded })) >= startsInCapped
}
