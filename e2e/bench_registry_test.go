package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

const goTask = "http.Transport leaks idle connections after a cancelled request"

// newGoWorld has a repository of Go's own source tree, in one pack, as in a clone.
func newGoWorld(b *testing.B) *world {
	b.Helper()
	w := newWorld(b)
	root, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	w.check(err)
	w.check(os.CopyFS(filepath.Join(w.repo.Dir, "src"), os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))))
	w.repo.Git("-c", "core.bigFileThreshold=1", "add", "--force", "--all")
	w.repo.Git("commit", "--quiet", "--message=Add Go")
	syscall.Sync()
	return w
}

// BenchmarkRegistry times `openswarm impact` from start to exit: with no index, after a
// commit that changes one file, and with nothing changed.
func BenchmarkRegistry(b *testing.B) {
	w := newGoWorld(b)
	var indexer *process
	peaks := map[string]float64{}
	first := timed(func() {
		for indexer = w.spawn("openswarm", "impact", goTask); !indexer.hasExited(); time.Sleep(50 * time.Millisecond) {
			indexer.notePeaks(peaks)
		}
	})
	w.contains(indexer.output.String(), "src/net/http/transport.go")

	const changed = "src/net/http/client.go"
	var updates, queries []time.Duration
	for b.Loop() {
		w.repo.Commit(files{changed: w.repo.Read(changed) + fmt.Sprintf("func added%d() {}\n", len(updates))})
		updates = append(updates, timed(func() { w.cli("impact", goTask) }))
		queries = append(queries, timed(func() { w.cli("impact", goTask) }))
	}
	var memory float64
	for _, peak := range peaks {
		memory += peak
	}
	b.ReportMetric(first.Seconds(), "first-s")
	b.ReportMetric(memory, "first-MiB")
	report(b, "update", updates)
	report(b, "query", queries)
}

// notePeaks records the peak memory so far of a process and of each of its children.
func (p *process) notePeaks(mebibytes map[string]float64) {
	for _, pid := range append(p.children(), fmt.Sprint(p.cmd.Process.Pid)) {
		if _, peak, ok := strings.Cut(procText(pid, "status"), "VmHWM:"); ok {
			mebibytes[pid] = p.world.number(strings.Fields(peak)[0]) / 1024
		}
	}
}

// BenchmarkIdleAfterIndexing reports what a daemon holds after a task for which it indexed Go's source tree.
func BenchmarkIdleAfterIndexing(b *testing.B) {
	w := newGoWorld(b)
	w.auto("autoApprove: true")
	daemon := w.start()
	for b.Loop() {
		w.await(w.cli("task", "add", goTask), task.Succeeded, "")
	}
	if snapshots, _ := filepath.Glob(filepath.Join(w.dir.Dir, ".openswarm/registry/*/*")); len(snapshots) == 0 {
		b.Fatal("the daemon has indexed nothing")
	}
	b.ReportMetric(daemon.mebibytes("VmRSS"), "resident-MiB")
	b.ReportMetric(daemon.mebibytes("RssAnon"), "of-it-private-MiB")
	b.ReportMetric(daemon.mebibytes("VmHWM"), "peak-MiB")
	b.ReportMetric(0, "ns/op")
}
