package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
)

// Attend runs a system program as if the user had typed it: with our environment and terminal,
// so that it can ask for a password and gets Ctrl+C. It reports errors as [Runner.Run] does.
func Attend(ctx context.Context, stdout io.Writer, argv ...string) error {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // The caller names the program.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return &StartError{Program: argv[0], Cause: err}
	}
	err := cmd.Wait()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.Exited() {
		return &ExitError{Code: failed.ExitCode()}
	}
	return err
}
