package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/sandbox/launcher"
)

const (
	// minimumABI, of Linux 6.2, is the first that keeps a process from truncating any file.
	minimumABI = 3
	// socketsABI is the first that governs connecting to a socket by its path.
	socketsABI = 9
)

// devices are the device files that ordinary programs use.
var devices = strings.Fields(`/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts`)

// landlocker has the kernel refuse what lies outside the view. Unlike bubblewrap,
// it cannot make anything disappear or give a process a /tmp of its own.
type landlocker struct {
	abi int
}

func findLandlock() (backend, error) {
	abi, err := llsyscall.LandlockGetABIVersion()
	switch {
	case !launcher.CanRefuseSockets():
		return nil, errors.New("OpenSwarm uses Landlock only on x86-64 and arm64")
	case err != nil:
		return nil, errors.New("the kernel has no Landlock")
	case abi < minimumABI:
		return nil, errors.New("the kernel's Landlock is older than that of Linux 6.2")
	}
	return landlocker{abi: abi}, nil
}

func (landlocker) name() string                 { return Landlock }
func (landlocker) tmpDir(private string) string { return private }

func (l landlocker) wrap(v view, _ string, plan launcher.Plan) ([]string, error) {
	paths := launcher.Landlock{Read: []string{"/proc"}, Write: devices}
	for _, p := range v.places {
		switch p.access {
		case readable:
			paths.Read = append(paths.Read, v.carve(p.path)...)
		case writable:
			paths.Write = slices.Concat(paths.Write, v.carve(p.path))
		case closed:
		}
	}
	plan.Landlock = &paths
	if plan.Namespaces != nil {
		plan.Namespaces.HostsFile = v.hostsFile
		if v.canReplaceSharedMemory() {
			plan.Namespaces.PrivateSharedMemory = true
			paths.Write = slices.Concat(paths.Write, []string{launcher.SharedMemoryDir})
		}
	}
	plan.Refused.Unix = l.abi < socketsABI
	plan.Refused.Network = v.ownNetwork && plan.Namespaces == nil
	self, err := proc.Self()
	return plan.Argv(self), err
}

// canReplaceSharedMemory is false if the machine has no /dev/shm, or a mount there would cover what is opened in it.
func (v view) canReplaceSharedMemory() bool {
	dir, _, err := trace(launcher.SharedMemoryDir)
	if err != nil {
		return false
	}
	isInside := func(path string) bool { return within(path, dir) }
	return !slices.ContainsFunc(resolveAll(v.named), isInside) && !slices.ContainsFunc(v.named, isInside)
}

// carve returns paths that cover all of path but its closed places. Landlock has no rule that denies.
func (v view) carve(path string) []string {
	at := slices.IndexFunc(v.places, func(p place) bool { return p.access == closed && within(p.path, path) })
	if at < 0 {
		return []string{path}
	} else if v.places[at].path == path {
		return nil
	}
	var parts []string
	entries, _ := os.ReadDir(path) // what we cannot list stays closed
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink { // a rule would open its target
			parts = append(parts, v.carve(filepath.Join(path, entry.Name()))...)
		}
	}
	return parts
}
