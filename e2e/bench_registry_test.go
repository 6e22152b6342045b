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

// newGoWorld has a repository of Go's own source tree, packed as in a clone, after as many commits as the registry reads.
func newGoWorld(b *testing.B) *world {
	b.Helper()
	w := newWorld(b)
	root, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	w.check(err)
	w.check(os.CopyFS(filepath.Join(w.repo.Dir, "src"), os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))))
	w.importHistory(b, 2000)
	w.repo.Git("-c", "core.bigFileThreshold=1", "add", "--force", "--all")
	w.repo.Git("commit", "--quiet", "--message=Add Go")
	syscall.Sync()
	return w
}

// importHistory adds commits that each write three of the checkout's Go files, and speak of them. It leaves the checkout alone.
func (w *world) importHistory(b *testing.B, commits int) {
	b.Helper()
	paths := strings.Fields(w.repo.Git("ls-files", "--others", "*.go"))
	var stream strings.Builder
	fmt.Fprintf(&stream, "reset refs/heads/main\nfrom %s\n", w.repo.Git("rev-parse", "HEAD"))
	for i := range commits {
		changed := paths[i*3%(len(paths)-3):][:3]
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Test <test@localhost> %d +0000\n"+
			"data <<END\nStop the leaks after a request\n\n%s\nEND\n", 1_700_000_000+i, strings.Join(changed, "\n"))
		for _, path := range changed {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata <<END\n// %d\nEND\n", path, i)
		}
	}
	importer := exec.CommandContext(b.Context(), "git", "fast-import", "--quiet")
	importer.Dir, importer.Stdin = w.repo.Dir, strings.NewReader(stream.String())
	importer.Env = []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	w.check(importer.Run())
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
