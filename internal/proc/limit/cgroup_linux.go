package limit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// unitVariable is set by our systemd unit, beside Delegate=, to the unit's name. That a cgroup is
	// writable, or even delegated, does not make it ours: it may be a terminal's or a CI runner's.
	unitVariable = "OPENSWARM_DELEGATED_UNIT"
	// daemonGroup takes the unit's own processes, since a cgroup that limits its children may hold none.
	daemonGroup = "daemon"
	maxMoves    = 10
)

// DelegatedCgroup returns the folder of the cgroup v2 that is delegated to this process's unit, or ""
// if there is none. The first call makes it ready for the cgroups of tasks.
func DelegatedCgroup() string { return delegatedCgroup() }

var delegatedCgroup = sync.OnceValue(func() string {
	dir := ownCgroup()
	if claimCgroup(dir, os.Getenv(unitVariable)) != nil {
		return "" // supervisors then measure
	}
	return dir
})

// ownCgroup returns where the folder of this process's cgroup v2 is, on a machine that uses those.
func ownCgroup() string {
	memberships, _ := readFields("/proc/self/cgroup") // without it, this is the root
	_, path, _ := strings.Cut(string(memberships), "\n0::")
	path, _, _ = strings.Cut(path, "\n")
	return filepath.Join(cgroupMount, path)
}

// claimCgroup writes nothing unless dir is the cgroup of unit, and has the controllers.
func claimCgroup(dir, unit string) error {
	if filepath.Base(dir) != unit {
		return fmt.Errorf("%s is not delegated to OpenSwarm", dir)
	}
	content, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	controllers := strings.Fields(string(content))
	if err != nil || !slices.Contains(controllers, "memory") || !slices.Contains(controllers, "pids") {
		return fmt.Errorf("%s lacks the memory or the pids controller", dir)
	}
	err = os.MkdirAll(filepath.Join(dir, daemonGroup), 0o755) //nolint:gosec // systemctl and runtimes read cgroups.
	if err != nil {
		return err
	}
	// A process that is born during the moves may be left behind, which makes the last write fail.
	for range maxMoves {
		pids, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
		for pid := range strings.FieldsSeq(string(pids)) {
			_ = setControl(filepath.Join(dir, daemonGroup), "cgroup.procs", pid) // it may have ended
		}
		err = setControl(dir, "cgroup.subtree_control", "+memory +pids")
		if !errors.Is(err, unix.EBUSY) {
			break
		}
	}
	return err
}

func setControl(dir, name, value string) error {
	return os.WriteFile(filepath.Join(dir, name), []byte(value), 0o600)
}

// cgroup is the control group of one process tree. Its supervisor stays outside, and so survives it.
type cgroup struct {
	dir *os.File
}

func createCgroup(parent string, limits Limits) (*cgroup, error) {
	path := filepath.Join(parent, "task-"+strconv.Itoa(os.Getpid()))
	_ = unix.Rmdir(path)         // a supervisor that had this id and was killed may have left it
	err := os.Mkdir(path, 0o755) //nolint:gosec // Runtimes read their cgroup to size their heaps.
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	group := &cgroup{dir: dir}
	err = group.setLimits(limits)
	if err != nil {
		group.remove()
		return nil, err
	}
	return group, nil
}

func (c *cgroup) setLimits(limits Limits) error {
	if limits.Processes > 0 {
		err := setControl(c.dir.Name(), "pids.max", strconv.Itoa(limits.Processes))
		if err != nil {
			return err
		}
	}
	if limits.MemoryMB == 0 {
		return nil
	}
	// A runaway would otherwise go on into swap. A kernel without swap lacks the file.
	err := setControl(c.dir.Name(), "memory.swap.max", "0")
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// The kernel then kills the whole tree, and not only its largest process.
	err = setControl(c.dir.Name(), "memory.oom.group", "1")
	if err != nil {
		return err
	}
	return setControl(c.dir.Name(), "memory.max", strconv.FormatInt(bytesOf(limits.MemoryMB), 10))
}

// breach returns the limit at which the kernel has refused the tree something.
func (c *cgroup) breach() Breach {
	memory, _ := readFields(filepath.Join(c.dir.Name(), "memory.events")) // both files last as long as the cgroup
	pids, _ := readFields(filepath.Join(c.dir.Name(), "pids.events"))
	switch {
	case memory.number("oom ") > 0:
		return Memory
	case pids.number("max ") > 0:
		return Processes
	}
	return None
}

// kill does nothing before Linux 5.14.
func (c *cgroup) kill() { _ = setControl(c.dir.Name(), "cgroup.kill", "1") }

// remove leaves a cgroup that holds an unkillable process, for systemd to remove with the unit's.
func (c *cgroup) remove() {
	_ = c.dir.Close()
	_ = unix.Rmdir(c.dir.Name())
}

// MachineMemoryMB returns the machine's memory, or the memory limit of the container or unit if that is lower.
func MachineMemoryMB() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)                          // fails only for a bad pointer
	bytes := int64(info.Totalram) * int64(info.Unit) //nolint:gosec // No machine is that large.
	files := []string{filepath.Join(cgroupMount, "memory", "memory.limit_in_bytes")}
	for dir := ownCgroup(); strings.HasPrefix(dir, cgroupMount); dir = filepath.Dir(dir) {
		files = append(files, filepath.Join(dir, "memory.max"))
	}
	for _, file := range files {
		content, _ := readFields(file) // one that is missing, or says "max", sets no limit
		ceiling := content.number("")
		if ceiling > 0 {
			bytes = min(bytes, ceiling)
		}
	}
	return int(bytes / mebibyte)
}
