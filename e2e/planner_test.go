package e2e_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	draftsLarge = `echo '{"intent": "Do much.", "approach": "In parts.", "estimatedMinutes": 90}'`
	// writesItsPart is a Worker that leaves a file with the names of the parts that it found.
	writesItsPart = `found=$(echo part-*); echo "$found" >part-${OPENSWARM_TASK_ID##*.}; echo "Did $OPENSWARM_TASK_ID."`
)

// plans is a Planner that gives each subtask, which is written "id" or "id:dependency,…".
func plans(subtasks ...string) string {
	for i, subtask := range subtasks {
		id, after, _ := strings.Cut(subtask, ":")
		subtasks[i] = fmt.Sprintf(`{"id": %s, "title": "Part %[1]s", "description": "Do part %[1]s.", "acceptanceCriteria": ["Part %[1]s works."], "dependsOn": [%s]}`, id, after)
	}
	return `echo '{"reason": "It is as it is.", "subtasks": [` + strings.Join(subtasks, ", ") + `]}'`
}

func diamond() string { return plans("1", "2:1", "3:1", "4:2,3") }

// splitting has every task look large, and its parts done well unless s says otherwise.
func (w *world) splitting(s script) *world {
	s.draft, s.worker = cmp.Or(s.draft, draftsLarge), cmp.Or(s.worker, writesItsPart)
	w.script(s)
	w.set("decomposition", "{enabled: true, plannerModel: wise}")
	w.auto("autoApprove: true")
	return w
}

func (w *world) countCalls(call string) int {
	return len(slices.DeleteFunc(strings.Fields(w.dir.Read("calls")), func(c string) bool { return !strings.HasPrefix(c, call) }))
}

// expectStatuses compares every task's status and reason.
func (w *world) expectStatuses(want string) {
	w.t.Helper()
	var got []string
	for _, t := range w.tasks() {
		got = append(got, strings.TrimSpace(fmt.Sprint(t.ID, " ", t.Status, " ", t.Code)))
	}
	equal(w, "tasks", strings.Join(got, "; "), want)
}

func TestADiamondOfSubtasksBecomesOnePullRequest(t *testing.T) {
	t.Parallel()
	for _, slots := range []int{1, 4} {
		t.Run(fmt.Sprint(slots, " slots"), func(t *testing.T) {
			t.Parallel()
			// With one slot, the two sides can only cross if one of them stops for a while.
			pause := map[int]string{1: `[ $part != 2 ] || { echo "QUESTION: Go on?"; exit; }`, 4: `hold side$part`}[slots]
			w := newWorld(t).withAllServices().splitting(script{planner: diamond(), worker: `part=${OPENSWARM_TASK_ID##*.}
				if grep -q '^<<<' answer.txt; then
					if first resolution; then grep -v '^[<>|]' answer.txt >~/half; mv ~/half answer.txt; else echo "2 and 3" >answer.txt; fi
				elif grep -q '^===' answer.txt; then echo "2 and 3" >answer.txt
				elif [ $i = 1 ]; then ` + writesItsPart + `; case $part in 2|3) echo $part >answer.txt; ` + pause + `;; esac
				fi; echo "Part $part is done."`})
			w.auto(fmt.Sprintf("autoApprove: true, maxConcurrentTasks: %d, rateLimit: {maxTasks: 1}", slots))
			w.set("prProcessor", `{schedule: "@every 1s"}`)
			id := w.addIssue()
			daemon := w.start()
			if slots == 1 {
				w.await(id+".3", task.Succeeded, "")
				daemon.beat(1)
				w.expectStatuses("ENG-1 waiting subtasks; ENG-1.1 succeeded; ENG-1.2 needs_input question; ENG-1.3 succeeded; ENG-1.4 waiting blocked")
				w.contains(w.cli("why", id), "ENG-1.2 (which needs input), ENG-1.4")
				w.say("!resume ENG-1.2 Yes.")
			} else {
				second, third := w.held("side2"), w.held("side3")
				daemon.beat(1)
				w.expectStatuses("ENG-1 waiting subtasks; ENG-1.1 succeeded; ENG-1.2 running; ENG-1.3 running; ENG-1.4 waiting blocked")
				third.release()
				w.await(id+".3", task.Succeeded, "")
				second.release()
			}
			parent := w.await(id, task.Succeeded, "")

			equal(w, "pull requests", len(w.github.PullRequests()), 1)
			equal(w, "commits", w.origin.Git("rev-list", "--count", "main.."+parent.Branch), "1")
			equal(w, "the answer", w.origin.Git("show", parent.Branch+":answer.txt"), "2 and 3")
			equal(w, "what the last part began with", w.origin.Git("show", parent.Branch+":part-4"), "part-1 part-2 part-3")
			w.contains(w.github.PullRequests()[0].Body, "done in 4 parts", "Part 4 is done.", "planner: command wise")
			w.contains(w.promptOf(id, "reviewer", 1), "+++ b/part-1", "+++ b/part-4", "+2 and 3")
			w.contains(w.promptOf(id+".1", "worker", 1), "# The larger task", "Fix the answer", "Part 1 works.")
			conflicted := map[int]int{1: 3, 4: 2}[slots]
			w.contains(w.promptOf(id+".2", "worker", conflicted), "Merge conflict in answer.txt", "Part 3 is done.")
			w.contains(w.promptOf(id+".2", "worker", conflicted+1), "answer.txt still has conflict markers")
			equal(w, "calls of the Planner", w.countCalls("planner1:wise"), 1)
			equal(w, "test runs: each part, the resolution and the whole", w.countCalls("tests"), 6)
			w.expectSubIssues("In Review")
			equal(w, "reports of the split", len(w.messages("was split")), 1)
			w.contains(w.cli("show", id), "ENG-1.4", "succeeded")
			w.contains(w.cli("cost"), "Succeeded tasks: 1")

			w.github.Repository("acme/app").Merge(1)
			w.waitFor("the merge", func() bool { return countEvents(w.show(id), task.EventMerged) == 1 })
			w.expectSubIssues("Done")
		})
	}
}

