package proc

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// openerPatience is how long a failure is waited for. An opener that is still running by then may be the browser
// itself.
const openerPatience = time.Second

// Browse has the user's browser open an address. That is their own program, so it
// keeps our environment, and outlives us.
func Browse(address string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	cmd := exec.Command(cmp.Or(os.Getenv("BROWSER"), opener), address) //nolint:gosec,noctx // See above.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(openerPatience):
		return nil
	}
}
