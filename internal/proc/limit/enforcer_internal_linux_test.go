package limit

import (
	"os/exec"
	"syscall"
	"testing"
)

func TestALowerPriorityReachesAProcessInASessionOfItsOwn(t *testing.T) {
	t.Parallel()
	var pids []int
	for range 2 {
		cmd := exec.CommandContext(t.Context(), "sleep", "20")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		err := cmd.Start()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		pids = append(pids, cmd.Process.Pid)
	}
	enforcer := NewEnforcer(Limits{}, "")
	enforcer.leader = pids[0]
	enforcer.tree.latest.Store(&pids)
	enforcer.lowerPriority(crowdNiceness)
	for _, pid := range pids {
		priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, pid)
		nice := 20 - priority // as the system call encodes it
		if err != nil || nice != crowdNiceness {
			t.Errorf("got nice %d and %v, want %d", nice, err, crowdNiceness)
		}
	}
}
