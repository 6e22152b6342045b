package proc

import (
	"bytes"
	"errors"
	"math"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Self returns a path that starts this very binary, even after an upgrade has
// replaced its file.
func Self() (string, error) { return "/proc/self/exe", nil }

func dieWithParent(attr *syscall.SysProcAttr) *syscall.SysProcAttr {
	attr.Pdeathsig = syscall.SIGKILL
	return attr
}

// adoptOrphans makes this process the parent of any descendant that loses its own.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // every kernel that Go supports has it
}

// killOrphans kills this process's children, and those that it inherits by doing so.
func killOrphans() {
	parent := []byte("\nPPid:\t" + strconv.Itoa(os.Getpid()) + "\n")
	killUntilGone(func() []int {
		for {
			pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
			if errors.Is(err, syscall.ECHILD) {
				return nil
			}
			if pid <= 0 {
				return processesWith("status", parent)
			}
		}
	})
}

// terminateFollowers sends SIGTERM to a group but for its leader, and reports
// whether the wrapped program was among them: bubblewrap itself is two processes.
func terminateFollowers(leader int) bool {
	followers := 0
	for _, pid := range processesWith("status", []byte("\nNSpgid:\t"+strconv.Itoa(leader))) {
		group, _ := syscall.Getpgid(pid)
		if group == leader && pid != leader && syscall.Kill(pid, syscall.SIGTERM) == nil {
			followers++
		}
	}
	return followers > 1
}

// sweep kills every process whose tag starts with prefix.
func sweep(prefix string) {
	entry := []byte(tagVariable + "=" + prefix)
	killUntilGone(func() []int { return processesWith("environ", entry) })
}

// killUntilGone gives up after a while, since a process can be unkillable.
func killUntilGone(find func() []int) {
	for deadline := time.Now().Add(stopGrace); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		pids := find()
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			signalGroup(pid, syscall.SIGKILL)
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have gone meanwhile
		}
	}
}

// processesWith lists the other processes whose file in /proc contains text.
// Those that end meanwhile, or belong to other users, cannot be read and are skipped.
func processesWith(file string, text []byte) []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		if content, _ := os.ReadFile("/proc/" + entry.Name() + "/" + file); bytes.Contains(content, text) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// closeOnExecFrom keeps every descriptor from first on out of the programs that this process starts. It needs Linux
// 5.11.
func closeOnExecFrom(first uint) {
	_ = unix.CloseRange(first, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
}
