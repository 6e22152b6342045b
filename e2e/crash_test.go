package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// everyStage is what a task goes through whose first iteration is red.
const everyStage = "prepare preflight setup draft worker reviewer tester worker reviewer tester documenter docs-tester publish"

// newCrashWorld has a task that goes through everyStage. The first time that it
// reaches the stage stopAt, it leaves a child behind and holds.
func newCrashWorld(t *testing.T, stopAt string) (w *world, id string) {
	t.Helper()
	w = newWorld(t).withAllServices()
	stop := func(stage string) string {
		if stage != stopAt {
			return "true"
		}
		return "if first stop; then sleep 600 & hold stop; fi"
	}
	w.script(script{
		draft:      "echo junk >junk; " + stop("draft") + "; " + drafts,
		worker:     "echo try $i >answer.txt; " + stop("worker") + "; echo Done.",
		reviewer:   "echo junk >junk; " + stop("reviewer") + "; " + approves,
		documenter: "echo Documented. >>README.md; " + stop("documenter"),
		tests: fmt.Sprintf(`echo junk >junk; if grep -q Documented README.md; then %s; else %s; fi
			! grep -q "try 1" answer.txt`, stop("docs-tester"), stop("tester")),
		preflight: stop("preflight"),
	})
	git, err := exec.LookPath("git")
	w.check(err)
	w.check(os.Remove(w.dir.Dir + "/bin/git"))
	w.dir.Write(files{
		"setup.sh": shellHelpers + `echo installed >dependency; [ "$OPENSWARM_STAGE" != setup ] || ` + stop("setup"),
		"bin/git":  shellHelpers + fmt.Sprintf(`case " $* " in *" fetch "*) %s ;; esac; exec %q "$@"`, stop("prepare"), git),
	})
	w.project("setup: ~/setup.sh, test: ~/test.sh")
	w.set("documenter", "{enabled: true}")
	return w, w.addIssue()
}

// expectExactlyOnce checks that a crash has left no trace in the outside world.
func expectExactlyOnce(w *world, id string) {
	w.t.Helper()
	done := w.await(id, task.Succeeded, "")
	issue := w.expectIssue(id, "In Review", "", 2)
	var finished []string
	for _, event := range done.Events {
		if event.Kind == task.EventStageFinished {
			finished = append(finished, event.Stage)
		}
	}
	equal(w, "finished stages", strings.Join(finished, " "), everyStage)
	equal(w, "attempts", done.Attempts, 0)
	equal(w, "starts in the window", w.status().Window.Starts, 1)
	equal(w, "pull requests", len(w.github.PullRequests()), 1)
	equal(w, "attachments", len(issue.Attachments), 1)
	equal(w, "messages (request, status, start, result)", len(w.discord.Messages()), 4)
	equal(w, "of them in the channel itself", len(w.discord.MessagesIn(w.discord.ChannelID)), 3)
	equal(w, "threads", len(w.discord.Threads()), 1)
	equal(w, "branches", strings.Join(w.origin.Branches(), " "), done.Branch)
	equal(w, "the change", w.origin.Git("diff", "--numstat", "main", done.Branch), "1\t0\tREADME.md\n1\t1\tanswer.txt")
}

func TestKillInEachStage(t *testing.T) {
	t.Parallel()
	calls := strings.Fields("draft1 worker1 reviewer1 tests tests worker2 reviewer2 tests documenter2 tests")
	// The value is the call that the kill cuts short, and so the only one to be made twice.
	for stage, repeated := range map[string]int{
		"prepare": -1, "preflight": -1, "setup": -1, "draft": 0, "worker": 1, "reviewer": 2, "tester": 3, "documenter": 8, "docs-tester": 9,
	} {
		t.Run(stage, func(t *testing.T) {
			t.Parallel()
			w, id := newCrashWorld(t, stage)
			daemon := w.start()
			w.message("!approve " + id)
			w.cli("approve")
			w.held("stop")
			daemon.signal(syscall.SIGKILL)
			w.expectNoProcesses()
			equal(w, "the stage", w.await(id, task.Queued, task.ReasonInterrupted).Stage, stage)

			w.start()
			expectExactlyOnce(w, id)
			want := slices.Clone(calls)
			if repeated >= 0 {
				want = slices.Insert(want, repeated, calls[repeated])
			}
			// A daemon that has not seen the preflight runs the red tests on the base as well.
			if stage == "setup" || (repeated >= 0 && repeated <= 3) {
				want = slices.Insert(want, slices.Index(want, "tests"), "tests")
			}
			w.expectCalls(strings.Join(want, " "))
		})
	}
}

