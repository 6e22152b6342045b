package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/openswarm/openswarm/internal/proc"
)

const (
	// minimumABI, of Linux 6.2, is the first that keeps a process from truncating any file.
	minimumABI = 3
	// socketsABI is the first that governs connecting to a socket by its path.
	socketsABI = 9

	// launcherFlag makes this binary confine itself and become the program.
	launcherFlag      = "--openswarm-landlock"
	landlockComplaint = "landlock: "
)

// devices are those that ordinary programs use.
var devices = strings.Fields(`/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts`)

// landlocker has the kernel refuse what lies outside the view. Unlike bubblewrap,
// it cannot make anything disappear or give a process a /tmp of its own.
type landlocker struct {
	abi int
}

func findLandlock() (backend, error) {
	abi, err := llsyscall.LandlockGetABIVersion()
	switch {
	case auditArch() == 0:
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

// restrictions are what the launcher applies to itself.
type restrictions struct {
	Read, Write            []string
	NoNetwork, NoUnixPaths bool
}

func (l landlocker) launcher(v view, _ string) (argv []string, complaint string, err error) {
	r := restrictions{Read: []string{"/proc"}, Write: devices, NoNetwork: v.offline, NoUnixPaths: l.abi < socketsABI}
	for _, p := range v.places {
		switch p.access {
		case readable:
			r.Read = append(r.Read, v.carve(p.path)...)
		case writable:
			r.Write = slices.Concat(r.Write, v.carve(p.path))
		case closed:
		}
	}
	self, err := proc.Self()
	if err != nil {
		return nil, "", err
	}
	encoded, err := json.Marshal(r)
	return []string{self, launcherFlag, string(encoded)}, landlockComplaint, err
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

// The launcher is a process apart from the supervisor, since a confined process may
// trace whatever shares its confinement.
func init() { //nolint:gochecknoinits // As in package proc, any binary can then be its own launcher.
	if len(os.Args) < 4 || os.Args[1] != launcherFlag {
		return
	}
	runtime.LockOSThread() // all that follows holds for this thread, which exec makes the only one
	var r restrictions
	err := json.Unmarshal([]byte(os.Args[2]), &r)
	if err == nil {
		err = r.apply()
	}
	if argv := os.Args[3:]; err == nil {
		err = fmt.Errorf("execute %s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ())) //nolint:gosec // Starting it is the point.
	}
	fmt.Fprintln(os.Stderr, landlockComplaint+err.Error())
	syscall.Exit(1)
}

func (r restrictions) apply() error {
	// Shared memory is made by name, and there is no need to see that of others.
	rules := []landlock.Rule{landlock.PathAccess(
		llsyscall.AccessFSMakeReg|llsyscall.AccessFSRemoveFile|llsyscall.AccessFSReadFile|llsyscall.AccessFSWriteFile|llsyscall.AccessFSTruncate,
		"/dev/shm").IgnoreIfMissing()}
	for _, path := range r.Read {
		rules = append(rules, ruleFor(path, landlock.ROFiles(path), landlock.RODirs(path)))
	}
	for _, path := range r.Write {
		rules = append(rules, ruleFor(path, landlock.RWFiles(path), landlock.RWDirs(path).WithRefer()).WithIoctlDev().WithResolveUnix())
	}
	config := landlock.V11.BestEffort()
	config.HandledAccessNet = 0 // its rules go by port, and miss whole protocols
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	var noCapabilities [2]unix.CapUserData
	return errors.Join(
		llsyscall.LandlockRestrictSelf(ruleset, flags),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &noCapabilities[0]),
		refuseSockets(r.NoUnixPaths, r.NoNetwork),
	)
}

func ruleFor(path string, file, dir landlock.FSRule) landlock.FSRule {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return dir.IgnoreIfMissing()
	}
	return file.IgnoreIfMissing()
}
