package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

func report(b *testing.B, name string, samples []time.Duration) float64 {
	b.Helper()
	slices.Sort(samples)
	median := samples[len(samples)/2].Seconds() * 1000
	b.ReportMetric(median, name+"-median-ms")
	b.ReportMetric(samples[len(samples)-1].Seconds()*1000, name+"-max-ms")
	b.ReportMetric(0, "ns/op")
	return median
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// BenchmarkRun takes turns between `run` and a shell script that makes the same calls.
func BenchmarkRun(b *testing.B) {
	w := newWorld(b)
	var ours, theirs []time.Duration
	pair := func() {
		ours = append(ours, timed(func() { w.cli("run", "Fix the answer") }))
		script := exec.CommandContext(b.Context(), "sh", "testdata/same-calls.sh", w.repo.Dir, fmt.Sprint("task-", len(ours)))
		script.Env = w.env
		theirs = append(theirs, timed(func() {
			if output, err := script.CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, output)
			}
		}))
	}
	pair() // the first of each creates its mirror, and ours the database
	for b.Loop() {
		pair()
	}
	b.ReportMetric(ours[0].Seconds()*1000, "first-run-ms")
	b.ReportMetric(report(b, "run", ours[1:])/report(b, "script", theirs[1:]), "ratio")
}

func (w *world) eventTime(id string, kind task.EventKind) time.Time {
	events := w.show(id).Events
	return events[slices.IndexFunc(events, func(e task.Event) bool { return e.Kind == kind })].Time
}

// BenchmarkStart measures, by the stored events, how soon a task's first stage
// begins after an approval from another process, and after a slot is freed.
func BenchmarkStart(b *testing.B) {
	w := newWorld(b)
	w.auto("maxConcurrentTasks: 1, rateLimit: {maxTasks: 10000, maxTasksPerProject: 10000}")
	w.script(script{worker: "hold $OPENSWARM_TASK_ID; " + fixes})
	w.start()
	var approval, slot []time.Duration
	for b.Loop() {
		first, second := w.cli("task", "add", "First"), w.cli("task", "add", "Second")
		w.cli("approve", first)
		working := w.held(first)
		w.cli("approve", second)
		working.release()
		w.held(second).release()
		w.await(second, task.Succeeded, "")
		approval = append(approval, w.eventTime(first, task.EventStageStarted).Sub(w.eventTime(first, task.EventApproved)))
		slot = append(slot, w.eventTime(second, task.EventStageStarted).Sub(w.eventTime(first, task.EventSucceeded)))
	}
	report(b, "approval", approval)
	report(b, "slot", slot)
}

func (w *world) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	w.check(err)
	return value
}

func (p *process) procFile(name string) string {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
	p.world.check(err)
	return string(content)
}

func (p *process) mebibytes(field string) float64 {
	return p.world.number(regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(p.procFile("status"))[1]) / 1024
}

// BenchmarkFlood reports how far an agent that prints 1 GB raises the daemon's
// peak memory, above what it holds after a quiet task.
func BenchmarkFlood(b *testing.B) {
	const gigabyte = " | head -c 1000000000"
	const event = `'{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"Still thinking it over, and over again."}]}}'`
	for name, flood := range map[string]struct{ command, claude string }{
		"lines":          {command: "yes 'Still thinking it over, and over again.'" + gigabyte},
		"one line":       {command: "cat /dev/zero" + gigabyte + " | tr '\\0' x >&2"},
		"events":         {claude: "yes " + event + gigabyte + "; echo"},
		"one long event": {claude: "cat /dev/zero" + gigabyte + " | tr '\\0' x; echo"},
	} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			w.auto("autoApprove: true")
			const second = "if [ -e ~/loud ] && first flood; then %s; fi; "
			if flood.claude != "" {
				w.withSpender(fmt.Sprintf(second, flood.claude) + "finish")
			} else {
				w.script(script{worker: fmt.Sprintf(second, flood.command) + fixes})
			}
			daemon := w.start()
			w.await(w.cli("task", "add", "Be quiet"), task.Succeeded, "")
			before := daemon.mebibytes("VmRSS")
			w.dir.Write(files{"loud": ""})
			for b.Loop() {
				w.await(w.cli("task", "add", "Be loud"), task.Succeeded, "")
			}
			b.ReportMetric(daemon.mebibytes("VmHWM")-before, "MiB-added")
		})
	}
}

