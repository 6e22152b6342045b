package proc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// The supervisor is this same binary, started under supervisorName between us
// and the program. It holds the read end of a pipe, the lifeline: a byte on it
// asks for a graceful stop, and its end means that we are dead. Either way, when
// our [lease] runs out and when the program exits by itself, the supervisor kills all that is left.
const (
	supervisorName = "openswarm-supervisor"
	lifelineFD     = 3
	reportFD       = 4

	// A request to stop is one of these bytes.
	stopGroup   = 'g'
	stopWrapped = 'w'
	// renewal is followed by the new end of the lease.
	renewal = 'r'

	// A report is one of these words and a number.
	reportExited      = "exited"
	reportCannotStart = "errno"
	reportLapsed      = "lapsed"
)

// Taking over in init lets every binary that links this package, tests
// included, be its own supervisor, and spares it most of the program's start-up.
func init() { //nolint:gochecknoinits // See above.
	if len(os.Args) > 3 && os.Args[0] == supervisorName {
		word, number := supervise(os.Args[1], os.Args[2], os.Args[3:])
		_, _ = fmt.Fprintln(os.NewFile(reportFD, "report"), word, number) // fails only if the reader is dead
		syscall.Exit(0)
	}
}

func (r *Runner) launchSupervised(program string, spec Spec, output *output, tag string) (process, error) {
	self, err := Self()
	if err != nil {
		return process{}, err
	}
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return process{}, err
	}
	defer theirLifeline.Close()
	report, theirReport, err := os.Pipe()
	if err != nil {
		return process{}, errors.Join(err, lifeline.Close())
	}
	defer theirReport.Close()

	cmd := command(self, append([]string{supervisorName, tag, program}, spec.Argv...), spec, output)
	cmd.ExtraFiles = []*os.File{theirLifeline, theirReport}
	// Without a controlling terminal, nothing below can prompt or catch a Ctrl+C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	release := r.lease.bind(lifeline)
	if err := cmd.Start(); err != nil {
		release()
		return process{}, errors.Join(err, lifeline.Close(), report.Close())
	}

	request := []byte{stopGroup}
	if spec.Wrapped {
		request[0] = stopWrapped
	}
	stop := func() { _, _ = lifeline.Write(request) } // fails only if the supervisor is gone
	wait := func() error {
		defer lifeline.Close()
		defer report.Close()
		defer release()
		var word string
		var number int
		if _, err := fmt.Fscan(report, &word, &number); err != nil {
			sweep(tag) // the supervisor itself was killed
			word, number = reportExited, 128+int(syscall.SIGKILL)
		}
		_ = cmd.Wait() // the report says more than the supervisor's own status
		switch {
		case word == reportCannotStart:
			return &StartError{Program: spec.Argv[0], Cause: syscall.Errno(number)}
		case word == reportLapsed:
			r.lease.lapsed()
			return ErrLapsed
		case number != 0:
			return &ExitError{Code: number}
		}
		return nil
	}
	return process{stop: stop, wait: wait}, nil
}

func supervise(tag, program string, argv []string) (word string, number int) {
	runtime.LockOSThread()
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	adoptOrphans()
	// A signal meant for every OpenSwarm process must not leave the program unwatched.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	child, err := syscall.ForkExec(program, argv, &syscall.ProcAttr{ //nolint:gosec // Starting it is the point.
		Env:   append(os.Environ(), tagVariable+"="+tag),
		Files: []uintptr{0, 1, 2},
		Sys:   dieWithParent(&syscall.SysProcAttr{Setpgid: true}),
	})
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return reportCannotStart, int(errno)
	}
	var lapsed atomic.Bool
	go obeyLifeline(child, &lapsed)

	var status syscall.WaitStatus
	for {
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == child || (err != nil && !errors.Is(err, syscall.EINTR)) {
			break
		}
	}
	signalGroup(child, syscall.SIGKILL)
	killOrphans()
	if lapsed.Load() {
		return reportLapsed, 0
	}
	return reportExited, exitCode(status)
}

func obeyLifeline(child int, lapsed *atomic.Bool) {
	lifeline := bufio.NewReader(os.NewFile(lifelineFD, "lifeline"))
	kill := func() {
		signalGroup(child, syscall.SIGKILL)
		_ = syscall.Kill(child, syscall.SIGKILL) // in case it has left its group
	}
	expiry := time.AfterFunc(math.MaxInt64, func() { lapsed.Store(true); kill() })
	request, err := lifeline.ReadByte()
	for ; err == nil && request == renewal; request, err = lifeline.ReadByte() {
		var until int64
		if binary.Read(lifeline, binary.BigEndian, &until) == nil {
			expiry.Reset(time.Until(time.UnixMilli(until)))
		}
	}
	if err == nil {
		if request != stopWrapped || !terminateFollowers(child) {
			signalGroup(child, syscall.SIGTERM)
		}
		time.AfterFunc(stopGrace, kill)
		_, _ = io.Copy(io.Discard, lifeline) // any end of it means the same
	}
	kill()
}
