// Package limit bounds the memory, processes and disk of a process tree. It runs in the tree's
// supervisor, and has the kernel do the work where a cgroup is delegated to us. It needs Linux.
package limit

import "fmt"

const mebibyte = 1 << 20

// bytesOf converts a limit to bytes. One beyond any machine is cut down, so that no sum with it overflows.
func bytesOf(megabytes int) int64 {
	const mostMegabytes = 1 << 40
	return min(int64(megabytes), mostMegabytes) * mebibyte
}

// Limits are the bounds of one process tree. Zero is no bound.
type Limits struct {
	MemoryMB int
	// Processes counts threads too, as the kernel does.
	Processes int
	DiskMB    int
	// OwnDirs count against DiskMB whole. Of SharedDirs, only what the tree adds does.
	OwnDirs, SharedDirs []string
	// ScratchDirs are the parts of OwnDirs that hold no checkout and no result. After a breach on disk, the huge
	// files that the tree has created there and in SharedDirs are deleted. No other file ever is.
	ScratchDirs []string
	// WorkDir, if set, is a part of OwnDirs whose huge new files are only listed, since they may replace tracked ones.
	WorkDir string
}

// HugeFiles are the huge files that a process tree has created before a breach on disk.
type HugeFiles struct {
	// Deleted names those that were deleted to make room, each below its scratch folder's name or "cache".
	Deleted []string
	// InWorkDir has the paths, from [Limits.WorkDir], of those that are left there.
	InWorkDir []string
}

// Breach is the way in which a tree has passed its limits.
type Breach int

// The breaches.
const (
	None Breach = iota
	Memory
	Processes
	Disk
	// FullDisk means that the tree was about to fill the disk before it reached its limit.
	FullDisk
)

// ExceededError means that a process tree was killed for passing a limit.
type ExceededError struct {
	Breach Breach
	Limits Limits
	HugeFiles
}

func (e *ExceededError) Error() string {
	const mostNamed = 5
	switch {
	case len(e.Deleted) == 0:
		return e.reason()
	case len(e.Deleted) > mostNamed:
		return fmt.Sprintf("%s (deleted to make room: %q and %d more)",
			e.reason(), e.Deleted[:mostNamed], len(e.Deleted)-mostNamed)
	}
	return fmt.Sprintf("%s (deleted to make room: %q)", e.reason(), e.Deleted)
}

func (e *ExceededError) reason() string {
	switch e.Breach {
	case Memory:
		return fmt.Sprintf("stopped for using more than %d MB of memory, the limit in sandbox.limits.memoryMb",
			e.Limits.MemoryMB)
	case Processes:
		return fmt.Sprintf(
			"stopped for having more than %d processes and threads, the limit in sandbox.limits.processes",
			e.Limits.Processes)
	case FullDisk:
		return fmt.Sprintf("stopped for filling the disk, which has less room than the %d MB of sandbox.limits.diskMb",
			e.Limits.DiskMB)
	default:
		return fmt.Sprintf("stopped for taking more than %d MB of disk, the limit in sandbox.limits.diskMb",
			e.Limits.DiskMB)
	}
}
