package execenv

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/safefs"
)

// A replay is sealed off from its project's future: the person's checkout has it, and so do the code host and, in the
// project's later releases, every package registry.

// sealPaths returns the opened paths that the task may have. A replay gets none that overlaps its checkout.
func (e Env) sealPaths(opened []string) []string {
	if !e.Task.IsReplay() {
		return opened
	}
	return slices.DeleteFunc(slices.Clone(opened), func(path string) bool {
		return safefs.Within(strings.TrimSuffix(path, "/"), e.Task.Path) || safefs.Within(e.Task.Path, path)
	})
}

// sealHosts returns the allowed hosts that a process may reach. In a replay, an agent gets none, and tests
// only the servers on this machine, such as their database.
func (e Env) sealHosts(allowed egress.Allowlist, needs Needs) egress.Allowlist {
	if !e.Task.IsReplay() || (needs.isScript && (e.Unsealed || needs.downloads)) {
		return allowed
	}
	return slices.DeleteFunc(allowed, func(rule egress.Rule) bool {
		address, _ := netip.ParseAddr(rule.Host) // a name gives the zero address
		return !needs.isScript || !rule.Direct || (rule.Host != "localhost" && !address.IsLoopback())
	})
}
