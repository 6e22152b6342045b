//go:build postgres

package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/eval"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

// machineName is shell that gives the machine on which a script runs, by its worktree.
const machineName = `$(echo "$PWD" | sed 's|.*/machines/||; s|/.*||')`

// expectNodes waits until each node has the number of runs that want gives it, as in "a:2 b:0".
func (w *world) expectNodes(want string) {
	w.t.Helper()
	w.waitFor("the nodes to be "+want, func() bool {
		var got []string
		for _, node := range w.status().Nodes {
			got = append(got, fmt.Sprint(node.Name, ":", len(node.Running)))
		}
		return strings.Join(got, " ") == want
	})
}

func TestClusterLimitsHoldOverAllMachinesAndOnEach(t *testing.T) {
	t.Parallel()
	w := newWorld(t).asCluster("test: ~/test.sh")
	w.auto("autoApprove: true, maxConcurrentTasks: 4, rateLimit: {maxTasks: 6, maxTasksPerProject: 99}")
	w.script(script{worker: "[ -e ~/free ] || hold on-" + machineName + "; " + fixes})
	w.startOn("a", "SLOTS=1")
	w.startOn("b", "SLOTS=2")
	for i := range 7 {
		w.addTo("app", fmt.Sprint("Task ", i))
	}
	holds := []hold{w.held("on-a"), w.held("on-b"), w.held("on-b")}
	w.contains(w.await("T4", task.Queued, task.ReasonConcurrency).Text, "node.maxConcurrentTasks")

	w.startOn("c")
	holds = append(holds, w.held("on-c"))
	w.expectNodes("a:1 b:2 c:1")
	w.waitFor("the cluster to be full", func() bool { return strings.Contains(w.show("T5").Text, "maxConcurrentTasks is 4") })
	w.contains(w.cli("status"), "not on this machine", "Node a (pid ", "leader): 1 of 1 running: T", "Node c (pid ")
	w.lacks(w.cli("status"), "differs")

	w.dir.Write(files{"free": ""})
	for _, held := range holds {
		held.release()
	}
	w.await("T7", task.Queued, task.ReasonWindow)
	w.expectNodes("a:0 b:0 c:0")
	equal(w, "succeeded", w.status().Counts[task.Succeeded], 6)
	equal(w, "the Worker's turns", w.countCalls("worker"), 6)
}

func TestClusterSharesOneBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t).asCluster("")
	w.withSpender(heedsItsCap)
	w.auto("autoApprove: true, budget: {dailyUsd: 2}")
	w.startOn("a", "SLOTS=2")
	w.startOn("b", "SLOTS=2")
	for range 4 {
		w.addTo("app", "Never end")
	}
	for _, t := range w.tasks() {
		w.await(t.ID, task.Queued, task.ReasonDailyBudget)
	}
	if requests := w.requests(); requests < 20 || requests > 24 {
		t.Errorf("%d requests were made on a budget of 20, with at most one too many for each agent", requests)
	}
}

func TestClusterCountsWhatWasSpentWhileTheDatabaseWasDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t).asCluster("")
	w.withSpender(`case $n in 1) if first call; then hold before; else hold resumed; fi ;; 5) hold during ;; esac`)
	w.auto("autoApprove: true")
	cable := fakedatabase.NewCable(t, w.database)
	a := w.startOn("a", "DATABASE="+cable.URL)
	w.addTo("app", "Never end")
	before := w.held("before")
	mend := cable.Cut()
	before.release()
	w.held("during").expectDead()
	failedRounds := func() int { return strings.Count(a.output.String(), "cannot schedule tasks") }
	soFar := failedRounds()
	w.waitFor("the outage to outlast a write's patience", func() bool { return failedRounds() >= soFar+2 })

	mend()
	w.held("resumed")
	w.waitFor("all six requests to count", func() bool { return w.cost().Total.InputTokens == 6000 })
}