// BenchmarkWebhook measures the time from a review comment, which the fake GitHub
// tells of at once, until the Worker's program runs.
func BenchmarkWebhook(b *testing.B) {
	w := newPullWorld(b, `schedule: "@every 24h"`)
	w.script(script{worker: "hold working; " + repairs})
	number := w.open("feature", green)
	w.hub.AwaitCI()
	w.startWithWebhooks()
	var waits []time.Duration
	for b.Loop() {
		w.awaitCommits(number, len(waits)+1)
		var working hold
		waits = append(waits, timed(func() {
			w.hub.AddComment(number, fakegithub.PullComment{Author: "maintainer", Body: "Add a note."})
			working = w.held("working")
		}))
		working.release()
	}
	report(b, "webhook", waits)
}

// BenchmarkPass reports the rate limit that passes over 200 unchanged pull requests use.
func BenchmarkPass(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(costOfPasses(b, 200)), "requests")
	}
}

// BenchmarkLongLog reports how far the repair of a job with a 100 MB log raises the
// daemon's peak memory, above what it holds after one with a short log.
func BenchmarkLongLog(b *testing.B) {
	w := newPullWorld(b, "")
	daemon := w.start()
	w.awaitCommits(w.open("short", red), 2)
	before := daemon.mebibytes("VmRSS")
	w.hub.SetLogPadding(100_000_000)
	for i := 0; b.Loop(); i++ {
		w.awaitCommits(w.open(fmt.Sprint("long-", i), files{"answer.txt": fmt.Sprintln(50 + i)}), 2)
	}
	w.contains(w.prompt("worker", 1), "lint.ok is missing")
	b.ReportMetric(daemon.mebibytes("VmHWM")-before, "MiB-added")
}

// BenchmarkIdle watches a daemon that is connected to every service and has done one task. It does so for
// longer than a node goes between two rests, each of which gives memory back, and reports the most that it holds.
func BenchmarkIdle(b *testing.B) {
	const firstRest, watchedSeconds, ticksPerSecond = 10 * time.Second, 70, 100
	w := newWorld(b).withAllServices()
	w.auto("autoApprove: true")
	id := w.addIssue()
	daemon := w.start()
	w.await(id, task.Succeeded, "")
	w.settle()
	busy := daemon.mebibytes("VmHWM")
	time.Sleep(firstRest)

	ticks := func() float64 {
		stat := strings.Fields(daemon.procFile("stat"))
		return w.number(stat[13]) + w.number(stat[14])
	}
	before := ticks()
	var resident, private float64
	for b.Loop() {
		for range watchedSeconds {
			time.Sleep(time.Second)
			resident, private = max(resident, daemon.mebibytes("VmRSS")), max(private, daemon.mebibytes("RssAnon"))
		}
	}
	b.ReportMetric(100*(ticks()-before)/ticksPerSecond/b.Elapsed().Seconds(), "%core")
	b.ReportMetric(resident, "resident-MiB")
	b.ReportMetric(private, "of-it-private-MiB")
	b.ReportMetric(busy, "busy-MiB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSteps measures from the exit of one step's agent to the start of the next one's, in a story loop.
func BenchmarkSteps(b *testing.B) {
	w := newWorld(b)
	w.define(planStep + loopStep + verifyStep)
	w.dir.Write(files{"agent.sh": "#!/bin/sh\ndate +%s%N >>~/clock\n" + teamHelpers +
		`case $OPENSWARM_ROLE in planner) stories A B C D E ;; dev) echo "$OPENSWARM_TASK_ID" >"$(story).txt"; ok ;; *) ok ;; esac; date +%s%N >>~/clock`})
	var afterEdit, afterOthers []time.Duration
	for b.Loop() {
		w.dir.Write(files{"clock": ""})
		w.follow("mine", task.Succeeded, "")
		times := strings.Fields(w.dir.Read("clock"))
		for i := 1; i+1 < len(times); i += 2 {
			if gap := time.Duration(w.number(times[i+1]) - w.number(times[i])); i%4 == 3 {
				afterEdit = append(afterEdit, gap)
			} else {
				afterOthers = append(afterOthers, gap)
			}
		}
	}
	report(b, "after-edit", afterEdit)
	report(b, "after-others", afterOthers)
}
