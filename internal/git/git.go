// Package git runs the git program, and sorts its failures into kinds.
//
// No command runs a hook or asks a question. Unless a command asks for the user's own config, that does not apply
// either, so that no file in a repository can start a filter or a diff driver.
package git

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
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

// Runner runs git commands.
type Runner struct {
	processes *proc.Runner
	env       []string
}

// NewRunner returns a runner whose commands get the environment env.
func NewRunner(processes *proc.Runner, env []string) *Runner {
	unattended := []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_OPTIONAL_LOCKS=0"}
	return &Runner{processes: processes, env: slices.Concat(env, unattended)}
}

// Command is one git command.
type Command struct {
	Dir string
	// Options go before the command's name, which is Args[0].
	Options, Args []string
	Env           []string
	Stdin         string
	// UserConfig applies the user's own git config. Without it, no filter, diff
	// driver or template of theirs can be set off by a file in the worktree.
	UserConfig bool
	// Silence, if set, ends a command that says nothing for so long. It is for those that
	// may start a program of the user's, such as ssh, which may wait for a person.
	Silence time.Duration
	// Stdout, if set, takes the output instead of the returned string.
	Stdout io.Writer
}

// WithPaths limits the command to paths, which stand for themselves.
func (in Command) WithPaths(paths []string) Command {
	in.Options, in.Args = append(slices.Clone(in.Options), "--literal-pathspecs"), slices.Concat(in.Args,
		[]string{"--"}, paths)
	return in
}

// Run returns the command's output without its last line break, also if it fails.
func (r *Runner) Run(ctx context.Context, in Command) (string, error) {
	stdout, stderr := proc.NewCapture(maxGitOutput), proc.NewCapture(4<<10)
	spec := proc.Spec{
		Argv: slices.Concat([]string{"git"}, alwaysSet, in.Options, in.Args),
		Dir:  in.Dir, Env: slices.Concat(r.env, in.Env),
		Stdout: stdout, Stderr: stderr, RawStdout: true,
		Timeout: gitTimeout, Silence: in.Silence, Trusted: in.Silence == 0,
	}
	if in.Stdout != nil {
		spec.Stdout = in.Stdout
	}
	if in.Stdin != "" {
		spec.Stdin = strings.NewReader(in.Stdin)
	}
	if !in.UserConfig {
		spec.Env = append(spec.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	}

	err := r.processes.Run(ctx, spec)
	switch {
	case err != nil && ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		err = &Error{command: in.Args[0], stderr: withoutProgress(stderr.String()), cause: err}
	case stdout.Truncated():
		return "", fmt.Errorf("git %s printed more than %d MiB", in.Args[0], maxGitOutput>>20)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// withoutProgress joins git's messages into one line, without progress meters.
func withoutProgress(stderr string) string {
	var messages []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.Contains(line, "\r") && !strings.HasSuffix(line, ", done.") {
			messages = append(messages, line)
		}
	}
	return strings.Join(messages, " ")
}

// SplitNUL splits the output of a command that was given -z.
func SplitNUL(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
