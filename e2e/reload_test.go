package e2e_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

// reload has the daemon read its config again, and waits until it has.
func (p *process) reload() {
	w := p.world
	w.t.Helper()
	reloads := func() int { return strings.Count(p.output.String(), "reloaded the config") }
	before := reloads()
	w.check(p.cmd.Process.Signal(syscall.SIGHUP))
	w.waitFor("the reload", func() bool { return reloads() > before })
}

// breaksTheAnswer begins a task whose Worker waits at its first turn, and whose every change fails the tests.
func breaksTheAnswer(t *testing.T, projectKeys string) (w *world, daemon *process, worker hold) {
	t.Helper()
	w = newWorld(t)
	w.env = append(w.env, "DB_PASSWORD=correct-horse")
	w.project(projectKeys)
	w.auto("autoApprove: true, maxIterations: 1, maxAttempts: 2")
	w.set("draft", "{enabled: false}")
	w.script(script{worker: "[ $i != 1 ] || ! first turn || hold worker; echo broken$i >answer.txt", tests: "grep -q 41 answer.txt"})
	w.cli("task", "add", "Fix the answer")
	daemon = w.start()
	return w, daemon, w.held("worker")
}

func TestAReloadNeverWeakensTheGatesOfATaskUnderWay(t *testing.T) {
	t.Parallel()
	for name, weaken := range map[string]func(w *world){
		"no test":     func(w *world) { w.project("") },
		"no Tester":   func(w *world) { w.set("tester", "{enabled: false}") },
		"no Reviewer": func(w *world) { w.set("reviewer", "{enabled: false}") },
		"only an allowed folder": func(w *world) {
			w.set("projects", "[]")
			w.auto("autoApprove: true, maxIterations: 1, maxAttempts: 2, allowedProjects: [~/my app]")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, daemon, worker := breaksTheAnswer(t, "test: ~/test.sh")
			weaken(w)
			daemon.reload()
			worker.release()
			w.await("T1", task.Failed, task.ReasonMaxIterations)
			w.expectCalls("worker1 reviewer1 tests tests worker2 reviewer2 tests tests tests")
		})
	}
}

func TestARunKeepsItsTestCommandOverARestartAndTheNextRunTakesTheNewOne(t *testing.T) {
	t.Parallel()
	w, daemon, worker := breaksTheAnswer(t, "test: ~/test.sh")
	daemon.signal(syscall.SIGKILL)
	worker.expectDead()
	w.project("test: echo lenient >>~/calls")
	w.start()
	done := w.await("T1", task.Succeeded, "")
	w.expectCalls("worker1 worker1 reviewer1 tests tests tests lenient worker2 reviewer2 lenient")
	equal(w, "the report", done.Checks[1].Detail, "`echo lenient >>~/calls` passed")
}

func TestARunWaitsIfItsTestCommandHeldASecretAndIsGone(t *testing.T) {
	t.Parallel()
	w, daemon, worker := breaksTheAnswer(t, `test: "PASSWORD=${DB_PASSWORD} ~/test.sh"`)
	daemon.signal(syscall.SIGKILL)
	worker.expectDead()
	w.project("")
	daemon = w.start()
	w.contains(w.await("T1", task.NeedsInput, task.ReasonGatesChanged).Text, "`PASSWORD=[redacted] ~/test.sh`")

	w.project(`test: "true"`)
	daemon.reload()
	w.cli("resume", "T1")
	equal(w, "the report", w.await("T1", task.Succeeded, "").Checks[1].Detail, "`true` passed")
}

func TestATaskWhoseProjectIsGoneIsHeldUntilItIsBack(t *testing.T) {
	t.Parallel()
	w, daemon, worker := breaksTheAnswer(t, "test: ~/test.sh")
	w.set("projects", "[]")
	daemon.reload()
	worker.release()
	w.await("T1", task.Queued, task.ReasonNoProject)
	w.expectCalls("worker1")

	w.project("test: ~/test.sh")
	daemon.reload()
	w.await("T1", task.Failed, task.ReasonMaxIterations)
	equal(w, "branches", len(w.repo.Branches()), 0)
}

func TestTheReportNamesTheTestCommandThatRan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{tests: "hold tests"})
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	tests := w.held("tests")
	w.project("test: exit 1")
	daemon.reload()
	tests.release()
	equal(w, "the report", w.await(id, task.Succeeded, "").Checks[1].Detail, "`~/test.sh` passed")
}

func TestAReloadKeepsProtectedPathsAndTurnsGatesOnAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("protectedPaths: [answer.txt]")
	w.auto("autoApprove: true")
	w.set("reviewer", "{enabled: false}")
	w.script(script{worker: "hold worker; " + fixes})
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	worker := w.held("worker")
	w.project("protectedPaths: [], test: ~/test.sh")
	w.set("reviewer", "{enabled: true}")
	daemon.reload()
	worker.release()
	w.await(id, task.NeedsInput, task.ReasonProtectedPath)
	w.cli("resume", id)
	w.await(id, task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 tests")
}
