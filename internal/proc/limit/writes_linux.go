package limit

import (
	"math"
	"os"
)

// writeCounts are the bytes that a tree has written.
type writeCounts struct {
	// anywhere includes pipes and sockets.
	anywhere int64
	// toDisk includes cancelled, which was deleted before it reached the disk.
	toDisk, cancelled int64
	// isCounted is false on a kernel that keeps no such counts.
	isCounted bool
}

// countWrites adds up the counts of the processes. A process's include its ended children's, and this
// one's include the orphans'.
func countWrites(pids []int) (sum writeCounts) {
	for _, pid := range append([]int{os.Getpid()}, pids...) {
		counts, err := readFields(procPath(pid, "io"))
		sum.isCounted = sum.isCounted || err == nil
		sum.anywhere += max(counts.number("wchar:"), counts.number("write_bytes:"))
		sum.toDisk += counts.number("write_bytes:")
		sum.cancelled += counts.number("cancelled_write_bytes:")
	}
	return sum
}

// atLeast keeps the counts from falling, as they do when a process ends while they are read.
func (w writeCounts) atLeast(earlier writeCounts) writeCounts {
	w.anywhere = max(w.anywhere, earlier.anywhere)
	w.toDisk = max(w.toDisk, earlier.toDisk)
	w.cancelled = max(w.cancelled, earlier.cancelled)
	return w
}

// keptOnDisk returns the most that the writes can take on disk.
func (w writeCounts) keptOnDisk() int64 {
	if !w.isCounted {
		return math.MaxInt64
	}
	return w.toDisk - w.cancelled
}
