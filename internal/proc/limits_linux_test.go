package proc_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/redact"
)

// Every runaway here is small, and ends by itself if nothing stops it.

const (
	// hogFlag makes the test binary take resources, as `$HOG KIND AMOUNT SECONDS`.
	hogFlag = "--hog"
	mb      = 1 << 20
)

func hog(kind string, amount int, stay time.Duration) {
	touch := func(fd, flags int) {
		pages, err := unix.Mmap(fd, 0, amount*mb, unix.PROT_READ|unix.PROT_WRITE, flags)
		if err != nil {
			panic(err)
		}
		for i := 0; i < len(pages); i += os.Getpagesize() {
			pages[i] = 1
		}
	}
	switch kind {
	case "heap":
		touch(-1, unix.MAP_PRIVATE|unix.MAP_ANON)
	case "shared":
		touch(-1, unix.MAP_SHARED|unix.MAP_ANON)
	case "memfd":
		fd, _ := unix.MemfdCreate("hog", 0)
		_ = unix.Fallocate(fd, 0, 0, int64(amount*mb))
	case "stdin": // maps a file that other hogs map too
		_ = unix.Ftruncate(0, int64(amount*mb))
		touch(0, unix.MAP_SHARED)
	case "threads":
		for range amount {
			go func() { runtime.LockOSThread(); time.Sleep(stay) }()
		}
	}
	time.Sleep(stay)
}

func init() { //nolint:gochecknoinits // TestMain is shared with systems that have no limits.
	if len(os.Args) == 5 && os.Args[1] == hogFlag {
		amount, _ := strconv.Atoi(os.Args[3])
		seconds, _ := strconv.Atoi(os.Args[4])
		hog(os.Args[2], amount, time.Duration(seconds)*time.Second)
		syscall.Exit(0)
	}
}

func limited(t *testing.T, limits limit.Limits, script string) proc.Spec {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	spec := shell(script)
	spec.Dir, spec.Limits = t.TempDir(), limits
	spec.Env = append(spec.Env, "HOG="+self+" "+hogFlag)
	return spec
}

func expectBreach(t *testing.T, spec proc.Spec, want limit.Breach) {
	t.Helper()
	output, err := run(t.Context(), spec)
	exceeded, _ := errors.AsType[*limit.ExceededError](err)
	switch {
	case want == limit.None && err != nil:
		t.Errorf("got %v, want success\n%s", err, output)
	case want != limit.None && (exceeded == nil || exceeded.Breach != want):
		t.Errorf("got %v, want it %v\n%s", err, &limit.ExceededError{Breach: want, Limits: spec.Limits}, output)
	case want != limit.None && strings.Contains(output, "survived"):
		t.Errorf("it was not stopped:\n%s", output)
	}
}

func TestMemoryAndProcessesAreBounded(t *testing.T) {
	t.Parallel()
	// A shell's variable is memory that its subshells share until they write to it.
	const forks = `big=$(head -c 16000000 /dev/zero | tr '\0' x); for i in $(seq 12); do (sleep 1; :) & done; wait`
	for name, test := range map[string]struct {
		script string
		want   limit.Breach
	}{
		"within both":            {"$HOG heap 40 1", limit.None},
		"one process":            {"$HOG heap 160 20; echo survived", limit.Memory},
		"several together":       {"for i in 1 2 3 4; do $HOG heap 40 20 & done; wait; echo survived", limit.Memory},
		"one that has left":      {"(setsid $HOG heap 160 20 &); sleep 20; echo survived", limit.Memory},
		"a shared mapping":       {"$HOG shared 160 20; echo survived", limit.Memory},
		"an unmapped memfd":      {"$HOG memfd 160 20; echo survived", limit.Memory},
		"pages that forks share": {forks, limit.None},
		"a fork loop":            {"for i in $(seq 200); do sleep 20 & done; wait; echo survived", limit.Processes},
		"orphans": {
			"for i in $(seq 200); do (setsid sleep 120 &); done; sleep 20; echo survived", limit.Processes,
		},
		"threads":             {"$HOG threads 150 20; echo survived", limit.Processes},
		"many, one at a time": {"for i in $(seq 300); do /bin/true; done", limit.None},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limits := limit.Limits{MemoryMB: 128, Processes: 100}
			if test.want == limit.Processes {
				limits.MemoryMB = 0
			}
			expectBreach(t, limited(t, limits, test.script), test.want)
		})
	}
}

func TestATaskYieldsToItsSupervisorAndDiesBeforeTheDaemon(t *testing.T) {
	t.Parallel()
	const script = `until [ "$(nice)" -ge 10 ]; do sleep 0.01; done; cat /proc/self/oom_score_adj`
	spec := limited(t, limit.Limits{MemoryMB: 128, Processes: 100}, script)
	spec.Timeout = 20 * time.Second
	output, err := run(t.Context(), spec)
	if err != nil || output != "500\n" {
		t.Errorf("got %q and %v, want nice 10 and a score of 500", output, err)
	}
}

