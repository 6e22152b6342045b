package backend

import (
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/sandbox"
)

// policy returns what the agent may reach during a call whose scratch folder is dir.
func (r Runtime) policy(dir string, site harness.Site) sandbox.Policy {
	cfg := r.Premises.Config
	policy := sandbox.Policy{
		Read:    slices.Concat(cfg.Sandbox.Read, []string{r.Premises.Repository}),
		Write:   slices.Concat(cfg.Sandbox.Write, []string{site.StateDir}),
		Hidden:  slices.Concat(cfg.Files(), r.Premises.Hidden),
		Private: []string{cfg.Env["SSH_AUTH_SOCK"]},
		Home:    filepath.Join(dir, "home"), Tmp: filepath.Join(dir, "tmp"), Cache: filepath.Join(dir, "cache"),
		Network: confinement.Network(cfg, config.NetworkGrants{}),
	}
	if r.Agent.Adapter == config.AdapterCommand {
		argv := cfg.Adapters.Command.Argv
		scripts := sandbox.Scripts(argv[1:])
		policy.Read, policy.Programs = append(policy.Read, scripts...), slices.Concat(argv[:1], scripts)
	}
	return policy
}
