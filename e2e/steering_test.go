package e2e_test

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/control/schedules"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestSteeringReachesTheWorkerAndTheReviewerWheneverItComes(t *testing.T) {
	t.Parallel()
	const once = "if first stop; then hold stop; fi; "
	for name, c := range map[string]struct {
		script  script
		restart bool
		calls   string
	}{
		"during the Worker":     {script: script{worker: once + fixes}, calls: "draft1 worker1 worker2 reviewer2 tests"},
		"during the tests":      {script: script{tests: once + "true"}, calls: "draft1 worker1 reviewer1 tests worker2 reviewer2 tests"},
		"before a last REVISE":  {script: script{reviewer: `if first stop; then hold stop; verdict REVISE No.; else ` + approves + `; fi`}, calls: "draft1 worker1 reviewer1 worker2 reviewer2 tests"},
		"before a REJECT":       {script: script{reviewer: `if first stop; then hold stop; verdict REJECT No.; else ` + approves + `; fi`}, calls: "draft1 worker1 reviewer1 worker2 reviewer2 tests"},
		"just before a kill -9": {script: script{reviewer: once + approves}, restart: true, calls: "draft1 worker1 reviewer1 worker2 reviewer2 tests"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.auto("autoApprove: true, maxIterations: 1, maxAttempts: 1")
			w.script(c.script)
			id := w.cli("task", "add", "Fix the answer")
			w.cli("steer", id, "Keep it short.")
			daemon := w.start()
			stopped := w.held("stop")
			w.contains(w.cli("steer", id, "- Use digits."), "at the Worker's next turn")
			if c.restart {
				daemon.signal(syscall.SIGKILL)
				w.start()
			} else {
				stopped.release()
			}

			w.await(id, task.Succeeded, "")
			w.expectCalls(c.calls)
			w.contains(w.prompt("worker", 1), "Keep it short.")
			for _, role := range []string{"worker", "reviewer"} {
				equal(w, "mentions to the "+role, strings.Count(w.prompt(role, 2), "\n- Use digits.")+strings.Count(w.prompt(role, 2), "Keep it short."), 2)
			}
			w.fails(1, []string{"steer", id, "More."}, "too late")
			w.fails(2, []string{"steer", id, " "}, "say what to do")
		})
	}
}

func TestSteeringIsHeardOrRefusedButNeverLostAroundPublish(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withGitHub()
	w.auto("autoApprove: true")
	w.script(script{tests: "if first tests; then hold testing; fi"})
	id := w.addIssue()
	w.start()
	testing := w.held("testing")
	w.settle()

	// Publish reads the issue once more, after its stage has begun.
	results := make(chan result, 2)
	w.linear.OnQuery(func(string) {
		w.linear.OnQuery(nil)
		results <- w.try("steer", id, "Just in time.")
	})
	w.github.OnWrite(func(fakegithub.Write) fakegithub.Action {
		w.github.OnWrite(nil)
		results <- w.try("steer", id, "Too late.")
		return fakegithub.Proceed
	})
	testing.release()
	w.await(id, task.Succeeded, "")
	equal(w, "steering before the push", (<-results).code, 0)
	w.contains((<-results).stderr, "is being published")
	w.contains(w.prompt("worker", 2), "Just in time.")
}

func TestPauseHoldsNewStartsOverARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := fakerepo.NewIn(t, w.dir.Dir+"/other one", nil)
	w.auto("allowedProjects: [~/other one]")
	here, there := w.cli("task", "add", "Here"), w.cli("task", "add", "There", "--path", other.Dir)
	w.contains(w.cli("auto", "pause"), "Paused: every project")
	w.fails(2, []string{"auto", "pause", "nowhere"}, "app, other")
	w.contains(w.cli("approve", "all"), here, there)
	w.start()
	w.await(here, task.Queued, task.ReasonPaused)
	w.contains(w.cli("limits"), "Held, every project")

	w.cli("stop")
	w.cli("auto", "resume")
	w.contains(w.cli("auto", "pause", "other", "one"), "Paused: other one")
	w.cli("auto", "resume", "other one")
	w.contains(w.cli("auto", "pause", "app"), "Paused: app")
	w.start()
	w.await(there, task.Succeeded, "")
	w.await(here, task.Queued, task.ReasonProjectPaused)
	w.cli("auto", "resume", "app")
	w.await(here, task.Succeeded, "")
}

