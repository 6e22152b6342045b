package limit

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// The meter looks again before a tree that allocates fastestGrowth bytes a millisecond could reach its limit.
	fastestGrowth               = 4 * mebibyte
	shortestPause, longestPause = 10 * time.Millisecond, 200 * time.Millisecond
	// restFactor keeps slow measurements from taking more than a quarter of a core.
	restFactor = 3
)

// memoryMeter measures a tree's memory and threads where there is no cgroup to do that. Memory is what
// the kernel cannot take back: anonymous and shared pages, swap, and files in memory.
type memoryMeter struct {
	maxBytes, maxThreads int64
	tree                 *tree
}

func newMemoryMeter(limits Limits, members *tree) *memoryMeter {
	return &memoryMeter{maxBytes: bytesOf(limits.MemoryMB), maxThreads: int64(limits.Processes), tree: members}
}

// look returns a breach, or how long to wait before the next look.
func (m *memoryMeter) look() (Breach, time.Duration) {
	began := time.Now()
	// The sum of the kernel's counters is quick to read, and never too low. Pages are walked only if it is too high.
	used, threads := sharedOnMachine(), int64(0)
	for _, pid := range m.tree.members() {
		status, _ := readFields(procPath(pid, "status")) // one that has ended uses nothing
		used += status.bytes("RssAnon:") + status.bytes("VmSwap:")
		threads += status.number("Threads:")
	}
	if m.maxThreads > 0 && threads > m.maxThreads {
		return Processes, 0
	}
	if m.maxBytes == 0 {
		return None, longestPause
	}
	if used > m.maxBytes {
		used = memoryOf(m.tree.members())
	}
	// A fork or an exit during a measurement shifts the shares of pages, so a second one must agree.
	if used > m.maxBytes && memoryOf(m.tree.members()) > m.maxBytes {
		return Memory, 0
	}
	untilFull := time.Duration((m.maxBytes-used)/fastestGrowth) * time.Millisecond
	return None, max(min(untilFull, longestPause), shortestPause, restFactor*time.Since(began))
}

// sharedOnMachine returns the most that all shared memory and files in memory can amount to.
func sharedOnMachine() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad pointer
	//nolint:gosec // No machine is that large.
	return int64(info.Sharedram+info.Totalswap-info.Freeswap) * int64(info.Unit)
}

// memoryOf counts each page once, however many of the processes share it.
func memoryOf(pids []int) int64 {
	var private, mapped int64
	for _, pid := range pids {
		status, err := readFields(procPath(pid, "status"))
		if err != nil || sharesAddressSpace(pid, int(status.number("PPid:"))) {
			continue
		}
		shares, err := readFields(procPath(pid, "smaps_rollup"))
		switch {
		case strings.Contains(string(shares), "\nPss_Anon:"):
			private += shares.bytes("Pss_Anon:") + shares.bytes("SwapPss:")
			mapped += shares.bytes("Pss_Shmem:")
		case err == nil, errors.Is(err, fs.ErrPermission): // an old kernel, or a process that forbids tracing
			private += status.bytes("RssAnon:") + status.bytes("VmSwap:")
		}
	}
	// A file in memory may be mapped too, so the two are not added.
	return private + max(mapped, filesInMemory(pids))
}

// sharesAddressSpace is true of a child of vfork, which shows all of its parent's memory until it executes a program.
func sharesAddressSpace(pid, parent int) bool {
	const kcmpVM = 1
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(pid), uintptr(parent), kcmpVM, 0, 0, 0)
	return errno == 0 && order == 0
}

// filesInMemory returns the size of each tmpfs that only the processes have mounted, such as a
// sandbox's /dev/shm, and of the files on any other that they have open for writing.
func filesInMemory(pids []int) (bytes int64) {
	ours := tmpfsMounts(os.Getpid())
	counted := map[uint64]bool{}
	ourNamespace, _ := os.Readlink("/proc/self/ns/mnt")
	seenNamespaces := map[string]bool{ourNamespace: true}
	for _, pid := range pids {
		namespace, err := os.Readlink(procPath(pid, "ns/mnt"))
		if err != nil || seenNamespaces[namespace] {
			continue
		}
		seenNamespaces[namespace] = true
		for device, mountPoint := range tmpfsMounts(pid) {
			path := procPath(pid, "root") + mountPoint
			var stat syscall.Stat_t
			if ours[device] != "" || counted[device] || syscall.Stat(path, &stat) != nil || stat.Dev != device {
				continue
			}
			mount, _ := spaceOf(path) // it is zero if the process has just ended
			bytes += mount.used
			counted[device] = true
		}
	}
	for id, file := range openFiles(pids) {
		if file.inMemory && (file.writable || file.deleted) && !counted[id.device] {
			bytes += file.bytes
		}
	}
	return bytes
}

// tmpfsMounts returns a mount point of each tmpfs that a process sees, by its device.
func tmpfsMounts(pid int) map[uint64]string {
	const deviceField, mountPointField = 2, 4
	table, _ := os.ReadFile(procPath(pid, "mountinfo")) // one that has ended sees none
	mounts := map[uint64]string{}
	for line := range strings.Lines(string(table)) {
		if !strings.Contains(line, " - tmpfs ") {
			continue
		}
		words := strings.Fields(line)
		// A tmpfs has no device of its own, so its major number is 0.
		minor, _ := strconv.ParseUint(strings.TrimPrefix(words[deviceField], "0:"), 10, 32)
		mounts[unix.Mkdev(0, uint32(minor))] = strings.ReplaceAll(words[mountPointField], `\040`, " ")
	}
	return mounts
}
