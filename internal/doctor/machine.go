package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/disk"
	"github.com/openswarm/openswarm/internal/engine"
)

// These are minor versions of git 2. An older one than oldestGit would read the user's
// config where it must not, and one older than mergingGit cannot merge without a checkout.
const oldestGit, mergingGit = 32, 38

func (e *exam) checkGit(ctx context.Context, n *notes) {
	version, err := e.workspaces.Version(ctx)
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // one that cannot be read counts as too old
	install := fmt.Sprintf("install git 2.%d or later, and put it on PATH", mergingGit)
	switch {
	case err != nil:
		n.fail(err.Error(), install)
	case major <= 2 && minor < oldestGit:
		n.fail(version+" is too old", install)
	case major == 2 && minor < mergingGit:
		n.warn(version+" cannot merge subtasks or a base that has moved", install)
	default:
		n.pass(version)
	}
}

func (e *exam) checkSandbox(_ context.Context, n *notes) {
	switch confinement, demand := engine.Confinement(e.cfg), e.cfg.Sandbox.Demand(); {
	case confinement.Mode == config.SandboxOff:
		n.warn("it is off, so agents and tests can reach all that you can", "set sandbox.mode to auto")
	case confinement.Backend != "":
		n.pass(confinement.Backend)
	case demand != "":
		n.fail(demand+", so nothing starts", confinement.Warning)
	default:
		n.warn("none works here", confinement.Warning)
	}
}

func (e *exam) checkDisk(_ context.Context, n *notes) {
	free, err := disk.FreeMB(e.location.Home)
	room := fmt.Sprintf("%d MB free for %s", free, e.location.Home)
	switch wanted := e.cfg.Node.MinFreeDiskMB; {
	case err != nil:
		n.fail(err.Error(), "set OPENSWARM_HOME to a folder that you can write")
	case free < wanted:
		n.fail(room+", so no run starts", fmt.Sprintf("free %d MB more, or lower node.minFreeDiskMb", wanted-free))
	default:
		n.pass(room)
	}
}

func (e *exam) checkDatabase(ctx context.Context, n *notes) {
	app, err := daemon.Open(ctx, e.location, e.cfg)
	if err != nil {
		n.fail("it cannot be opened", err.Error())
		return
	}
	defer app.Close()
	status, err := app.Control.Status(ctx)
	if err = errors.Join(err, app.Verify(context.WithoutCancel(ctx))); err != nil {
		n.fail("it cannot be read", err.Error())
		return
	}
	kind, tasks := "SQLite", 0
	if e.cfg.Database.URL != "" {
		kind = "PostgreSQL"
	}
	for _, count := range status.Counts {
		tasks += count
	}
	n.pass(fmt.Sprintf("%s; tasks: %d", kind, tasks))

	if n.subject = "daemon"; !status.DaemonRuns() {
		n.skip("not running; `openswarm start` or `openswarm service install` starts it")
		return
	}
	n.pass("running")
	for _, problem := range status.Problems {
		n.warn("it has trouble with "+problem.Subject, problem.Text)
	}
}
