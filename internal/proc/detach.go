package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach starts this binary again with args, in a session of its own, so that it
// outlives us. It keeps our environment and writes to log. exited is closed
// if it ends.
func Detach(args []string, log *os.File) (pid int, exited <-chan struct{}, err error) {
	self, err := OwnPath()
	if err != nil {
		return 0, nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: append([]string{self}, args...), Stdout: log, Stderr: log,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = cmd.Wait() // its log says why it ended
	}()
	return cmd.Process.Pid, done, nil
}