func TestClusterBeatsAndFiresOnceAndHandsDiscordOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices().asCluster("test: ~/test.sh")
	w.auto("autoApprove: true")
	a := w.startOn("a")
	a.beat(0)
	b, address := w.on("b").startWithWebhooks()
	w.on("desk")
	a.beat(2)
	id := w.addIssue()
	equal(w, "the answer", w.deliver(address+"/linear", linearSecret, stamped(0)), http.StatusOK)
	w.await(id, task.Succeeded, "")
	w.expectIssue(id, "In Review", "", 2)
	w.lacks(b.output.String(), "\theartbeat\t", "connected to Discord")

	w.cli("auto", "pause")
	w.cli("schedule", "add", "often", "@every 1s", "Tidy up", "--path", "app")
	w.waitFor("a skipped firing", func() bool { return strings.Contains(w.try("show", "T1").stdout, "skipped a firing") })
	equal(w, "tasks", len(w.tasks()), 2)

	equal(w, "exit status", a.signal(syscall.SIGTERM), 0)
	w.waitFor("the other node to connect", func() bool { return strings.Contains(b.output.String(), "connected to Discord") })
	w.say("!status")
	w.message("Node b")
	b.beat(1)
	equal(w, "replies", len(w.messages("Node b")), 1)
}

// newMovingWorld has a task whose first review holds, and whose tests need what its setup installs.
func newMovingWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t).withAllServices().asCluster(`setup: "echo setup >>~/calls; echo installed >dependency", test: ~/test.sh`)
	w.auto("autoApprove: true")
	w.script(script{
		worker:   `echo "Working on ` + machineName + `." >&2; printf '\0\377' >binary; chmod +x binary; ` + fixes,
		reviewer: "if first review; then sleep 600 & hold review; fi; " + approves,
		tests:    "grep -q installed dependency && grep -q 42 answer.txt",
	})
	return w
}

func expectMovedWhole(w *world, id string) {
	w.t.Helper()
	done := w.await(id, task.Succeeded, "")
	w.expectIssue(id, "In Review", "", 2)
	w.expectCalls("setup setup draft1 worker1 reviewer1 reviewer1 setup tests")
	equal(w, "attempts", done.Attempts, 0)
	equal(w, "starts in the window", w.status().Window.Starts, 1)
	equal(w, "branches", strings.Join(w.origin.Branches(), " "), done.Branch)
	equal(w, "the change", w.origin.Git("diff", "--summary", "--numstat", "main", done.Branch), "1\t1\tanswer.txt\n-\t-\tbinary\n create mode 100755 binary")
	w.contains(w.cli("logs", id), "Working on a.", "Going on from the last snapshot, on b.")
}

func TestClusterMovesTheRunOfADeadNodeWithItsFinishedStages(t *testing.T) {
	t.Parallel()
	w := newMovingWorld(t)
	id := w.addIssue()
	a := w.startOn("a")
	w.held("review")
	w.startOn("b")
	w.contains(w.cli("diff", id), "+42")
	a.signal(syscall.SIGKILL)
	expectMovedWhole(w, id)

	w.startOn("a")
	w.waitFor("the files that were left behind to go", func() bool { return w.dir.Read("machines/a/tasks/"+id+"/work/answer.txt") == "" })
}

func TestClusterNodeThatIsFrozenOrCutOffStopsItsAgentsAndComesBack(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"frozen", "cut off"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			w := newMovingWorld(t)
			id, cable := w.addIssue(), fakedatabase.NewCable(t, w.database)
			a := w.startOn("a", "DATABASE="+cable.URL)
			reviewer := w.held("review")
			mend := sync.OnceFunc(func() { w.check(a.cmd.Process.Signal(syscall.SIGCONT)) })
			if fault == "frozen" {
				w.check(a.cmd.Process.Signal(syscall.SIGSTOP))
			} else {
				mend = cable.Pull()
			}
			defer mend()
			reviewer.expectDead() // while there is no other node that could have done it
			w.startOn("b")
			expectMovedWhole(w, id)
			before := w.show(id)

			mend()
			w.expectNodes("b:0 a:0")
			equal(w, "exit status", a.signal(syscall.SIGTERM), 0)
			equal(w, "events since", len(w.show(id).Events), len(before.Events))
			expectMovedWhole(w, id)
		})
	}
}

func TestClusterRunGoesOnByItselfAfterBeingOutOfTouch(t *testing.T) {
	t.Parallel()
	w := newWorld(t).asCluster("test: ~/test.sh")
	w.script(script{reviewer: "if first review; then hold review; fi; " + approves})
	w.startOn("a")
	run := w.spawn("openswarm", "run", "Fix the answer")
	w.held("review")
	w.check(run.cmd.Process.Signal(syscall.SIGSTOP))
	w.await("T1", task.Queued, task.ReasonOtherMachine)
	w.check(run.cmd.Process.Signal(syscall.SIGCONT))
	equal(w, "exit status", run.wait(), 0)
	equal(w, "the Worker's turns", w.countCalls("worker"), 1)
}