// expectSubIssues expects ENG-1 to have four sub-issues in the given state, whose dependencies form a diamond.
// It expects no other issue or task.
func (w *world) expectSubIssues(state string) {
	w.t.Helper()
	w.settle()
	titles := map[string]string{}
	var got []string
	for _, issue := range w.linear.Issues() {
		titles[issue.Identifier] = issue.Title
	}
	for _, issue := range w.linear.Issues()[1:] {
		equal(w, "the parent and state of "+issue.Identifier, issue.Parent+" "+issue.State, "ENG-1 "+state)
		chain := []string{issue.Title}
		for _, blocker := range issue.BlockedBy {
			chain = append(chain, titles[blocker])
		}
		got = append(got, strings.Join(chain, " after "))
		equal(w, "the title of the task "+issue.Identifier, w.show(issue.Identifier).Title, issue.Title)
	}
	slices.Sort(got)
	equal(w, "sub-issues", strings.Join(got, "; "), "Part 1; Part 2 after Part 1; Part 3 after Part 1; Part 4 after Part 2 after Part 3")
	equal(w, "tasks", len(w.tasks()), 5)
}

func TestKillAroundEachSubIssueAndRelation(t *testing.T) {
	t.Parallel()
	for _, applied := range []bool{false, true} {
		t.Run(fmt.Sprint("applied=", applied), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withLinear().withGitHub().splitting(script{planner: diamond()})
			id := w.addIssue()
			daemon := phoenix{world: w}
			var spared atomic.Int32
			w.linear.OnMutation(func(write fakelinear.Mutation) fakelinear.Verdict {
				makes := write.Operation == "createSubIssue" || write.Operation == "createBlocking"
				// Before a write that was dropped can land, its repeat must be let through.
				if !makes || write.Applied != applied || (!applied && (spared.Load() > 0 || daemon.kills.Load() == 8)) {
					if makes && write.Applied {
						spared.Store(0)
					}
					return fakelinear.Proceed
				}
				daemon.kill()
				spared.Store(1)
				return fakelinear.Drop
			})
			daemon.start()
			daemon.waitFor("the task and its effects", func() bool {
				return w.try("show", id).code == 0 && w.show(id).Status == task.Succeeded && w.status().UndeliveredEffects == 0
			})
			equal(w, "kills, for four issues and four relations", daemon.kills.Load(), 8)
			w.expectSubIssues("In Review")
			equal(w, "pull requests", len(w.github.PullRequests()), 1)
			equal(w, "calls of the Planner", w.countCalls("planner"), 1)
		})
	}
}

