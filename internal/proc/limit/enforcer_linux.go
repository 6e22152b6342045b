package limit

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// firstLook spares a short command the cost of being watched.
	firstLook      = 20 * time.Millisecond
	censusInterval = 100 * time.Millisecond
	// busyCensusInterval follows a census that has found the tree grown.
	busyCensusInterval = 20 * time.Millisecond

	// oomScore has the kernel kill a task's process rather than the daemon, if tasks that are each
	// within their limits together exhaust the machine.
	oomScore = "500"

	// A tree runs at niceness, and with more than crowd processes at crowdNiceness. At its supervisor's
	// own priority, a fork loop leaves that no processor time in which to stop it.
	niceness, crowdNiceness = 10, 19
	crowd                   = 256
)

// Enforcer holds all the descendants of this process to their limits. This process must lead its
// session and adopt orphans.
type Enforcer struct {
	limits       Limits
	cgroupParent string
	// cgroup is nil where the enforcer measures memory and processes itself.
	cgroup *cgroup
	tree   *tree
	disk   *diskMeter
	// leader is the first process, and the id of its group.
	leader int

	stopWatching context.CancelFunc
	watchers     sync.WaitGroup
	breach       atomic.Int32
}

// NewEnforcer returns an enforcer that makes its cgroup in cgroupParent, unless that is empty.
func NewEnforcer(limits Limits, cgroupParent string) *Enforcer {
	return &Enforcer{limits: limits, cgroupParent: cgroupParent, tree: newTree()}
}

// Start calls start, which must start a process group with attr and return its leader. From then on,
// the tree is killed if it passes a limit. If there is no error, [Enforcer.Finish] must follow.
func (e *Enforcer) Start(attr *syscall.SysProcAttr, start func() (int, error)) (leader int, err error) {
	if e.limits.MemoryMB > 0 {
		_ = os.WriteFile("/proc/self/oom_score_adj", []byte(oomScore), 0) // some containers forbid it
	}
	if e.limits.DiskMB > 0 {
		e.disk = newDiskMeter(e.limits, e.tree)
	}
	if !e.startInCgroup(attr, start) {
		e.leader, err = start()
		if err != nil {
			return 0, err
		}
	}
	if e.limits.Processes > 0 {
		e.lowerPriority(niceness)
	}

	ctx, cancel := context.WithCancel(context.Background())
	e.stopWatching = cancel
	// Each watcher has a goroutine, so that a slow measurement delays no other.
	if e.limits.MemoryMB > 0 || e.limits.Processes > 0 || e.disk != nil {
		e.watch(ctx, e.takeCensus)
	}
	if e.cgroup == nil && (e.limits.MemoryMB > 0 || e.limits.Processes > 0) {
		e.watch(ctx, newMemoryMeter(e.limits, e.tree).look)
	}
	if e.disk != nil {
		e.watch(ctx, func() (Breach, time.Duration) { return e.disk.look(ctx), diskInterval })
	}
	return e.leader, nil
}

// startInCgroup reports whether it has started the process. It fails on a kernel before 5.7, or
// under a filter that forbids clone3. The limits then hold all the same, by measurement.
func (e *Enforcer) startInCgroup(attr *syscall.SysProcAttr, start func() (int, error)) bool {
	if e.cgroupParent == "" {
		return false
	}
	group, err := createCgroup(e.cgroupParent, e.limits)
	if err != nil {
		return false
	}
	attr.UseCgroupFD, attr.CgroupFD = true, int(group.dir.Fd())
	e.leader, err = start()
	attr.UseCgroupFD = false
	if err != nil {
		group.remove()
		return false
	}
	e.cgroup = group
	return true
}

// watch calls look, after each pause that it asks for, until it finds a breach or ctx ends.
func (e *Enforcer) watch(ctx context.Context, look func() (Breach, time.Duration)) {
	e.watchers.Go(func() {
		breach, pause := None, firstLook
		for breach == None {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				breach, pause = look()
			}
		}
		e.breach.CompareAndSwap(int32(None), int32(breach))
		e.kill()
	})
}

func (e *Enforcer) takeCensus() (Breach, time.Duration) {
	before := len(e.tree.members())
	count := len(e.tree.refresh())
	if count > crowd {
		e.lowerPriority(crowdNiceness)
	}
	switch {
	case e.cgroup != nil:
		return e.cgroup.breach(), censusInterval
	case e.limits.Processes > 0 && count > e.limits.Processes:
		return Processes, 0
	case count > before:
		return None, busyCensusInterval
	}
	return None, censusInterval
}

// lowerPriority reaches each process group in the tree, since a service or a daemon has its own.
// It goes by groups because a process's own id names only one of its threads.
func (e *Enforcer) lowerPriority(nice int) {
	groups := map[int]bool{e.leader: true}
	for _, pid := range e.tree.members() {
		group, err := syscall.Getpgid(pid)
		if err == nil && group != e.tree.root {
			groups[group] = true
		}
	}
	for group := range groups {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, group, nice) // the group may have ended, or be lower already
	}
}

// kill leaves to the supervisor any process that is born meanwhile. Errors mean that a process has gone.
func (e *Enforcer) kill() {
	_ = syscall.Kill(-e.leader, syscall.SIGKILL)
	if e.cgroup != nil {
		e.cgroup.kill()
	}
	for _, pid := range e.tree.refresh() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// Finish returns the limit that the tree has passed, if any, and the huge files that it has
// created. Call it once the tree is gone.
func (e *Enforcer) Finish() (breach Breach, huge HugeFiles) {
	e.stopWatching()
	e.watchers.Wait()
	breach = Breach(e.breach.Load())
	if e.cgroup != nil {
		defer e.cgroup.remove()
		if breach == None {
			breach = e.cgroup.breach()
		}
	}
	if e.disk == nil {
		return breach, huge
	}
	defer e.disk.close()
	if breach == None {
		e.tree.forget()
		breach = e.disk.look(context.Background()) // a command can write much between two looks
	}
	if breach == Disk || breach == FullDisk {
		huge = HugeFiles{
			Deleted: e.disk.deleteRunawayFiles(), InWorkDir: e.disk.hugeNewFiles(e.limits.WorkDir, anyFile),
		}
	}
	return breach, huge
}