func TestClusterTakesASnapshotThatIsLongOnItsWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t).asCluster("test: ~/test.sh")
	w.auto("autoApprove: true")
	w.script(script{worker: `head -c 3000000 /dev/urandom >noise; echo "QUESTION: Which?"`})
	cable := fakedatabase.NewCable(t, w.database)
	cable.Throttle(450_000) // so that it takes longer than a transaction may stall
	w.startOn("a", "DATABASE="+cable.URL)
	w.await(w.addTo("app", "Make some noise"), task.NeedsInput, task.ReasonQuestion)
	w.contains(w.cli("diff", "T1"), "noise")
	equal(w, "the Worker's turns", w.countCalls("worker"), 1)
	equal(w, "uploads that are left", w.countRows()["uploads"], 0)
}

func TestClusterNodeThatFreezesWhilePublishingLeavesOneBranch(t *testing.T) {
	t.Parallel()
	for _, applied := range []bool{false, true} {
		t.Run(fmt.Sprint("after its push has landed: ", applied), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withGitHub().asCluster("test: ~/test.sh")
			w.auto("autoApprove: true")
			a := w.startOn("a", "GIT_AUTHOR_NAME=On A")
			var moments atomic.Int32
			frozen, woken := make(chan struct{}), make(chan struct{})
			w.github.OnWrite(func(fakegithub.Write) fakegithub.Action {
				if moments.Add(1) == map[bool]int32{false: 1, true: 2}[applied] {
					_ = a.cmd.Process.Signal(syscall.SIGSTOP)
					close(frozen)
					select {
					case <-woken:
					case <-t.Context().Done():
					}
				}
				return fakegithub.Proceed
			})
			id := w.addTo("app", "Fix the answer")
			<-frozen
			w.startOn("b", "GIT_AUTHOR_NAME=On B")
			done := w.await(id, task.Succeeded, "")
			published := w.origin.Git("rev-parse", done.Branch)

			close(woken)
			w.check(a.cmd.Process.Signal(syscall.SIGCONT))
			w.expectNodes("b:0 a:0")
			equal(w, "exit status", a.signal(syscall.SIGTERM), 0)
			equal(w, "branches", strings.Join(w.origin.Branches(), " "), done.Branch)
			equal(w, "the branch", w.origin.Git("rev-parse", done.Branch), published)
			equal(w, "its author", w.origin.Git("log", "-1", "--format=%an", done.Branch), map[bool]string{false: "On B", true: "On A"}[applied])
			equal(w, "pull requests", len(w.github.PullRequests()), 1)
			w.expectCalls("draft1 worker1 reviewer1 tests")
		})
	}
}

func TestClusterSpreadsSubtasksAndJoinsTheirWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().asCluster("test: ~/test.sh").splitting(script{planner: diamond(), worker: `part=${OPENSWARM_TASK_ID##*.}
		if grep -q '^<<<' answer.txt; then echo "2 and 3" >answer.txt
		else ` + writesItsPart + `; case $part in 2|3) echo $part >answer.txt; hold on-` + machineName + `;; esac
		fi; echo "Part $part is done."`})
	a := w.startOn("a", "SLOTS=1")
	w.startOn("b", "SLOTS=1")
	id := w.addTo("app", "Do much")
	onA, onB := w.held("on-a"), w.held("on-b")
	onA.release()
	w.expectNodes("a:0 b:1")
	w.startOn("c")
	a.signal(syscall.SIGTERM)
	onB.release()
	done := w.await(id, task.Succeeded, "")
	equal(w, "the answer", w.origin.Git("show", done.Branch+":answer.txt"), "2 and 3")
	equal(w, "what the last part found", w.origin.Git("show", done.Branch+":part-4"), "part-1 part-2 part-3")
}

func TestClusterMovesARepairInTheMiddleOfAMerge(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.asCluster("test: ~/test.sh")
	w.script(script{worker: "if first turn; then echo half >half.txt; hold working; fi; " + repairs})
	number := w.open("feature", green)
	w.hub.Push("main", files{"answer.txt": "41, or so\n"})
	a := w.startOn("a")
	w.held("working")
	w.startOn("b")
	equal(w.world, "exit status", a.signal(syscall.SIGTERM), 0)
	w.awaitCommits(number, 2)
	equal(w.world, "the answer", w.origin.Git("show", "feature:answer.txt"), "42, as both meant")
	equal(w.world, "the work of the stage that was cut short", w.origin.Git("show", "feature:half.txt"), "half")
}

