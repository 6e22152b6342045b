package proc

import (
	"os"
	"regexp"
	"runtime/debug"
	"strconv"

	"golang.org/x/sys/unix"
)

// Shrink gives back the memory that this process is not using: its free heap, and the pages
// of its own program and libraries. Those stay in the kernel's cache until that needs the
// room, and come back as they are used.
func Shrink() {
	// A mapping with pages of its own, such as those that the loader has relocated, would lose them.
	untouched := regexp.MustCompile(
		`(?m)^([0-9a-f]+)-([0-9a-f]+) r-[x-]p \S+ \S+ [1-9].*\n(?:[A-Z].*\n)*?Anonymous: +0 kB`)
	maps, _ := os.ReadFile("/proc/self/smaps") // without it, the pages stay
	mappings := untouched.FindAllStringSubmatch(string(maps), -1)
	debug.FreeOSMemory()
	for _, mapping := range mappings {
		from, _ := strconv.ParseUint(mapping[1], 16, 64)
		to, _ := strconv.ParseUint(mapping[2], 16, 64)
		// It is only advice.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(from), uintptr(to-from), unix.MADV_DONTNEED)
	}
}
