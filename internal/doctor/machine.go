package doctor

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/disk"
)

// These are minor versions of git 2. An older one than oldestGit would read the user's
// config where it must not, and one older than mergingGit cannot merge without a checkout.
const oldestGit, mergingGit = 32, 38

func (e *exam) checkGit(ctx context.Context, n *notes) {
	version, err := e.workspaces.Git.Version(ctx)
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // one that cannot be read counts as too old
	install := fmt.Sprintf("install git 2.%d or later, and put it on PATH", mergingGit)
	switch {
	case err != nil:
		n.Fail(err.Error(), install)
	case major <= 2 && minor < oldestGit:
		n.Fail(version+" is too old", install)
	case major == 2 && minor < mergingGit:
		n.Warn(version+" cannot merge subtasks or a base that has moved", install)
	default:
		n.Pass(version)
	}
}

func (e *exam) checkSandbox(_ context.Context, n *notes) {
	box, err := confinement.Sandbox(e.cfg)
	switch {
	case err != nil:
		n.Fail("it cannot be had", err.Error())
		return
	case box == nil:
		n.Warn("it is off, so agents and tests can reach all that you can", "set sandbox.mode to auto")
		return
	case e.cfg.Sandbox.ClosesNetwork():
		n.Pass(box.Name() + ", with the network closed")
	default:
		n.Warn(box.Name()+", but the network is open, so "+confinement.OpenNetwork.Risk,
			"remove sandbox.network, and list what is needed in sandbox.allow")
	}
	if err := box.CheckBubblewrap(); err != nil {
		n.Warn("Landlock stands in for bubblewrap, and gives no private /tmp", err.Error())
	}
	for _, warning := range confinement.Warnings(e.cfg) {
		n.Warn("not every client can reach all that is allowed", warning)
	}
}

func (e *exam) checkDisk(_ context.Context, n *notes) {
	free, err := disk.FreeMB(e.location.Home)
	room := fmt.Sprintf("%d MB free for %s", free, e.location.Home)
	switch wanted := e.cfg.Node.MinFreeDiskMB; {
	case err != nil:
		n.Fail(err.Error(), "set OPENSWARM_HOME to a folder that you can write")
	case free < wanted:
		n.Fail(room+", so no run starts", fmt.Sprintf("free %d MB more, or lower node.minFreeDiskMb", wanted-free))
	default:
		n.Pass(room)
	}
	n.subject = "limits"
	if runtime.GOOS != "linux" {
		n.Skip("they need Linux")
		return
	}
	n.Pass(describeLimits(e.cfg.Sandbox.Limits))
}

func describeLimits(limits config.SandboxLimits) string {
	amount := func(value int, unit string) string {
		if value == 0 {
			return "unlimited"
		}
		return strconv.Itoa(value) + unit
	}
	return fmt.Sprintf("for each task: memory %s, processes %s, disk %s",
		amount(limits.MemoryMB, " MB"), amount(limits.Processes, ""), amount(limits.DiskMB, " MB"))
}

func (e *exam) checkDatabase(ctx context.Context, n *notes) {
	app, err := daemon.Open(ctx, e.location, e.cfg)
	if err != nil {
		n.Fail("it cannot be opened", err.Error())
		return
	}
	defer app.Close()
	status, err := app.Control.Status(ctx)
	damage := app.Verify(context.WithoutCancel(ctx))
	if err := errors.Join(err, damage); err != nil {
		n.Fail("it cannot be read", err.Error())
		return
	}
	kind, tasks := "SQLite", 0
	if e.cfg.Database.URL != "" {
		kind = "PostgreSQL"
	}
	for _, count := range status.Counts {
		tasks += count
	}
	n.Pass(fmt.Sprintf("%s; tasks: %d", kind, tasks))

	n.subject = "daemon"
	if !status.DaemonRuns() {
		n.Skip("not running; `openswarm start` or `openswarm service install` starts it")
		return
	}
	n.Pass("running")
	for _, problem := range status.Problems {
		n.Warn("it has trouble with "+problem.Subject, problem.Text)
	}
}
