package sandbox

import (
	"os"
	"testing"
)

// OldestLandlock names Landlock as the oldest kernel that is accepted has it.
const OldestLandlock = "landlock of Linux 6.2"

// Backend returns the sandbox with that name. If the machine lacks it, the test is skipped, or fails in CI.
func Backend(tb testing.TB, name string) Sandbox {
	tb.Helper()
	find := findLandlock
	if name == Bubblewrap {
		find = findBubblewrap
	}
	found, err := find()
	if err != nil && os.Getenv("CI") == "" {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
	if name == OldestLandlock {
		found = landlocker{abi: minimumABI}
	}
	return Sandbox{backend: found}
}
