package fakerepo

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of a program. Without it the test is skipped, or fails in CI.
func Need(tb testing.TB, program string) string {
	tb.Helper()
	path, err := exec.LookPath(program)
	switch {
	case err != nil && os.Getenv("CI") != "":
		tb.Fatalf("CI must install %s: %v", program, err)
	case err != nil:
		tb.Skip(program + " is not installed")
	}
	return path
}
