package proc

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/proc/limit"
)

// The supervisor is this same binary, started under supervisorName between us
// and the program. It holds the read end of a pipe, the lifeline: a byte on it
// asks for a graceful stop, and its end means that we are dead. Either way, when
// our [lease] runs out and when the program exits by itself, the supervisor kills all that is left.
const (
	supervisorName = "openswarm-supervisor"
	lifelineFD     = 3
	reportFD       = 4
	// firstFileFD is where the supervisor gets [Spec.Files].
	firstFileFD = 5

	// A request to stop is one of these bytes.
	stopGroup   = 'g'
	stopWrapped = 'w'
	// renewal is followed by the new end of the lease.
	renewal = 'r'
)

// report is how the program has ended. The supervisor sends it in JSON as its last act.
type report struct {
	ExitCode int
	// StartErrno is set if the program could not be started.
	StartErrno *syscall.Errno
	// Lapsed says that our lease ran out.
	Lapsed bool
	// Breach and HugeFiles are as in [limit.ExceededError].
	Breach    limit.Breach
	HugeFiles limit.HugeFiles
}

// launchOptions tell the supervisor how to start the program. They are its first argument, in JSON.
type launchOptions struct {
	Tag        string
	Namespaces bool
	FileCount  int
	Limits     limit.Limits
	// CgroupParent is empty unless a cgroup is delegated to us.
	CgroupParent string
}

func launchOptionsFor(spec Spec, tag string) launchOptions {
	options := launchOptions{Tag: tag, Namespaces: spec.Namespaces, FileCount: len(spec.Files), Limits: spec.Limits}
	if spec.Limits.MemoryMB > 0 || spec.Limits.Processes > 0 {
		options.CgroupParent = limit.DelegatedCgroup()
	}
	return options
}

// Taking over in init lets every binary that links this package, tests
// included, be its own supervisor, and spares it most of the program's start-up.
func init() { //nolint:gochecknoinits // See above.
	if len(os.Args) > 3 && os.Args[0] == supervisorName {
		ending := supervise(os.Args[1], os.Args[2], os.Args[3:])
		//nolint:errchkjson // The reader may be dead.
		_ = json.NewEncoder(os.NewFile(reportFD, "report")).Encode(ending)
		syscall.Exit(0)
	}
}

func (r *Runner) launchSupervised(program string, spec Spec, output *output, tag string) (process, error) {
	self, err := Self()
	if err != nil {
		return process{}, err
	}
	options, err := json.Marshal(launchOptionsFor(spec, tag))
	if err != nil {
		return process{}, err
	}
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return process{}, err
	}
	defer theirLifeline.Close()
	reports, theirReport, err := os.Pipe()
	if err != nil {
		return process{}, errors.Join(err, lifeline.Close())
	}
	defer theirReport.Close()

	cmd := command(self, append([]string{supervisorName, string(options), program}, spec.Argv...), spec, output)
	cmd.ExtraFiles = append([]*os.File{theirLifeline, theirReport}, spec.Files...)
	// Without a controlling terminal, nothing below can prompt or catch a Ctrl+C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	release := r.lease.bind(lifeline)
	if err := cmd.Start(); err != nil {
		release()
		return process{}, errors.Join(err, lifeline.Close(), reports.Close())
	}

	request := []byte{stopGroup}
	if spec.Wrapped {
		request[0] = stopWrapped
	}
	stop := func() { _, _ = lifeline.Write(request) } // fails only if the supervisor is gone
	wait := func() error {
		defer lifeline.Close()
		defer reports.Close()
		defer release()
		var ending report
		err := json.NewDecoder(reports).Decode(&ending)
		if err != nil {
			sweep(tag) // the supervisor itself was killed
			ending = report{ExitCode: 128 + int(syscall.SIGKILL)}
		}
		_ = cmd.Wait() // the report says more than the supervisor's own status
		switch {
		case ending.StartErrno != nil:
			return &StartError{Program: spec.Argv[0], Cause: *ending.StartErrno}
		case ending.Lapsed:
			r.lease.lapsed()
			return ErrLapsed
		case ending.Breach != limit.None:
			return &limit.ExceededError{Breach: ending.Breach, Limits: spec.Limits, HugeFiles: ending.HugeFiles}
		case ending.ExitCode != 0:
			return &ExitError{Code: ending.ExitCode}
		}
		return nil
	}
	return process{stop: stop, wait: wait}, nil
}

func supervise(encodedOptions, program string, argv []string) report {
	var options launchOptions
	if json.Unmarshal([]byte(encodedOptions), &options) != nil {
		return report{StartErrno: new(syscall.EINVAL)}
	}
	runtime.LockOSThread()
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	closeOnExecFrom(firstFileFD) // whoever started OpenSwarm may have left it a file or a connection
	adoptOrphans()
	// A signal meant for every OpenSwarm process must not leave the program unwatched.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	enforcer := limit.NewEnforcer(options.Limits, options.CgroupParent)
	attr := programAttributes(options)
	child, err := enforcer.Start(attr.Sys, func() (int, error) {
		return syscall.ForkExec(program, argv, attr) //nolint:gosec // Starting it is the point.
	})
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return report{StartErrno: &errno}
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
	breach, huge := enforcer.Finish()
	return report{ExitCode: exitCode(status), Lapsed: lapsed.Load(), Breach: breach, HugeFiles: huge}
}

func programAttributes(options launchOptions) *syscall.ProcAttr {
	attr := &syscall.ProcAttr{
		Env:   append(os.Environ(), tagVariable+"="+options.Tag),
		Files: []uintptr{0, 1, 2},
		Sys:   dieWithParent(&syscall.SysProcAttr{Setpgid: true}),
	}
	for fd := firstFileFD; fd < firstFileFD+options.FileCount; fd++ {
		syscall.CloseOnExec(fd)
		attr.Files = append(attr.Files, uintptr(fd))
	}
	if options.Namespaces {
		inNewNamespaces(attr.Sys)
	}
	return attr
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
