package launcher

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func init() { //nolint:gochecknoinits // As in package proc, any binary can then be its own launcher.
	if len(os.Args) < 4 || os.Args[1] != flag {
		return
	}
	runtime.LockOSThread() // the restrictions hold for this thread, which exec makes the only one
	fmt.Fprintln(os.Stderr, Complaint+launch(os.Args[2], os.Args[3:]).Error())
	syscall.Exit(1)
}

// launch returns only if it fails.
func launch(encodedPlan string, argv []string) error {
	var plan Plan
	if err := json.Unmarshal([]byte(encodedPlan), &plan); err != nil {
		return err
	}
	syscall.CloseOnExec(handoverFD)
	syscall.CloseOnExec(SelfFD)
	if plan.Namespaces != nil {
		err := plan.Namespaces.setUp()
		if err != nil {
			return err
		}
	}
	for _, listener := range plan.Listen {
		if err := listener.handOver(); err != nil {
			return fmt.Errorf("listen on %s: %w", listener.Name, err)
		}
	}
	if err := plan.restrict(); err != nil {
		return err
	}
	err := syscall.Exec(argv[0], argv, os.Environ()) //nolint:gosec // Starting it is the point.
	return fmt.Errorf("execute %s: %w", argv[0], err)
}

func (n Namespaces) setUp() error {
	err := n.setUpNetwork()
	if err != nil {
		return fmt.Errorf("set up the network: %w", err)
	}
	if !n.PrivateSharedMemory {
		return nil
	}
	err = unix.Mount("tmpfs", SharedMemoryDir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")
	if err != nil {
		return fmt.Errorf("mount a private %s: %w", SharedMemoryDir, err)
	}
	return nil
}

func (p Plan) restrict() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forgo privileges: %w", err)
	}
	if p.Landlock != nil {
		if err := p.Landlock.apply(); err != nil {
			return fmt.Errorf("apply Landlock: %w", err)
		}
	}
	// Root needs its capabilities to start bubblewrap, which drops them itself.
	if p.Landlock != nil || os.Geteuid() != 0 {
		var none [2]unix.CapUserData
		if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	if err := p.Refused.refuse(); err != nil {
		return fmt.Errorf("filter system calls: %w", err)
	}
	return nil
}
