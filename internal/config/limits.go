package config

import (
	"runtime"
	"strings"

	"github.com/openswarm/openswarm/internal/proc/limit"
)

// SandboxLimits bound what one task takes of the machine. Zero is no bound.
type SandboxLimits struct {
	MemoryMB  int `yaml:"memoryMb"`
	Processes int `yaml:"processes"`
	DiskMB    int `yaml:"diskMb"`
}

// defaultSandboxLimits are meant to stop a runaway process, and never a large build. docs/limits.md gives the reasons.
func defaultSandboxLimits() SandboxLimits {
	const leastProcesses, processesPerCore, diskMB = 4096, 128, 50 << 10
	return SandboxLimits{
		MemoryMB:  limit.MachineMemoryMB() * 3 / 4,
		Processes: max(leastProcesses, processesPerCore*runtime.NumCPU()),
		DiskMB:    diskMB,
	}
}

// zeroHint returns a hint to add when a sandbox limit's value is refused, since other programs take -1 for no limit.
func zeroHint(key string) string {
	if strings.HasPrefix(key, "sandbox.limits.") {
		return " (0 turns the limit off)"
	}
	return ""
}
