// Package proc is the only place that starts a process. Each one gets its own
// group, an explicit environment, timeouts and redacted output, and nothing that
// it starts outlives the call, even if OpenSwarm is killed.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/redact"
)

const (
	// stopGrace is the time between SIGTERM and SIGKILL.
	stopGrace = 3 * time.Second
	// finishGrace is how long a process may stay after Spec.Finished.
	finishGrace = 2 * time.Second
	// pipeGrace bounds the wait for pipes that a process out of our reach holds open.
	pipeGrace = 2 * time.Second
)

// Runner starts the processes of one node.
type Runner struct {
	owner   string
	secrets *redact.Secrets
	started atomic.Int64
	lease   lease
}

// NewRunner returns a runner whose processes [Sweep] can find by owner.
func NewRunner(owner string, secrets *redact.Secrets) *Runner {
	return &Runner{owner: owner, secrets: secrets}
}

// Spec describes a process.
type Spec struct {
	// Argv[0] is looked up on this process's PATH or, if it has a slash, in Dir.
	Argv []string
	Dir  string
	// Env is the whole environment: nothing is inherited.
	Env   []string
	Stdin io.Reader
	// Stdout and Stderr receive the redacted output; nil discards it. Give both
	// the same writer to keep the order of the two streams.
	Stdout, Stderr io.Writer

	// Timeout bounds the process's life, and Silence the time without output.
	// Zero is no bound.
	Timeout, Silence time.Duration
	// Limits bound the process together with all that it starts. They need the supervisor.
	Limits limit.Limits
	// Finished is closed by the caller once it has all that it needs. A process
	// that does not then exit soon is stopped, which is no error.
	Finished <-chan struct{}

	// Trusted skips the supervisor, which costs milliseconds. It is for short
	// commands of our own that run no code of the project or an agent.
	Trusted bool
	// Wrapped says that the program is a wrapper, which would take its child down at
	// once on SIGTERM. A graceful stop then signals only the rest of its group.
	Wrapped bool
	// Launches, if set, is the path of a program that this one starts, which a sandbox must open too.
	Launches string
	// Hosts are the servers that the program must reach, each a URL or host[:port]. A sandbox opens them to it.
	Hosts []string
	// Namespaces starts a sandbox's launcher in new user, mount, network and IPC namespaces, with the
	// capabilities to set them up. It needs Linux and the supervisor.
	Namespaces bool
	// Files become the program's descriptors from 3 on. They need the supervisor.
	Files []*os.File
	// RawStdout leaves Stdout unredacted, for output that is parsed and never shown.
	RawStdout bool
}

// StartError means that the program could not be started.
type StartError struct {
	Program string
	Cause   error
}

func (e *StartError) Error() string { return fmt.Sprintf("cannot start %s: %v", e.Program, e.Cause) }
func (e *StartError) Unwrap() error { return e.Cause }

// ExitError means that the process ended with a status other than 0. A process
// that a signal ended has 128 plus the signal's number, as in a shell.
type ExitError struct {
	Code int
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// TimeoutError means that the process was stopped by one of its timeouts.
type TimeoutError struct {
	After  time.Duration
	Silent bool
}

func (e *TimeoutError) Error() string {
	if e.Silent {
		return fmt.Sprintf("timed out after %s without output", e.After)
	}
	return fmt.Sprintf("timed out after %s", e.After)
}

var errLingered = errors.New("the process stayed after it had finished")

// Run runs a process and returns once it and all that it started are gone. The
// error is a [*StartError], [*ExitError], [*TimeoutError] or [*limit.ExceededError],
// [ErrLapsed] or the cause of ctx.
func (r *Runner) Run(ctx context.Context, spec Spec) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !r.lease.holds() {
		return cmp.Or(context.Cause(ctx), ErrLapsed)
	}
	program, err := Find(spec)
	if err != nil {
		return err
	}

	// The parent-death signal fires when the starting thread ends, so keep it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	launch := r.launchSupervised
	if spec.Trusted {
		launch = launchDirectly
	}
	output := newOutput(spec, r.secrets)
	process, err := launch(program, spec, output, fmt.Sprintf("%s/%d/", r.owner, r.started.Add(1)))
	if err != nil {
		return &StartError{Program: spec.Argv[0], Cause: err}
	}

	exited := make(chan struct{})
	stopped := make(chan error, 1)
	go func() {
		cause := watch(ctx, spec, output.activity, exited)
		if cause != nil {
			process.stop()
		}
		stopped <- cause
	}()
	err = process.wait()
	close(exited)
	cause := <-stopped
	flushErr := output.flush()

	switch {
	case errors.Is(cause, errLingered):
		return flushErr
	case cause != nil:
		return cause
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx) // a service manager signalled it along with us
	case err != nil:
		return err
	}
	return flushErr
}

// process is a started program.
type process struct {
	stop func()
	wait func() error
}

// Find returns the path of the program that spec names, or a [*StartError].
func Find(spec Spec) (string, error) {
	name := spec.Argv[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(spec.Dir, name)
	}
	path, err := exec.LookPath(name)
	if lookup, ok := errors.AsType[*exec.Error](err); ok {
		return "", &StartError{Program: spec.Argv[0], Cause: lookup.Err}
	}
	return path, err
}

// watch returns why the process must be stopped, or nil once it has exited.
func watch(ctx context.Context, spec Spec, activity, exited <-chan struct{}) error {
	total, silence, finished := after(spec.Timeout), after(spec.Silence), spec.Finished
	var lingered <-chan time.Time
	for {
		select {
		case <-exited:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-total:
			return &TimeoutError{After: spec.Timeout}
		case <-silence:
			return &TimeoutError{After: spec.Silence, Silent: true}
		case <-activity:
			if lingered == nil {
				silence = after(spec.Silence)
			}
		case <-finished:
			total, silence, finished, lingered = nil, nil, nil, after(finishGrace)
		case <-lingered:
			return errLingered
		}
	}
}

func after(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return time.After(d)
}

func command(path string, args []string, spec Spec, output *output) *exec.Cmd {
	return &exec.Cmd{
		Path: path, Args: args, Dir: spec.Dir,
		Env:   append([]string{}, spec.Env...), // nil would inherit ours
		Stdin: spec.Stdin, Stdout: output.stdout, Stderr: output.stderr,
		WaitDelay: pipeGrace,
	}
}

func launchDirectly(program string, spec Spec, output *output, tag string) (process, error) {
	cmd := command(program, spec.Argv, spec, output)
	cmd.Env = append(cmd.Env, tagVariable+"="+tag)
	cmd.SysProcAttr = dieWithParent(&syscall.SysProcAttr{Setsid: true})
	if err := cmd.Start(); err != nil {
		return process{}, err
	}
	kill := func() { signalGroup(cmd.Process.Pid, syscall.SIGKILL) }
	return process{stop: kill, wait: func() error {
		err := cmd.Wait()
		kill()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			status, _ := exit.Sys().(syscall.WaitStatus)
			return &ExitError{Code: exitCode(status)}
		}
		return err
	}}, nil
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func signalGroup(leader int, signal syscall.Signal) {
	_ = syscall.Kill(-leader, signal) // fails only if the group is already gone
}