func TestAFailedSubtaskParksItsParentAndARetryKeepsTheRest(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"retry", "T1.2"}, {"resume", "T1", "Be bold."}} {
		t.Run(order[0], func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).splitting(script{
				planner: diamond(), worker: "echo $i >>try-$OPENSWARM_TASK_ID; " + writesItsPart,
				reviewer: `if [ $OPENSWARM_TASK_ID$i = T1.21 ]; then verdict REJECT "Not so."; else ` + approves + "; fi",
			})
			w.cli("task", "add", "Do much")
			w.start()
			w.await("T1.3", task.Succeeded, "")
			parent := w.await("T1", task.NeedsInput, task.ReasonSubtaskStopped)
			w.contains(parent.Advised(), "T1.2 has failed", "Not so.", "`resume T1`")
			equal(w, "requests for input", countEvents(parent, task.EventNeedsInput), 1)
			w.contains(w.await("T1.4", task.Waiting, task.ReasonBlocked).Text, "T1.2, which has failed")
			w.contains(w.cli("diff", "T1"), "part-1", "part-3")

			w.cli("steer", "T1", "Mind the gap.")
			w.cli(order...)
			branch := w.await("T1", task.Succeeded, "").Branch
			equal(w, "turns of the finished part", w.repo.Git("show", branch+":try-T1.3"), "1")
			for _, prompt := range []string{w.promptOf("T1.2", "worker", 2), w.promptOf("T1.4", "worker", 1), w.promptOf("T1", "reviewer", 2)} {
				w.contains(prompt, "Mind the gap.")
				equal(w, "it has the words of the resume", strings.Contains(prompt, "Be bold."), order[0] == "resume")
			}
			equal(w, "branches", len(strings.Fields(w.repo.Git("branch", "--list", "swarm/*"))), 1)
		})
	}
}

func TestCancellingAParentCancelsAllAndRetryingItGoesOnFromTheBaseOfThatDay(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().splitting(script{planner: diamond(), worker: `case $OPENSWARM_TASK_ID in *.2) if first side; then hold side; fi;; esac; ` + writesItsPart})
	id := w.addIssue()
	daemon := w.start()
	side := w.held("side")
	w.await(id+".3", task.Succeeded, "")
	w.cli("steer", id, "Mind the gap.")
	w.cli("cancel", id)
	side.expectDead()
	w.expectStatuses("ENG-1 cancelled cancelled; ENG-1.1 succeeded; ENG-1.2 cancelled cancelled; ENG-1.3 succeeded; ENG-1.4 cancelled cancelled")
	w.fails(1, []string{"retry", id + ".2"}, "`retry ENG-1`")
	w.settle()
	daemon.beat(1)

	w.repo.Commit(files{"newer": ""})
	w.cli("retry", id)
	branch := w.await(id, task.Succeeded, "").Branch
	w.contains(w.repo.Git("ls-tree", branch), "newer", "part-1", "part-2", "part-3", "part-4")
	w.contains(w.promptOf(id+".4", "worker", 1), "Mind the gap.")
	equal(w, "calls of the Planner", w.countCalls("planner"), 1)
	w.expectSubIssues("In Review")
}

func TestClosingTheIssueCancelsItsSubtasks(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().splitting(script{planner: plans("1", "2:1"), worker: "hold working"})
	id := w.addIssue()
	daemon := w.start()
	working := w.held("working")
	w.linear.Edit(id, func(issue *fakelinear.Issue) { issue.State = "Canceled" })
	daemon.beat(1)
	working.expectDead()
	w.expectStatuses("ENG-1 cancelled issue_closed; ENG-1.1 cancelled cancelled; ENG-1.2 cancelled cancelled")
}

