package limit

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// A plain folder stands in for a cgroup in these tests, so they show what is written and read, and not what the kernel
// does.

const unit = "openswarm.service"

func standIn(t *testing.T, name, controllers string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	must(t, os.Mkdir(dir, 0o700))
	must(t, setControl(dir, "cgroup.controllers", controllers))
	must(t, setControl(dir, "cgroup.procs", "42\n"))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectControls(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	for name, value := range want {
		got, _ := os.ReadFile(filepath.Join(dir, name))
		if string(got) != value {
			t.Errorf("%s: got %q, want %q", name, got, value)
		}
	}
}

func TestOnlyOurOwnCgroupIsWrittenTo(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ folder, controllers, unit string }{
		"started by hand":       {"terminal.scope", "memory pids", ""},
		"with a stale variable": {"runner.service", "memory pids", unit},
		"without a controller":  {unit, "cpu pids", unit},
	} {
		dir := standIn(t, test.folder, test.controllers)
		err := claimCgroup(dir, test.unit)
		if names := namesIn(dir); err == nil || len(names) != 2 {
			t.Errorf("%s: got %v and the files %q, want an error and no new file", name, err, names)
		}
	}
	dir := standIn(t, unit, "cpu memory pids\n")
	must(t, claimCgroup(dir, unit))
	expectControls(t, dir, map[string]string{"daemon/cgroup.procs": "42", "cgroup.subtree_control": "+memory +pids"})
}

func TestACgroupGetsTheLimitsAndTellsOfABreach(t *testing.T) {
	t.Parallel()
	group, err := createCgroup(t.TempDir(), Limits{MemoryMB: 2, Processes: 7})
	must(t, err)
	defer group.remove()
	dir := group.dir.Name()
	expectControls(t, dir, map[string]string{
		"memory.max": "2097152", "memory.swap.max": "0", "memory.oom.group": "1", "pids.max": "7",
	})
	for _, test := range []struct {
		memory, pids string
		want         Breach
	}{
		{"max 9\noom 0\noom_kill 0\n", "max 0\n", None}, // it has only dropped cached files
		{"max 0\noom 0\noom_kill 1\n", "max 0\n", None}, // the machine ran out, and not the task
		{"max 9\noom 1\noom_kill 1\n", "max 0\n", Memory},
		{"max 0\noom 0\noom_kill 0\n", "max 3\n", Processes},
	} {
		must(t, setControl(dir, "memory.events", test.memory))
		must(t, setControl(dir, "pids.events", test.pids))
		if got := group.breach(); got != test.want {
			t.Errorf("%q and %q: got %v, want %v", test.memory, test.pids, got, test.want)
		}
	}
}

func TestAProcessStartsOutsideACgroupThatTheKernelRefuses(t *testing.T) {
	t.Parallel()
	enforcer, attr := NewEnforcer(Limits{Processes: 1 << 20}, t.TempDir()), &syscall.SysProcAttr{Setpgid: true}
	pid, err := enforcer.Start(attr, func() (int, error) {
		return syscall.ForkExec("/bin/sh", []string{"sh", "-c", ":"}, &syscall.ProcAttr{Sys: attr})
	})
	must(t, err)
	_, err = syscall.Wait4(pid, nil, 0, nil)
	must(t, err)
	breach, _ := enforcer.Finish()
	if breach != None || enforcer.cgroup != nil {
		t.Errorf("got the breach %v and the cgroup %v, want neither", breach, enforcer.cgroup)
	}
}
