package e2e_test

import (
	"os"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// failCall makes a system call fail for all that this test starts, if its first argument has any of flags or those are 0.
func (w *world) failCall(call, flags uint32, errno unix.Errno) {
	const offsetArgument = 16
	runtime.LockOSThread() // for good, so that the thread ends with the test
	hasFlags := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: flags, Jf: 1}
	if flags == 0 {
		hasFlags.Jf = 0
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offsetArgument},
		hasFlags,
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	w.check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
		w.t.Fatal(errno)
	}
}

// expectNoAgentStarts checks each command that would start one. Each must say all of want.
func (w *world) expectNoAgentStarts(want ...string) {
	w.t.Helper()
	w.fails(2, []string{"run", "Fix the answer"}, want...)
	w.fails(2, []string{"start"}, want...)
	w.fails(1, []string{"doctor"}, want...)
	w.fails(0, []string{"validate"}, want...)
	w.contains(w.cli("status"), want...)
	equal(w, "tasks", len(w.tasks()), 0)
	equal(w, "an agent was called", w.dir.Has("calls"), false)
}

// answerOffer runs a command at a terminal, and answers its offer to go on with less.
func (w *world) answerOffer(answer string, args ...string) *terminal {
	w.t.Helper()
	screen := w.inTerminal(300, 80, args...)
	screen.await("with that setting? [y/N]:")
	screen.enter(answer)
	return screen
}

func TestWithNoSandboxNoAgentStartsUntilTheUserAcceptsThat(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.confine(sandbox.Landlock, "write: ~/"+exchangeName)
	w.failCall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, unix.ENOSYS)
	w.dir.Remove("bin/bwrap")
	w.set("sandbox", "{network: open}")
	w.expectNoAgentStarts("there is no sandbox", "bubblewrap is not installed", "no Landlock", "sandbox: {mode: off}")
	w.cli("demo")

	equal(w, "the status after Enter", w.answerOffer("", "run", "Fix the answer").wait(), 2)
	equal(w, "the status after yes", w.answerOffer("y", "run", "Fix the answer").wait(), 0)
	w.set("sandbox", "{mode: off}")
	w.run(task.Succeeded, "")
}

func TestWhereTheNetworkCannotBeClosedNoAgentStartsUntilTheUserOpensIt(t *testing.T) {
	t.Parallel()
	const complaint = "bwrap: setting up uid map: Permission denied" // as on Ubuntu 24.04
	w := newWorld(t)
	w.confine(sandbox.Landlock, "write: ~/"+exchangeName)
	w.dir.Write(files{"bin/bwrap": "#!/bin/sh\necho '" + complaint + "' >&2; exit 1\n"})
	w.failCall(unix.SYS_CLONE, unix.CLONE_NEWUSER, unix.EPERM)
	w.expectNoAgentStarts("the network cannot be closed", complaint, "sandbox: {network: open}")

	w.set("sandbox", "{network: open, write: ~/"+exchangeName+"}")
	w.run(task.Succeeded, "")
	w.contains(w.cli("status"), "Sandbox: landlock, with the network open")
	w.contains(w.try("doctor").stdout, complaint)

	w.check(os.RemoveAll(w.dir.Dir + "/.openswarm"))
	wizard := w.inTerminal(300, 80, "init", "--daemon", "--path", w.repo.Dir)
	for _, question := range []string{"Command that tests it", "prepares a fresh checkout"} {
		wizard.await(question)
		wizard.enter("")
	}
	wizard.await("Write the config with that setting? [y/N]:")
	wizard.enter("yes")
	for _, service := range []string{"GitHub", "Linear", "Discord"} {
		wizard.await(service + " token")
		wizard.enter("")
	}
	equal(w, "the status of init", wizard.wait(), 0)
	w.contains(w.writtenConfig(), "sandbox: network: open")
}