func TestKillAroundEachOutsideWrite(t *testing.T) {
	t.Parallel()
	// Linear: In Progress, a comment, the attachment, In Review, a comment.
	// Discord: the request, the status, the start, the result. GitHub: the push, the pull request.
	for service, writes := range map[string]int{"linear": 5, "discord": 4, "github": 2} {
		for moment := range 2 * writes {
			t.Run(fmt.Sprintf("%s write %d, applied %t", service, moment/2+1, moment%2 == 1), func(t *testing.T) {
				t.Parallel()
				w, id := newCrashWorld(t, "")
				daemons := make(chan *process, 1)
				var moments atomic.Int32
				killsNow := func(from string) bool {
					if from != service || int(moments.Add(1))-1 != moment {
						return false
					}
					daemon := <-daemons
					_ = daemon.cmd.Process.Kill()
					<-daemon.exited
					return true
				}
				w.linear.OnMutation(func(fakelinear.Mutation) fakelinear.Verdict {
					return map[bool]fakelinear.Verdict{true: fakelinear.Drop}[killsNow("linear")]
				})
				w.discord.OnPost(func(fakechat.Post) fakechat.Fate {
					return map[bool]fakechat.Fate{true: fakechat.HangUp}[killsNow("discord")]
				})
				w.github.OnWrite(func(fakegithub.Write) fakegithub.Action {
					return map[bool]fakegithub.Action{true: fakegithub.Drop}[killsNow("github")]
				})

				daemon := w.start()
				daemons <- daemon
				w.waitFor("the request for approval", func() bool {
					return len(w.tasks()) == 1 && countEvents(w.show(id), task.EventApprovalRequested) == 1
				})
				w.cli("approve")
				daemon.wait()
				w.expectNoProcesses()
				w.discord.ExpireNonces() // as after a long time down

				w.start()
				expectExactlyOnce(w, id)
			})
		}
	}
}

func TestSIGTERMKeepsTheWorkAndCostsNoAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true, maxAttempts: 1, maxIterations: 1")
	w.script(script{worker: `if first turn; then trap "" TERM; echo half >half.txt; hold working; fi; ` + fixes})
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.spawn("openswarmd")
	w.held("working")
	equal(w, "exit status", daemon.signal(syscall.SIGTERM), 0)
	w.expectNoProcesses()
	w.await(id, task.Queued, task.ReasonInterrupted)
	w.contains(w.cli("diff", id), "+half")

	w.start()
	done := w.await(id, task.Succeeded, "")
	equal(w, "the earlier work", w.repo.Git("show", done.Branch+":half.txt"), "half")
	w.expectCalls("draft1 worker1 worker1 reviewer1 tests")
}

func TestAStageThatKeepsKillingTheDaemonIsParked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: "hold working"})
	id := w.cli("task", "add", "Run out of memory")
	for range 10 {
		daemon := w.start()
		w.held("working")
		daemon.signal(syscall.SIGKILL)
	}
	w.start()
	w.await(id, task.NeedsInput, task.ReasonCrashLoop)
}

func TestADaemonLeavesARunAloneUntilItDies(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: "hold working; " + fixes})
	run := w.spawn("openswarm", "run", "Fix the answer")
	working := w.held("working")
	daemon := w.start()
	daemon.beat(3)
	working.release()
	equal(w, "the run's exit", run.wait(), 0)
	w.expectCalls("draft1 worker1 reviewer1 tests")
	equal(w, "interruptions", countEvents(w.show("T1"), task.EventInterrupted), 0)

	run = w.spawn("openswarm", "run", "Fix it again")
	working = w.held("working")
	run.signal(syscall.SIGKILL)
	working.expectDead()
	w.held("working").release()
	w.await("T2", task.Succeeded, "")
}

func TestOnlyOneDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.contains(w.cli("stop"), "not running")
	w.contains(w.cli("start", "--detach"), "is running")
	t.Cleanup(func() { w.try("stop") })
	equal(w, "running", w.status().Daemon.Running, true)
	w.fails(1, []string{"start"}, "already running")
	w.fails(1, []string{"start", "--detach"}, "already running")

	w.contains(w.cli("stop"), "has stopped")
	equal(w, "running", w.status().Daemon.Running, false)
	w.contains(w.dir.Read(".openswarm/daemon.log"), "OpenSwarm has stopped")
}

func TestAnUnreadableDatabaseStopsStartUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	w.dir.Write(files{".openswarm/openswarm.db": "not a database"})
	w.fails(1, []string{"start"}, "cannot be read", "restore it")
	w.fails(1, []string{"run", "x"}, "cannot be read")
	equal(w, "the file", w.dir.Read(".openswarm/openswarm.db"), "not a database")
}

func TestDamageInALargeDatabaseStopsTheDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	w.cli("tasks")
	w.seed(`INSERT INTO settings SELECT 'ballast', hex(zeroblob(5000000)) WHERE $1 > 0`, 1)
	content := []byte(w.dir.Read(".openswarm/openswarm.db"))
	clear(content[len(content)/2:][:8192])
	w.dir.Write(files{".openswarm/openswarm.db": string(content)})
	w.fails(1, []string{"start"}, "OpenSwarm is running", "is damaged", "restore it")
}

// phoenix is a daemon that a service's hook kills, and that the test's next wait starts again.
type phoenix struct {
	world  *world
	daemon atomic.Pointer[process]
	kills  atomic.Int32
}

func (p *phoenix) start() { p.daemon.Store(p.world.start()) }

// kill may be called from any goroutine.
func (p *phoenix) kill() {
	victim := p.daemon.Load()
	_ = victim.cmd.Process.Kill()
	<-victim.exited
	p.kills.Add(1)
}

func (p *phoenix) waitFor(what string, done func() bool) {
	p.world.t.Helper()
	p.world.waitFor(what, func() bool {
		if p.daemon.Load().hasExited() {
			p.daemon.Store(p.world.spawn("openswarm", "start"))
		}
		return done()
	})
}
