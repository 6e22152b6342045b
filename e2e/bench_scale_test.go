package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

const noWindows = "autoApprove: true, rateLimit: {maxTasks: 100000, maxTasksPerProject: 100000}"

// BenchmarkReady measures the time from the program's start until the daemon says that it runs, over a long history.
func BenchmarkReady(b *testing.B) {
	w := newWorld(b).withAllServices().withHistory()
	w.start().signal(syscall.SIGTERM)
	var times []time.Duration
	for b.Loop() {
		var daemon *process
		times = append(times, timed(func() { daemon = w.start() }))
		daemon.signal(syscall.SIGTERM)
	}
	report(b, "ready", times)
}

// drain has running daemons work off a backlog that is all there at the start, and returns how long that took.
func (w *world) drain(s site, tasks int) time.Duration {
	w.cli("auto", "pause")
	var last string
	for range tasks {
		last = decode[task.Task](w, s.expect(http.StatusCreated, "POST /api/v1/tasks", `{"title": "Fix the answer"}`)).ID
	}
	return timed(func() {
		w.cli("auto", "resume")
		for decode[task.Task](w, s.get("/api/v1/tasks/"+last)).Status != task.Succeeded {
			time.Sleep(250 * time.Millisecond)
		}
		for w.status().Counts[task.Succeeded] < tasks {
			time.Sleep(100 * time.Millisecond)
		}
	})
}

// BenchmarkBacklog compares a backlog of 1,000 tasks with one of 100 before it and one after.
func BenchmarkBacklog(b *testing.B) {
	work := func(tasks int) (seconds, cpuSeconds, peak float64) {
		w := newWorld(b).onSQLite()
		w.auto(noWindows)
		daemon := w.start()
		took := w.drain(w.site(), tasks)
		peak = daemon.mebibytes("VmHWM")
		daemon.signal(syscall.SIGTERM)
		cpu := daemon.cmd.ProcessState.UserTime() + daemon.cmd.ProcessState.SystemTime()
		b.Logf("%d tasks: %.1f s, %.1f s of CPU, %.1f MiB", tasks, took.Seconds(), cpu.Seconds(), peak)
		return took.Seconds(), cpu.Seconds(), peak
	}
	for b.Loop() {
		firstTime, firstCPU, firstPeak := work(100)
		longTime, longCPU, longPeak := work(1000)
		lastTime, lastCPU, lastPeak := work(100)
		b.ReportMetric(2*longTime/(firstTime+lastTime), "time-ratio")
		b.ReportMetric(2*longCPU/(firstCPU+lastCPU), "cpu-ratio")
		b.ReportMetric(2*longPeak/(firstPeak+lastPeak), "memory-ratio")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkHeartbeat has a daemon go through heartbeats over 5,000 unchanged issues, each of whose tasks awaits approval.
// It then watches what the daemon asks of Linear, as an app with sessions, while twenty tasks wait for an answer.
func BenchmarkHeartbeat(b *testing.B) {
	const issues, asking, beats, ticksPerSecond, watched = 5000, 20, 10, 100, time.Minute
	w := newWorld(b).withLinear()
	w.linear.EnableApp(true)
	w.set("linear", fmt.Sprintf(`{app: {clientId: %s, clientSecret: %s}, teamId: ENG, apiUrl: %q}`, w.linear.ClientID, w.linear.ClientSecret, w.linear.URL))
	w.auto("rateLimit: {maxTasks: 99, maxTasksPerProject: 99}")
	w.script(script{worker: "echo 'QUESTION: Which?'"})
	for range issues {
		w.addIssue()
	}
	w.linear.Backdate(time.Hour)
	daemon := w.start()
	daemon.beat(1)
	fullPoints, fullRequests := w.linear.Points(), w.linear.Requests()
	ticks := func() float64 {
		stat := strings.Fields(daemon.procFile("stat"))
		return w.number(stat[13]) + w.number(stat[14])
	}
	for b.Loop() {
		requests, before := w.linear.Requests(), ticks()
		daemon.beat(beats)
		b.ReportMetric(float64(w.linear.Requests()-requests)/beats, "requests/beat")
		b.ReportMetric((ticks()-before)/ticksPerSecond/beats, "cpu-s/beat")
	}
	for i := range asking {
		w.cli("approve", fmt.Sprint("ENG-", i+1))
	}
	w.await(fmt.Sprint("ENG-", asking), task.NeedsInput, task.ReasonQuestion)
	w.settle()
	w.linear.Backdate(time.Hour)
	daemon.beat(1)
	requests, points := w.linear.Requests(), w.linear.Points()
	time.Sleep(watched)
	b.ReportMetric(float64(w.linear.Requests()-requests)*float64(time.Hour/watched), "requests/hour")
	b.ReportMetric((w.linear.Points()-points)*float64(time.Hour/watched), "points/hour")
	b.ReportMetric(fullPoints, "full-read-points")
	b.ReportMetric(float64(fullRequests), "full-read-requests")
	b.ReportMetric(daemon.mebibytes("VmRSS"), "resident-MiB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkNodes compares three nodes with one. Each has two slots and eight tasks, whose Worker sleeps for ten seconds.
func BenchmarkNodes(b *testing.B) {
	perMinute := func(machines ...string) float64 {
		w := newWorld(b).asCluster("test: ~/test.sh")
		w.auto(noWindows + ", maxConcurrentTasks: 99")
		w.script(script{worker: "sleep 10; " + fixes})
		for _, machine := range machines {
			defer w.startOn(machine, "SLOTS=2").signal(syscall.SIGTERM)
		}
		tasks := 8 * len(machines)
		return float64(tasks) / w.drain(w.siteOf("machines/a"), tasks).Minutes()
	}
	for b.Loop() {
		one, three := perMinute("a"), perMinute("a", "b", "c")
		b.ReportMetric(one, "one-node-tasks/min")
		b.ReportMetric(three, "three-nodes-tasks/min")
		b.ReportMetric(three/one, "ratio")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkTakeover measures from a node's death until its Reviewer runs on another machine.
func BenchmarkTakeover(b *testing.B) {
	w := newWorld(b).asCluster("test: ~/test.sh")
	w.auto(noWindows)
	w.script(script{reviewer: "hold review; " + approves})
	var times []time.Duration
	for daemon := w.startOn("first"); b.Loop(); {
		id := w.addTo("app", "Fix the answer")
		w.held("review")
		heir := w.startOn("after-" + id)
		times = append(times, timed(func() {
			daemon.signal(syscall.SIGKILL)
			w.held("review").release()
		}))
		w.await(id, task.Succeeded, "")
		daemon = heir
	}
	report(b, "takeover", times)
}
