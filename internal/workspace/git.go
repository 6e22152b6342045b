// Package workspace does all of OpenSwarm's git work: mirrors, worktrees,
// snapshots and pushes.
//
// An agent can write anything in its worktree, the .git there included. So git
// only ever runs with a directory and an index of our own, kept beside it.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/proc"
)

const (
	gitTimeout = 30 * time.Minute
	// remoteSilence ends a transfer that has stalled; a live one reports progress.
	remoteSilence = 3 * time.Minute
	maxGitOutput  = 256 << 20
)

// alwaysSet keeps git from running hooks, or from pruning objects that
// snapshots and worktrees borrow.
var alwaysSet = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
	"-c", "gc.auto=0", "-c", "maintenance.auto=false",
}

// Manager keeps the mirrors and worktrees of one data directory.
type Manager struct {
	home   string
	runner *proc.Runner
	env    []string
}

// NewManager returns a manager whose git commands get the environment env.
func NewManager(home string, runner *proc.Runner, env []string) *Manager {
	return &Manager{home: home, runner: runner, env: append(slices.Clone(env), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")}
}

// gitError is a git command that ran and failed.
type gitError struct {
	command string
	stderr  string
	cause   error
}

func (e *gitError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", e.command, e.cause)
	}
	return fmt.Sprintf("git %s: %s", e.command, e.stderr)
}

func (e *gitError) Unwrap() error { return e.cause }

// exitedWith reports whether err is a git command's exit with code.
func exitedWith(err error, code int) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && exit.Code == code
}

// invocation is one git command.
type invocation struct {
	dir string
	// options go before the command's name, which is args[0].
	options, args []string
	env           []string
	stdin         string
	// userConfig applies the user's own git config. Without it, no filter, diff
	// driver or template of theirs can be set off by a file in the worktree.
	userConfig bool
	// remote marks a command that may start ssh or a credential helper.
	remote bool
	// stdout, if set, takes the output instead of the returned string.
	stdout io.Writer
}

// git returns the command's output without its last line break, also if it fails.
func (m *Manager) git(ctx context.Context, in invocation) (string, error) {
	stdout, stderr := proc.NewCapture(maxGitOutput), proc.NewCapture(4<<10)
	spec := proc.Spec{
		Argv: slices.Concat([]string{"git"}, alwaysSet, in.options, in.args),
		Dir:  in.dir, Env: slices.Concat(m.env, in.env),
		Stdout: stdout, Stderr: stderr, RawStdout: true,
		Timeout: gitTimeout, Trusted: !in.remote,
	}
	if in.stdout != nil {
		spec.Stdout = in.stdout
	}
	if in.stdin != "" {
		spec.Stdin = strings.NewReader(in.stdin)
	}
	if in.remote {
		spec.Silence = remoteSilence
	}
	if !in.userConfig {
		spec.Env = append(spec.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	}

	err := m.runner.Run(ctx, spec)
	switch {
	case err != nil && ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		err = &gitError{command: in.args[0], stderr: withoutProgress(stderr.String()), cause: err}
	case stdout.Truncated():
		return "", fmt.Errorf("git %s printed more than %d MiB", in.args[0], maxGitOutput>>20)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// withoutProgress joins git's messages into one line, without progress meters.
func withoutProgress(stderr string) string {
	var messages []string
	for line := range strings.Lines(stderr) {
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, "\r") && !strings.HasSuffix(line, ", done.") {
			messages = append(messages, line)
		}
	}
	return strings.Join(messages, " ")
}

// splitNUL splits the output of a command that was given -z.
func splitNUL(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