func TestWhenATaskRunsWhole(t *testing.T) {
	t.Parallel()
	const whole = " worker1 reviewer1 tests"
	for name, test := range map[string]struct {
		script
		decomposition, calls, told string
	}{
		"it is off":        {decomposition: "{enabled: false}", calls: "draft1" + whole},
		"it is small":      {decomposition: "{enabled: true, thresholdMinutes: 90}", calls: "draft1" + whole},
		"no estimate":      {script: script{draft: strings.Replace(draftsLarge, "90", `"a while"`, 1)}, calls: "draft1" + whole},
		"it is declined":   {script: script{planner: plans()}, calls: "draft1 planner1:wise" + whole},
		"a cycle stays":    {script: script{planner: plans("1:2", "2:1")}, calls: "draft1" + strings.Repeat(" planner1:wise", 3) + whole, told: "have a cycle"},
		"the turn fails":   {script: script{planner: "exit 3"}, calls: "draft1" + strings.Repeat(" planner1:wise", 3) + whole, told: "exit status 3"},
		"it thinks better": {script: script{planner: "touch planned; if first plan; then " + plans("1", "2:7") + "; else " + plans() + "; fi"}, calls: "draft1 planner1:wise planner1:wise" + whole, told: `depends on "7"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.planner, test.worker = cmp.Or(test.planner, diamond()), fixes
			w := newWorld(t).splitting(test.script)
			if test.decomposition != "" {
				w.set("decomposition", test.decomposition)
			}
			detail := w.run(task.Succeeded, "")
			w.expectCalls(test.calls)
			w.contains(w.prompt("planner", 1), test.told)
			equal(w, "changed files", w.repo.Git("diff", "--name-only", "HEAD", detail.Branch), "answer.txt")
		})
	}
}

func TestRunSeesItsSubtasksThroughAndTheWholeIsCheckedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project(`test: ~/test.sh, setup: "echo part-* >~/set-up-with"`)
	w.splitting(script{
		planner: plans("1", "2"),
		worker:  `if [ $OPENSWARM_TASK_ID = T1 ]; then touch glue; else hold part; ` + writesItsPart + "; fi",
		tests:   `[ ! -e part-1 -o ! -e part-2 -o -e glue ] || { echo "FAIL: the parts need glue"; exit 1; }`,
	})
	run := w.spawn("openswarm", "run", "Do much")
	first, second := w.held("part"), w.held("part")
	w.repo.Git("switch", "--create", "private")
	w.repo.Commit(files{"private-notes": ""})
	first.release()
	second.release()
	equal(w, "exit status", run.wait(), 0)
	w.lacks(w.repo.Git("ls-tree", w.show("T1").Branch), "private-notes")
	w.contains(run.output.String(), "T1.2: Part 2", "subtask done")
	w.contains(w.promptOf("T1", "worker", 2), "the parts need glue")
	w.contains(w.repo.Git("ls-tree", w.show("T1").Branch), "part-1", "part-2", "glue")
	w.contains(w.dir.Read("set-up-with"), "part-1 part-2")
}

func TestRunEndsWhenASubtaskStopsOrItIsInterrupted(t *testing.T) {
	t.Parallel()
	for worker, want := range map[string]string{
		`echo "QUESTION: Which?"`: "T1 needs_input subtask_stopped; T1.1 needs_input question; T1.2 waiting blocked",
		"exit 1":                  "T1 needs_input subtask_stopped; T1.1 failed agent_failed; T1.2 waiting blocked",
		"hold working":            "T1 cancelled cancelled; T1.1 cancelled cancelled; T1.2 cancelled cancelled",
	} {
		t.Run(worker, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).splitting(script{planner: plans("1", "2:1"), worker: worker})
			run := w.spawn("openswarm", "run", "Do much")
			if strings.HasPrefix(worker, "hold") {
				w.held("working")
				run.signal(syscall.SIGINT)
			}
			equal(w, "exit status", run.wait(), 1)
			w.expectStatuses(want)
			if strings.Contains(worker, "QUESTION") {
				w.fails(1, []string{"resume", "T1", "The blue one."}, "`resume T1.1")
			}
		})
	}
}

func TestAProtectedPathThatASubtaskWasAllowedIsNotAskedAboutAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t).splitting(script{planner: plans("1", "2:1"), worker: "mkdir -p .github/workflows; touch .github/workflows/ci.yml; " + writesItsPart})
	w.cli("task", "add", "Do much")
	w.start()
	w.await("T1.1", task.NeedsInput, task.ReasonProtectedPath)
	w.cli("resume", "T1.1")
	w.await("T1", task.Succeeded, "")
}

func TestASubtasksSuccessEndsARowOfFailures(t *testing.T) {
	t.Parallel()
	w := newWorld(t).splitting(script{planner: plans("1", "2:1"), worker: "[ $i -gt 3 ] || exit 1; " + writesItsPart})
	w.auto("autoApprove: true, maxIterations: 1, maxAttempts: 4")
	w.cli("task", "add", "Do much")
	w.start()
	w.await("T1", task.Succeeded, "")
	equal(w, "failed runs", countEvents(w.show("T1.1"), task.EventAttemptFailed)+countEvents(w.show("T1.2"), task.EventAttemptFailed), 6)
}

