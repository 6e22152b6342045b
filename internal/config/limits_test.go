package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc/limit"
)

func TestEachLimitKeepsItsDefaultUntilItIsSet(t *testing.T) {
	t.Parallel()
	got := newFolder(t).mustLoad(t, "sandbox: {limits: {processes: 0}}").Sandbox.Limits
	want := config.SandboxLimits{MemoryMB: limit.MachineMemoryMB() * 3 / 4, DiskMB: 51200}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestANegativeLimitIsToldHowToTurnItOff(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"memoryMb", "processes", "diskMb"} {
		_, err := newFolder(t).load("sandbox: {limits: {" + key + ": -1}}")
		if !strings.Contains(fmt.Sprint(err), "0 turns the limit off") {
			t.Errorf("%s: got %v, want it to say that 0 turns it off", key, err)
		}
	}
}
