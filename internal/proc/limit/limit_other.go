//go:build !linux

package limit

import "syscall"

// Enforcer does nothing on this system.
type Enforcer struct{}

// NewEnforcer returns an enforcer that enforces nothing.
func NewEnforcer(Limits, string) *Enforcer { return &Enforcer{} }

// Start calls start.
func (*Enforcer) Start(_ *syscall.SysProcAttr, start func() (int, error)) (int, error) {
	return start()
}

// Finish reports no breach.
func (*Enforcer) Finish() (Breach, HugeFiles) { return None, HugeFiles{} }

// DelegatedCgroup returns "".
func DelegatedCgroup() string { return "" }

// MachineMemoryMB returns 0, for unknown.
func MachineMemoryMB() int { return 0 }