func TestASubtaskGoesOnFromWhateverTheOthersHaveLeft(t *testing.T) {
	t.Parallel()
	t.Run("its own work", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t).splitting(script{planner: plans("1", "2:1"), worker: "touch all"})
		w.run(task.Succeeded, "")
		w.contains(w.promptOf("T1.2", "reviewer", 1), "Nothing has changed.")
		w.lacks(w.promptOf("T1.1", "reviewer", 1), "Nothing has changed.")

		w.auto("pairMode: false")
		w.contains(w.run(task.NeedsInput, task.ReasonSubtaskStopped).Text, "T2.2 has failed", "the Worker changed nothing")
	})
	t.Run("a broken setup", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t).splitting(script{planner: plans("1", "2:1"), worker: "if [ $i = 1 ]; then touch broken; else rm broken; fi; " + writesItsPart})
		w.project(`test: ~/test.sh, setup: "[ ! -e broken ]"`)
		w.run(task.Succeeded, "")
		w.contains(w.promptOf("T1.2", "worker", 2), "`[ ! -e broken ]` failed")
	})
}

func TestAPersonsWordsReachAllWhomTheyConcern(t *testing.T) {
	t.Parallel()
	w := newWorld(t).splitting(script{
		planner: "hold planning; " + plans("1", "2:1"),
		worker:  `if first turn; then echo "QUESTION: Which?"; else ` + writesItsPart + "; fi",
	})
	w.cli("task", "add", "Do much")
	w.cli("steer", "T1", "Said early.")
	w.start()
	planning := w.held("planning")
	w.cli("steer", "T1", "Said meanwhile.")
	planning.release()
	w.await("T1.1", task.NeedsInput, task.ReasonQuestion)
	w.cli("resume", "T1.1", "The blue one.")
	w.await("T1", task.Succeeded, "")

	second, whole := w.promptOf("T1.2", "worker", 1), w.promptOf("T1", "reviewer", 2)
	w.contains(second, "Said early.", "Said meanwhile.")
	w.lacks(second, "The blue one.")
	w.contains(whole, "\nPart 1\n", "Which?", "The blue one.")
	equal(w, "times that the Reviewer reads what was said to all", strings.Count(whole, "Said "), 2)
}

func TestRunSeesTheOthersThroughWhenASubtaskStops(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{
		"":              "T1 needs_input subtask_stopped; T1.1 needs_input question; T1.2 succeeded",
		"The blue one.": "T1 succeeded; T1.1 succeeded; T1.2 succeeded",
	} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).splitting(script{
				planner: plans("1", "2"),
				worker:  `case $OPENSWARM_TASK_ID$i in T1.11) echo "QUESTION: Which?"; exit;; T1.21) hold other;; esac; ` + writesItsPart,
			})
			run := w.spawn("openswarm", "run", "Do much")
			other := w.held("other")
			w.waitFor("the question to be shown", func() bool { return strings.Contains(run.output.String(), "Which?") })
			if answer != "" {
				w.cli("resume", "T1.1", answer)
			}
			other.release()
			run.wait()
			w.expectStatuses(want)
		})
	}
}

func TestEachSubtaskThatFailsIsReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord().splitting(script{planner: plans("1", "2"), reviewer: `hold $OPENSWARM_TASK_ID; verdict REJECT "No to $OPENSWARM_TASK_ID."`})
	w.cli("task", "add", "Do much")
	w.start()
	for _, id := range []string{"T1.1", "T1.2"} {
		w.held(id).release()
		w.contains(w.message("No to "+id), "needs input", "`!retry "+id+"`")
	}
	w.contains(w.cli("why", "T1"), "T1.1 has failed", "T1.2 has failed")
}

func TestSubtasksThatFinishTogetherLoseNothingWhileLinearIsDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().splitting(script{planner: "hold planning; " + plans("1", "2", "3", "4"), tests: "set -- part-*; [ $# = 4 ] || hold tested"})
	id := w.addIssue()
	daemon := w.start()
	planning := w.held("planning")
	w.linear.SetDown(true)
	planning.release()
	for _, tested := range []hold{w.held("tested"), w.held("tested"), w.held("tested"), w.held("tested")} {
		tested.release()
	}
	w.contains(w.repo.Git("ls-tree", w.await(id, task.Succeeded, "").Branch), "part-1", "part-2", "part-3", "part-4")

	w.linear.SetDown(false)
	daemon.beat(1)
	w.settle()
	equal(w, "issues", len(w.linear.Issues()), 5)
	for _, issue := range w.linear.Issues() {
		equal(w, "the state of "+issue.Title, issue.State, "In Review")
	}
}
