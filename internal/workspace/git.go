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
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/proc"
)

const (
	gitTimeout   = 30 * time.Minute
	maxGitOutput = 256 << 20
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
	return &Manager{home: home, runner: runner, env: append(slices.Clone(env), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_OPTIONAL_LOCKS=0")}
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

// noRoom matches how git tells of a full disk. Of a file, a ref or a config, it leaves the cause out.
var noRoom = regexp.MustCompile(`(unable to|couldn't|failed to) write|Out of diskspace|No space left on device`)

// Is has a write that failed here, and not at a remote, count as [syscall.ENOSPC].
func (e *gitError) Is(target error) bool {
	return target == syscall.ENOSPC && noRoom.MatchString(e.stderr) && !strings.Contains(e.stderr, "remote: ")
}

// answeredNo reports whether err is the exit with 1 by which git says that nothing matches or fits.
func answeredNo(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && exit.Code == 1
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
	// silence, if set, ends a command that says nothing for so long. It is for those that
	// may start a program of the user's, such as ssh, which may wait for a person.
	silence time.Duration
	// stdout, if set, takes the output instead of the returned string.
	stdout io.Writer
}

// on limits the command to paths, which stand for themselves.
func (in invocation) on(paths []string) invocation {
	in.options, in.args = append(slices.Clone(in.options), "--literal-pathspecs"), slices.Concat(in.args, []string{"--"}, paths)
	return in
}

// git returns the command's output without its last line break, also if it fails.
func (m *Manager) git(ctx context.Context, in invocation) (string, error) {
	stdout, stderr := proc.NewCapture(maxGitOutput), proc.NewCapture(4<<10)
	spec := proc.Spec{
		Argv: slices.Concat([]string{"git"}, alwaysSet, in.options, in.args),
		Dir:  in.dir, Env: slices.Concat(m.env, in.env),
		Stdout: stdout, Stderr: stderr, RawStdout: true,
		Timeout: gitTimeout, Silence: in.silence, Trusted: in.silence == 0,
	}
	if in.stdout != nil {
		spec.Stdout = in.stdout
	}
	if in.stdin != "" {
		spec.Stdin = strings.NewReader(in.stdin)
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

// settingsEnv passes settings through the environment, since they may hold
// credentials. Each is a name, a line break and a value, as `git config -z` prints it.
func settingsEnv(settings []string) []string {
	env := []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, setting := range settings {
		name, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return env
}

// lastValue returns the value that counts for name among settings, or "".
func lastValue(settings []string, name string) string {
	for _, setting := range slices.Backward(settings) {
		if value, ok := strings.CutPrefix(setting, name+"\n"); ok {
			return value
		}
	}
	return ""
}

// isOff reports whether git reads a value that is set as false.
func isOff(value string) bool {
	return slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
}
