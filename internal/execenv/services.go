package execenv

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/internal/workspace"
)

// runWithServices starts the services of needs, and then the process, both by way of run.
func (e Env) runWithServices(
	ctx context.Context, needs Needs, run func(context.Context, proc.Spec) error, spec proc.Spec, log *tasklog.Writer,
) error {
	if !needs.Offline && !e.Config().Sandbox.ClosesNetwork() {
		lock, err := e.lockServices(ctx, log)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	services := proc.Services{Dir: e.Worktree.Dir, Forwarded: e.forwardedServers(needs), Withheld: e.agentsOwn(spec.Env)}
	for _, service := range needs.Services {
		services.All = append(services.All, proc.Service{Name: service.Name, Run: service.Run, Ready: service.Ready})
	}
	return services.Run(ctx, run, spec)
}

// agentsOwn returns the names of the given variables that the project's commands would not get.
// A service is the project's code, so like the tests it gets no model key.
func (e Env) agentsOwn(variables []string) (names []string) {
	common := e.Config().Env.ForChild()
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		isCommon := slices.ContainsFunc(common, func(other string) bool { return strings.HasPrefix(other, name+"=") })
		if name != "CI" && !strings.HasPrefix(name, "OPENSWARM_") && !isCommon {
			names = append(names, name)
		}
	}
	return names
}

// lockServices lets one task of a project have its services at a time. On an open network, processes share the
// machine's ports, so a gate could otherwise take the database of another task's Worker for its own.
func (e Env) lockServices(ctx context.Context, log *tasklog.Writer) (*flock.Flock, error) {
	path := workspace.CacheDir(e.Home, e.Task.Path) + "-services.lock"
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if locked, err := lock.TryLock(); locked || err != nil {
		return lock, err
	}
	log.Printf("Waiting for another task of the project to finish with its services.\n")
	_, err := lock.TryLockContext(ctx, lockInterval)
	return lock, err
}

// forwardedServers returns the entries of sandbox.allow that take a port of the processes' own loopback.
func (e Env) forwardedServers(needs Needs) []string {
	cfg := e.Config()
	if needs.Offline || !cfg.Sandbox.ClosesNetwork() {
		return nil
	}
	var servers []string
	for _, forward := range slices.Concat(cfg.Sandbox.Allowlist(), e.NetworkGrants().Allowlist()).Forwards() {
		if !forward.Alias && forward.Listen.Addr().IsLoopback() && !slices.Contains(servers, forward.To.String()) {
			servers = append(servers, forward.To.String())
		}
	}
	return servers
}
