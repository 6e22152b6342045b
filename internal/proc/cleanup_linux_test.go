package proc_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/proc/limit"
)

// expectDeleted runs spec, which must pass its limit on disk, and checks the files that the error names as deleted.
func expectDeleted(t *testing.T, spec proc.Spec, want ...string) {
	t.Helper()
	output, err := run(t.Context(), spec)
	exceeded, _ := errors.AsType[*limit.ExceededError](err)
	if exceeded == nil || !slices.Equal(exceeded.Deleted, want) {
		t.Fatalf("got %v, want a breach that deletes %q\n%s", err, want, output)
	}
	for _, name := range want {
		if !strings.Contains(err.Error(), name) {
			t.Errorf("%v does not name %s", err, name)
		}
	}
}

func expectFiles(t *testing.T, dir string, exist map[string]bool) {
	t.Helper()
	for name, want := range exist {
		_, err := os.Stat(filepath.Join(dir, name))
		if (err == nil) != want {
			t.Errorf("%s: got %v, want it to exist: %v", name, err, want)
		}
	}
}

func TestOnlyARunawaysOwnHugeFilesOutsideTheCheckoutAreDeleted(t *testing.T) {
	t.Parallel()
	// Only the last file passes the limit, so the script is not stopped before it.
	spec := limitedDisk(t, `chmod -R u+x own cache; mv own/moved own/renamed; mv own/parked own/tmp
		rm own/replaced; echo work >own/tmp/small; ln -s ../../own own/tmp/link; head -c 42M /dev/zero >own/tmp/huge
		head -c 41M /dev/zero >own/replaced`)
	spec.Limits.DiskMB = 160
	before := shell("for f in own/moved own/parked own/replaced cache/old; do fallocate -l 41M $f; done")
	before.Dir = spec.Dir
	expectBreach(t, before, limit.None)
	expectDeleted(t, spec, "tmp/huge")
	expectFiles(t, spec.Dir, map[string]bool{
		"own/tmp/huge": false, "own/renamed": true, "own/tmp/parked": true, "own/replaced": true,
		"own/tmp/small": true, "own/tmp/link": true, "cache/old": true,
	})
}

func TestARunawaysHugeFileInTheCacheIsDeleted(t *testing.T) {
	t.Parallel()
	spec := limitedDisk(t, "head -c 24M /dev/zero >cache/huge")
	spec.Limits.DiskMB = 20
	expectDeleted(t, spec, "cache/huge")
	expectFiles(t, spec.Dir, map[string]bool{"cache/huge": false})
}

// besideAnotherTask returns a command that runs script once another task has put 12 MB in their cache.
func besideAnotherTask(t *testing.T, script string) proc.Spec {
	t.Helper()
	spec := limitedDisk(t, "echo ready; until [ -e done ]; do sleep 0.05; done; "+script)
	other := shell("head -c 12M /dev/zero >cache/theirs; touch done")
	other.Dir, other.Limits = spec.Dir, limit.Limits{DiskMB: 100, SharedDirs: spec.Limits.SharedDirs}
	spec.Stdout = &onWrite{call: func() { expectBreach(t, other, limit.None) }}
	return spec
}

func TestWhatAnotherTaskAddsToACacheDoesNotCount(t *testing.T) {
	t.Parallel()
	spec := besideAnotherTask(t, "cat cache/theirs | cksum >own/sum; head -c 1M /dev/urandom >own/a")
	expectBreach(t, spec, limit.None)
}

func TestWhatAnotherTaskAddsToACacheIsNotDeleted(t *testing.T) {
	t.Parallel()
	spec := besideAnotherTask(t, "exec 3>cache/ours; head -c 24M /dev/zero >&3; sleep 20")
	spec.Limits.DiskMB = 20
	expectDeleted(t, spec, "cache/ours")
	expectFiles(t, spec.Dir, map[string]bool{"cache/ours": false, "cache/theirs": true})
}

func TestAHugeLimitStopsNothing(t *testing.T) {
	t.Parallel()
	for _, megabytes := range []int{99999999999999, 1 << 43, math.MaxInt} {
		spec := limitedDisk(t, "head -c 1M /dev/zero >own/a; sleep 0.1")
		spec.Limits.DiskMB, spec.Limits.MemoryMB = megabytes, megabytes
		expectBreach(t, spec, limit.None)
	}
}
