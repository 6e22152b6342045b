package proc

import (
	"os"
	"syscall"
)

// Replace turns this process into a fresh start of program, with the same id, arguments, environment and output.
// It returns only if that fails.
func Replace(program string) error {
	return syscall.Exec(program, os.Args, os.Environ()) //nolint:gosec // It is the program that was started.
}
