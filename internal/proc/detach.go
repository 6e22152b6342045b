package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach starts this binary again with args, in a session of its own, so that it
// outlives us. It keeps our environment and writes to log. The channel is closed
// if it exits.
func Detach(args []string, log *os.File) (<-chan struct{}, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: append([]string{self}, args...), Stdout: log, Stderr: log,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // its log says why it ended
	}()
	return exited, nil
}
