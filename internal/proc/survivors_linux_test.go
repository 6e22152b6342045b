package proc_test

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
)

// leaveChildren prints the ids of its parent, of a child, and of one that has left its session.
const leaveChildren = `echo $PPID; sleep 600 & echo $!; (setsid sleep 600 & echo $!); `

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestChildrenDoNotOutliveANormalExit(t *testing.T) {
	t.Parallel()
	output, err := run(t.Context(), shell(leaveChildren+`(env -i setsid sleep 600 & echo $!)`))
	pids := strings.Fields(output)
	if err != nil || len(pids) != 4 {
		t.Fatalf("got %q, %v", output, err)
	}
	for _, pid := range pids {
		if alive(pid) {
			t.Errorf("process %s has survived", pid)
		}
	}
}

// startNode runs a script under a node of its own. The returned file ends once
// the node and all that it started are dead, since they all hold it open.
func startNode(t *testing.T, owner string) (node *exec.Cmd, pids []string, held *os.File) {
	t.Helper()
	path := t.TempDir() + "/held"
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	node = exec.CommandContext(t.Context(), os.Args[0], "exec >'"+path+"'; "+leaveChildren+"sleep 600")
	node.Env = append(os.Environ(), ownerVariable+"="+owner)
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	held, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = held.Close() })
	for lines := bufio.NewScanner(held); len(pids) < 3 && lines.Scan(); {
		pids = append(pids, lines.Text())
	}
	return node, pids, held
}

func signal(t *testing.T, pid string, signal syscall.Signal) {
	t.Helper()
	id, _ := strconv.Atoi(pid)
	if err := syscall.Kill(id, signal); id <= 1 || err != nil {
		t.Fatalf("signal %q: %v", pid, err)
	}
}

func TestNothingOutlivesAKilledNode(t *testing.T) {
	t.Parallel()
	node, _, held := startNode(t, rand.Text())
	signal(t, strconv.Itoa(node.Process.Pid), syscall.SIGKILL)
	_ = node.Wait()
	if _, err := io.ReadAll(held); err != nil {
		t.Fatal(err)
	}
}

func TestNothingOutlivesAKilledSupervisor(t *testing.T) {
	t.Parallel()
	node, pids, held := startNode(t, rand.Text())
	signal(t, pids[0], syscall.SIGKILL)
	if _, err := io.ReadAll(held); err != nil {
		t.Fatal(err)
	}
	if err := node.Wait(); err != nil {
		t.Errorf("the node did not carry on: %v", err)
	}
}

func TestSweepEndsWhatOutlivedBothNodeAndSupervisor(t *testing.T) {
	t.Parallel()
	owner := rand.Text()
	bystander, others, _ := startNode(t, owner+"2")
	defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()
	node, pids, held := startNode(t, owner)
	signal(t, strconv.Itoa(node.Process.Pid), syscall.SIGSTOP)
	signal(t, pids[0], syscall.SIGKILL)
	signal(t, strconv.Itoa(node.Process.Pid), syscall.SIGKILL)
	_ = node.Wait()

	proc.Sweep(owner)
	if _, err := io.ReadAll(held); err != nil {
		t.Fatal(err)
	}
	if !alive(others[2]) {
		t.Error("another owner's process was killed")
	}
}

func TestADescriptorThatWeHaveInheritedReachesNoProgram(t *testing.T) {
	const leaked = 200 // above those that a supervisor is given
	fd, err := unix.FcntlInt(os.Stderr.Fd(), unix.F_DUPFD, leaked)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(fd)
	spec := proc.Spec{Argv: []string{"/bin/sh", "-c", fmt.Sprintf("test ! -e /proc/$$/fd/%d", fd)}}
	if err := proc.NewRunner(t.Name(), redact.New()).Run(t.Context(), spec); err != nil {
		t.Errorf("the program has it: %v", err)
	}
}