func TestClusterMovesAWorkflowWithTheCommitsOfItsEarlierSteps(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().asCluster("test: ~/test.sh")
	w.auto("autoApprove: true")
	w.script(script{tests: "! first tests || hold tests"})
	w.define(planStep + loopStep + verifyStep)
	// Each story overwrites the answer, so that no later tree has its work.
	w.team(team{"planner": "stories A B C", "dev": `if [ "$(story)" = B ] && first B; then hold B; fi
		{ story; cat "$progress"; git log --format=%s main..; } >answer.txt; echo "noted $(story)" >>"$progress"; ok`})
	a := w.startOn("a")
	id := w.addTo("app", "Three things", "--workflow", "mine")
	w.held("B")
	b := w.startOn("b")
	a.signal(syscall.SIGTERM)
	w.held("tests")
	w.startOn("c")
	b.signal(syscall.SIGTERM)

	done := w.await(id, task.Succeeded, "")
	w.contains(w.cli("logs", id), "last snapshot, on b.", "last snapshot, on c.")
	w.expectCalls("planner dev:A verifier:A dev:B dev:B verifier:B dev:C verifier:C tests tests")
	equal(w, "the commits", w.origin.Git("log", "--format=%s", "main.."+done.Branch), "C: Do C\nB: Do B\nA: Do A")
	for back, want := range []string{"C\nnoted A\nnoted B\nB: Do B\nA: Do A", "B\nnoted A\nA: Do A", "A"} {
		equal(w, "what a story found", w.origin.Git("show", fmt.Sprint(done.Branch, "~", back, ":answer.txt")), want)
	}
}

func TestClusterMovesAnOperationWithItsFolderAndThoseThatItRefersTo(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `if grep -q Later OPERATION.md; then cat ../*/found/notes.md >report.html; claim completed
		elif [ "$i" = 1 ]; then mkdir found temp; echo "Found on ` + machineName + `." >found/notes.md; touch temp/scratch
		else ! first reminder || hold reminder; echo found/* temp/* | cat - found/notes.md >report.html; claim completed; fi`}).asCluster("")
	a := w.startOn("a")
	earlier := w.cli("squad", "dispatch", "Find it")
	w.held("reminder")
	b := w.startOn("b")
	a.signal(syscall.SIGTERM)
	w.await(earlier, task.Succeeded, "")
	equal(w, "its report", w.cli("squad", "report", earlier), "found/notes.md temp/*\nFound on a.")
	w.expectCalls("classifier1 operator1 operator2 operator2")

	w.startOn("c")
	b.signal(syscall.SIGTERM)
	later := w.cli("squad", "dispatch", "Later", "--squad", "research")
	w.await(later, task.Succeeded, "")
	equal(w, "the report that builds on it", w.cli("squad", "report", later), "Found on a.")
	w.cli("squad", "uninstall", "research", "--purge")
	equal(w, "the folders that are kept after a purge", w.countRows()["snapshots"], 0)
}

func TestClusterKeepsOnItsMachineWhatCannotLeaveIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args   []string
		worker string
	}{
		"a run":          {args: []string{"run", "Fix the answer"}, worker: "true"},
		"oversized work": {args: []string{"task", "add", "Fix the answer", "--path", "app"}, worker: "for n in 1 2 3 4 5 6 7; do head -c 10000000 /dev/urandom >noise$n; done"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).asCluster("test: ~/test.sh")
			w.auto("autoApprove: true")
			w.script(script{worker: `if [ $i = 1 ]; then ` + c.worker + `; echo "QUESTION: Which?"; else rm -f noise?; ` + fixes + "; fi"})
			a := w.startOn("a")
			w.on("a").try(c.args...)
			w.await("T1", task.NeedsInput, task.ReasonQuestion)
			a.signal(syscall.SIGTERM)
			w.startOn("b")
			w.cli("resume", "T1", "The answer.")
			w.await("T1", task.Queued, task.ReasonOtherMachine)
			w.startOn("a")
			w.await("T1", task.Succeeded, "")
		})
	}
}

func TestClusterTakesOverASQLiteInstallationWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	target := w.database
	w.onSQLite().byAddress("test: ~/test.sh")
	w.fails(1, []string{"db", "copy", "--to", target}, "no SQLite database")
	w.auto("autoApprove: true")
	w.script(script{reviewer: "[ $OPENSWARM_TASK_ID != T2 ] || ! first review || hold review; " + approves})
	old := w.start()
	w.await(w.addTo("app", "Finished before"), task.Succeeded, "")
	w.addTo("app", "Under way")
	w.held("review")
	w.cli("schedule", "add", "weekly", "@weekly", "Tidy up", "--path", "app")
	w.fails(1, []string{"db", "copy", "--to", target}, "openswarm stop")
	old.signal(syscall.SIGKILL)
	view := func() string {
		detail := w.show("T1")
		detail.Worktree = ""
		return fmt.Sprint(detail, w.cli("tasks"), w.cli("logs", "T1"), w.cli("diff", "T1"), w.cli("diff", "T2"), w.cli("schedule", "list"), w.cli("limits"))
	}
	before := view()

	w.fails(2, []string{"db", "copy"}, "postgres://")
	w.contains(w.cli("db", "copy", "--to", target), "Tasks: 2", "logs: 2, snapshots: 2", "Set database.url")
	w.fails(1, []string{"db", "copy", "--to", target}, "already has tasks")
	w.database = target
	w.asCluster("test: ~/test.sh")
	equal(w, "what another machine sees", view(), before)

	w.startOn("b")
	w.await("T2", task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 tests draft1 worker1 reviewer1 reviewer1 tests")
	equal(w, "the next id", w.addTo("app", "After"), "T3")
	w.contains(w.siteOf("machines/b").get("/tasks/T1/prompts"), "You are the Draft")
}

func TestClusterSaysWhatIsWrongWithItsConfig(t *testing.T) {
	t.Parallel()
	w := newWorld(t).asCluster("")
	w.startOn("a")
	w.auto("maxConcurrentTasks: 9")
	w.startOn("b")
	w.contains(w.cli("status"), "Its config differs from the leader's", "0 of 4 in use")
	equal(w, "nodes that differ", slices.IndexFunc(w.status().Nodes, func(n control.Node) bool { return n.ConfigDiffers }), 1)

	wrong := w.on("desk", "DATABASE="+strings.Replace(w.database, "swarm:", "swarm:not-the-password", 1)).try("tasks")
	w.contains(wrong.stderr, "cannot reach the database", "check database.url")
	w.lacks(wrong.stderr, "not-the-password")
	w.on("desk").set("nonsense", "1")
	w.fails(2, []string{"tasks"}, "nonsense")
}

func TestClusterStartsNothingOnAMachineWhoseDiskIsLow(t *testing.T) {
	t.Parallel()
	w := newWorld(t).asCluster("test: ~/test.sh")
	w.set("node", `{name: "${MACHINE}", minFreeDiskMb: "${ROOM:-1}"}`)
	w.auto("autoApprove: true")
	w.script(script{worker: "echo " + machineName + " >~/machine; " + fixes})
	env := w.env
	full := w.startOn("a", "ROOM="+moreThanAnyDisk)
	id := w.addTo("app", "Fix the answer")
	w.contains(w.await(id, task.Queued, task.ReasonLowDisk).Text, " on a ")

	w.env = env
	w.startOn("b")
	w.await(id, task.Succeeded, "")
	equal(w, "the machine", w.dir.Read("machine"), "b\n")
	full.signal(syscall.SIGTERM)
	w.waitFor("its problem to go with it", func() bool { return len(w.status().Problems) == 0 })
}

func TestClusterSharesTheReplaysOfAnEval(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast().asCluster(runsEveryTest)
	checkout := w.repo.Clone()
	checkout.Git("remote", "set-url", "origin", "file://"+strings.ReplaceAll(w.repo.Dir, " ", "%20"))
	w.evalScript(script{worker: "hold working; " + doesTheCase})
	w.startOn("a", "SLOTS=1")
	w.startOn("b", "SLOTS=1")
	running := w.spawn("openswarm", w.evalArgs("--arm", "bare", "--path", checkout.Dir)...)
	for _, working := range []hold{w.held("working"), w.held("working")} {
		working.release()
	}
	equal(w, "the status", running.wait(), 0)
	w.expectReplays(decode[eval.Report](w, w.cli("eval", "show", "--json")), "answer bare: resolved", "greeting bare: resolved")
}