func TestSIGHUPReloadsWhatItCanAndKeepsTheOldConfigIfTheNewIsInvalid(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	w.auto("autoApprove: true, rateLimit: {maxTasks: 1}")
	daemon := w.start()
	reload := func(logged string) {
		w.check(daemon.cmd.Process.Signal(syscall.SIGHUP))
		w.waitFor("the log to say "+logged, func() bool { return strings.Contains(daemon.output.String(), logged) })
	}
	w.await(w.cli("task", "add", "First"), task.Succeeded, "")
	second := w.cli("task", "add", "Second")
	w.await(second, task.Queued, task.ReasonWindow)

	w.auto("autoApprove: true, rateLimit: {maxTasks: 9, maxTsks: 9}")
	reload("the old one stays in force")
	w.contains(daemon.output.String(), "did you mean maxTasks?")
	equal(w, "the limit", w.limit("rateLimit.maxTasks", "").Limit, 1)

	w.dir.Write(files{".openswarm/config.yaml": ""})
	reload("is empty or missing")
	equal(w, "the limit", w.limit("rateLimit.maxTasks", "").Limit, 1)

	other := fakerepo.NewIn(t, w.dir.Dir+"/other", nil)
	w.auto("autoApprove: true, rateLimit: {maxTasks: 9}, allowedProjects: [~/other]")
	w.set("worker", "{model: newer}")
	w.withLinear()
	w.dir.Write(files{".openswarm/.env": "LINEAR_API_KEY=" + w.linear.APIKey})
	reload("need a restart: linear")
	w.await(second, task.Succeeded, "")
	w.await(w.cli("task", "add", "Third", "--path", other.Dir), task.Succeeded, "")
	w.contains(w.dir.Read("calls"), "worker1:newer")
	equal(w, "requests to Linear", w.linear.Requests(), 0)
}

func TestSchedulesFromTheCommandLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.contains(w.cli("schedule", "add", "Yearly", "0 3 1 1 *", "Fix the answer\nWith care.", "--timezone", "Asia/Seoul", "--now"), "yearly", "Asia/Seoul")
	w.fails(1, []string{"schedule", "add", "yearly", "@daily", "Again"}, "already")
	w.fails(2, []string{"schedule", "add", "../x", "@daily", "x"}, "cannot name a schedule")
	w.fails(2, []string{"schedule", "add", "x", "0 0 30 2 *", "x"}, "never fires")
	w.fails(2, []string{"schedule", "add", "x", "@daily", "x", "--timezone", "Mars"}, "not a time zone")
	w.fails(2, []string{"schedule", "add", "x", "@daily", "x", "--path", fakerepo.New(t, nil).Dir}, "not an allowed project")
	w.fails(1, []string{"schedule", "run", "yearly"}, "has not ended")
	w.fails(1, []string{"schedule", "pause", "nope"}, "no schedule")
	listed := decode[[]schedules.Schedule](w, w.cli("schedule", "list", "--json"))
	equal(w, "the next run", listed[0].NextRun.UTC().Format("01-02 15:04"), "12-31 18:00")

	w.start()
	equal(w, "the task", w.await("T1", task.Succeeded, "").Body, "With care.")
	w.contains(w.cli("schedule", "pause", "yearly"), "paused")
	w.cli("schedule", "run", "yearly")
	w.await("T2", task.Succeeded, "")
	w.contains(w.cli("schedule", "resume", "yearly"), "next ")
	w.cli("schedule", "remove", "yearly")
	w.contains(w.cli("schedule", "list"), "no schedules")

	w.cli("schedule", "add", "often", "@every 1s", "Fix the answer")
	w.await("T4", task.Succeeded, "")
}

func TestAScheduleKeepsTheZoneOfTheShellThatAddedIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "TZ=Asia/Tokyo")
	for i, c := range []struct {
		args []string
		want string
	}{
		{[]string{"0 3 1 1 *"}, "Asia/Tokyo 18:00"},
		{[]string{"0 3 1 1 *", "--timezone", "Europe/Berlin"}, "Europe/Berlin 02:00"},
		{[]string{"CRON_TZ=UTC 0 3 1 1 *"}, " 03:00"},
	} {
		added := decode[schedules.Schedule](w, w.cli(slices.Concat([]string{"schedule", "add", strconv.Itoa(i)}, c.args, []string{"Tidy up", "--json"})...))
		equal(w, "the zone and the time in UTC", added.Timezone+added.NextRun.UTC().Format(" 15:04"), c.want)
	}
}
