package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/proc/limit"
)

// A program and its services are started by one launcher, which is this same binary. So in a
// sandbox they share its network, its /tmp and its end.

const (
	servicesFlag = "--openswarm-services"
	// notReadyMark begins what the launcher prints if it never starts the program.
	notReadyMark = "openswarm: the service "

	readyTimeout       = time.Minute
	readyInterval      = 50 * time.Millisecond
	earlyAnswerTimeout = 3 * time.Second
	// serviceGrace is the time for a service to shut down. A database that is killed may not start again.
	serviceGrace     = 2 * time.Second
	maxServiceOutput = 8 << 10
)

// Service is a server that runs beside a program. Run and Ready are shell commands.
type Service struct {
	Name, Run string
	// Ready, if set, passes once the server can be used.
	Ready string
}

// Services are the background services of one program.
type Services struct {
	All []Service
	// Dir is where they run. Withheld names the program's variables that they do not get.
	Dir      string
	Withheld []string
	// Forwarded lists the servers outside that listen on the services' loopback. If there are any, no Ready command may
	// pass before its service has started, or the program would take such a server for its own.
	Forwarded []string
}

// NotReadyError means that a service ended or did not get ready, so that the program never started.
type NotReadyError struct {
	// Summary names the service, and Output is what it and its Ready command printed.
	Summary, Output string
}

func (e *NotReadyError) Error() string { return e.Summary }

// Run starts the services and then the program of spec, by way of run, and ends them when that exits.
// The error may be a [*NotReadyError].
func (s Services) Run(ctx context.Context, run func(context.Context, Spec) error, spec Spec) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := Find(spec)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	complaint := NewCapture(4 * maxServiceOutput)
	stderr := io.Writer(complaint)
	if spec.Stderr != nil {
		stderr = io.MultiWriter(complaint, spec.Stderr)
	}
	if spec.Stdout == spec.Stderr {
		spec.Stdout = stderr
	}
	spec.Stderr = stderr
	spec.Argv = slices.Concat([]string{self, servicesFlag, string(encoded), program}, spec.Argv[1:])
	spec.Launches = program

	err = run(ctx, spec)
	_, overLimit := errors.AsType[*limit.ExceededError](err)
	if err == nil || overLimit || ctx.Err() != nil || !strings.HasPrefix(complaint.String(), notReadyMark) {
		return err
	}
	summary, output, _ := strings.Cut(strings.TrimPrefix(complaint.String(), "openswarm: "), "\n")
	return &NotReadyError{Summary: summary, Output: output}
}

func init() { //nolint:gochecknoinits // As for the supervisor, any binary can then be its own launcher.
	if len(os.Args) > 3 && os.Args[1] == servicesFlag {
		syscall.Exit(launchWithServices(os.Args[2], os.Args[3:]))
	}
}

// launchWithServices returns the exit status for the launcher.
func launchWithServices(encoded string, argv []string) int {
	var services Services
	if err := json.Unmarshal([]byte(encoded), &services); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	// The program is in our process group and gets a request to stop too. We outlive it, to stop the services.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	if taken := services.readyBeforeStart(ctx); taken != "" {
		fmt.Fprintf(os.Stderr,
			"%s%s is ready before it has started, so its port may be that of %s, which sandbox.allow opens; "+
				"give it another port, move that entry to the projects that need it, or have `ready` ask the service\n",
			notReadyMark, taken, strings.Join(services.Forwarded, " or "))
		return 1
	}
	for _, service := range services.All {
		output, failed := NewCapture(maxServiceOutput), make(chan *os.ProcessState, 1)
		group, err := services.start(ctx, service, output, failed)
		defer stopGroupGently(group)
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s%s %v\n%s\n", notReadyMark, service.Name, err, output)
			return 1
		}
		defer reportEarlyEnd(service, output, failed)
	}
	program := &exec.Cmd{Path: argv[0], Args: argv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	err := program.Run()
	if program.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	status, _ := program.ProcessState.Sys().(syscall.WaitStatus)
	return exitCode(status)
}

// readyBeforeStart returns the name of a service for which one of Forwarded may answer, or "".
func (s Services) readyBeforeStart(ctx context.Context) string {
	if len(s.Forwarded) == 0 {
		return ""
	}
	// A Ready command may itself wait for its server.
	ctx, cancel := context.WithTimeout(ctx, earlyAnswerTimeout)
	defer cancel()
	for _, service := range s.All {
		probe := s.shell(ctx, service.Ready, nil)
		probe.Cancel = func() error { return syscall.Kill(-probe.Process.Pid, syscall.SIGKILL) }
		if service.Ready != "" && probe.Run() == nil {
			return service.Name
		}
	}
	return ""
}

// reportEarlyEnd adds to the program's output if a service has failed beside it.
func reportEarlyEnd(service Service, output *Capture, failed <-chan *os.ProcessState) {
	select {
	case state := <-failed:
		fmt.Fprintf(os.Stderr, "%s%s ended early (%s)\n%s\n", notReadyMark, service.Name, state, output)
	default:
	}
}

// start starts a service and waits until it is ready. It returns its process group, or 0 if it has none.
// If the service ever exits with an error, failed gets its state.
func (s Services) start(
	ctx context.Context, service Service, output *Capture, failed chan<- *os.ProcessState,
) (group int, err error) {
	server := s.shell(context.WithoutCancel(ctx), service.Run, output)
	if err := server.Start(); err != nil {
		return 0, fmt.Errorf("cannot start: %w", err)
	}
	group = server.Process.Pid

	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		_ = server.Wait() // its status is in ProcessState
		// A command that exits with 0 may have left the server running in the background.
		if !server.ProcessState.Success() {
			failed <- server.ProcessState
			giveUp(fmt.Errorf("ended before it was ready (%s)", server.ProcessState))
		}
	}()
	if service.Ready == "" {
		return group, nil
	}
	defer time.AfterFunc(readyTimeout, func() { giveUp(errNotReady) }).Stop()

	var lastAnswer *Capture
	for ctx.Err() == nil {
		answer := NewCapture(maxServiceOutput)
		if s.shell(ctx, service.Ready, answer).Run() == nil {
			return group, nil
		}
		if ctx.Err() == nil {
			lastAnswer = answer
		}
		select {
		case <-ctx.Done():
		case <-time.After(readyInterval):
		}
	}
	if lastAnswer != nil {
		fmt.Fprintf(output, "$ %s\n%s", service.Ready, lastAnswer)
	}
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return group, cause
	}
	return group, errors.New("did not get ready before the time was up")
}

var errNotReady = errors.New("did not get ready within a minute")

func (s Services) shell(ctx context.Context, script string, output io.Writer) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script) //nolint:gosec // Running the project's command is the point.
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, output, output
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(s.Withheld, name)
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// stopGroupGently asks a process group to end, and waits a little. The supervisor kills what is left.
func stopGroupGently(group int) {
	if group == 0 {
		return
	}
	signalGroup(group, syscall.SIGTERM)
	for deadline := time.Now().Add(serviceGrace); syscall.Kill(-group, 0) == nil && time.Now().Before(deadline); {
		time.Sleep(readyInterval / 5)
	}
}
