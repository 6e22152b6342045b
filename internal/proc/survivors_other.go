//go:build !linux

package proc

import (
	"os"
	"syscall"
)

// Only Linux can follow a process that leaves its group. Elsewhere the lifeline
// and the group are all that there is.

// Self returns a path that starts this binary.
func Self() (string, error) { return os.Executable() }

func dieWithParent(attr *syscall.SysProcAttr) *syscall.SysProcAttr { return attr }
func closeOnExecFrom(uint)                                         {}
func adoptOrphans()                                                {}
func killOrphans()                                                 {}
func sweep(string)                                                 {}
func terminateFollowers(int) bool                                  { return false }
