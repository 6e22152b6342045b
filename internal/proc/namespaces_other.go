//go:build !linux

package proc

import "syscall"

func inNewNamespaces(*syscall.SysProcAttr) {}