func TestASandboxsOwnTmpfsIsMemoryAndCountsOnce(t *testing.T) {
	t.Parallel()
	const sandbox = "bwrap --unshare-all --die-with-parent --ro-bind / / --proc /proc --dev /dev sh -c "
	err := exec.CommandContext(t.Context(), "sh", "-c", sandbox+":").Run()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("bubblewrap does not work here")
	}
	limits := limit.Limits{MemoryMB: 128}
	const closedFiles = `'for i in $(seq 16); do head -c 10M /dev/zero >/dev/shm/$i; done; sleep 20; echo survived'`
	expectBreach(t, limited(t, limits, sandbox+closedFiles), limit.Memory)
	const mappedTwice = `'$HOG stdin 64 1 0<>/dev/shm/file & $HOG stdin 64 1 0<>/dev/shm/file; wait'`
	expectBreach(t, limited(t, limits, sandbox+mappedTwice), limit.None)
}

func TestDiskIsBounded(t *testing.T) {
	t.Parallel()
	const (
		write = "head -c 12M /dev/urandom"
		stay  = "; sleep 20; echo survived"
	)
	for name, test := range map[string]struct {
		before, script string
		want           limit.Breach
	}{
		"within it":                 {"", "head -c 4M /dev/urandom >own/a; sleep 0.5", limit.None},
		"one file":                  {"", write + " >own/a" + stay, limit.Disk},
		"by a command that is done": {"", write + " >own/a", limit.Disk},
		"many files":                {"", "for i in $(seq 3000); do echo $i >own/$i; done" + stay, limit.Disk},
		"with what was there": {
			"head -c 6M /dev/urandom >own/a", "head -c 4M /dev/urandom >own/b" + stay, limit.Disk,
		},
		"a deleted file":         {"", "exec 3>own/a; rm own/a; " + write + " >&3" + stay, limit.Disk},
		"an open file elsewhere": {"", "exec 3>other; " + write + " >&3" + stay, limit.Disk},
		"added to a cache":       {"", write + " >cache/a" + stay, limit.Disk},
		"a cache that was large": {
			write + " >cache/a", "cat cache/a >/dev/null; head -c 1M cache/a >cache/b", limit.None,
		},
		"a file with many names": {
			"", "head -c 4M /dev/urandom >own/a; ln own/a own/b; ln own/a own/c", limit.None,
		},
		"added to an old file": {"echo >cache/a", write + " >>cache/a" + stay, limit.Disk},
		"reserved in a cache": {
			"", "for i in $(seq 20); do fallocate -l 9M cache/$i; sleep 0.2; done", limit.Disk,
		},
		"a cache that is only used":   {write + " >cache/a", "touch cache/a; cat cache/a | cksum", limit.None},
		"files that are only touched": {write + " >own/a", "touch own/a; cat own/a | cksum", limit.None},
		"a sparse file":               {"", "truncate -s 1G own/a; head -c 1M /dev/urandom >own/b", limit.None},
		"cleaning up": {
			write + " >own/a", write + " >/dev/null; echo log >own/b; sleep 0.5; rm own/a", limit.None,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := limitedDisk(t, test.script)
			before := shell(test.before)
			before.Dir = spec.Dir
			expectBreach(t, before, limit.None)
			expectBreach(t, spec, test.want)
		})
	}
}

func limitedDisk(t *testing.T, script string) proc.Spec {
	t.Helper()
	spec := limited(t, limit.Limits{DiskMB: 8}, script)
	var fileSystem syscall.Statfs_t
	if syscall.Statfs(spec.Dir, &fileSystem) == nil && fileSystem.Type == unix.TMPFS_MAGIC {
		t.Skip("files in the temporary folder are memory here; set TMPDIR to a folder on a disk")
	}
	own, cache := filepath.Join(spec.Dir, "own"), filepath.Join(spec.Dir, "cache")
	scratch := filepath.Join(own, "tmp")
	for _, dir := range []string{own, scratch, cache} {
		err := os.Mkdir(dir, 0o700)
		if err != nil {
			t.Fatal(err)
		}
	}
	spec.Limits.OwnDirs, spec.Limits.SharedDirs = []string{own}, []string{cache}
	spec.Limits.ScratchDirs = []string{scratch}
	return spec
}

func TestOnlyTheRunawayIsEndedAndItsServicesCount(t *testing.T) {
	t.Parallel()
	limits := limit.Limits{MemoryMB: 128}
	neighbour := limited(t, limits, "until [ -e done ]; do sleep 0.05; done")
	ended := make(chan error)
	go func() {
		_, err := run(context.Background(), neighbour)
		ended <- err
	}()

	spec := limited(t, limits, "sleep 20")
	services := proc.Services{Dir: spec.Dir, All: []proc.Service{{Name: "db", Run: "$HOG heap 160 20"}}}
	err := services.Run(t.Context(), proc.NewRunner("test", redact.New()).Run, spec)
	if !strings.Contains(fmt.Sprint(err), "more than 128 MB of memory, the limit in sandbox.limits.memoryMb") {
		t.Errorf("got %v, want the limit named", err)
	}
	_ = os.WriteFile(filepath.Join(neighbour.Dir, "done"), nil, 0o600)
	err = <-ended
	if err != nil {
		t.Errorf("the neighbour got %v", err)
	}
}
