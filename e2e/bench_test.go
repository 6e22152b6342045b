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

// BenchmarkIdle watches a daemon that is connected to every service and has done one task.
func BenchmarkIdle(b *testing.B) {
	const watched, ticksPerSecond = 30 * time.Second, 100
	w := newWorld(b).withAllServices()
	w.auto("autoApprove: true")
	id := w.addIssue()
	daemon := w.start()
	w.await(id, task.Succeeded, "")
	w.settle()

	read := func(file string) string {
		content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", daemon.cmd.Process.Pid, file))
		w.check(err)
		return string(content)
	}
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		w.check(err)
		return value
	}
	ticks := func() float64 { stat := strings.Fields(read("stat")); return number(stat[13]) + number(stat[14]) }
	mebibytes := func(field string) float64 {
		return number(regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(read("status"))[1]) / 1024
	}
	before := ticks()
	for b.Loop() {
		time.Sleep(watched)
	}
	b.ReportMetric(100*(ticks()-before)/ticksPerSecond/b.Elapsed().Seconds(), "%core")
	b.ReportMetric(mebibytes("VmRSS"), "resident-MiB")
	b.ReportMetric(mebibytes("RssAnon"), "of-it-private-MiB")
	b.ReportMetric(0, "ns/op")
}
