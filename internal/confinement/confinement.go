// Package confinement decides which sandbox and which network a config gives to agents and commands on this machine.
package confinement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/egress/registries"
	"github.com/openswarm/openswarm/internal/sandbox"
)

// Sandbox returns the sandbox for cfg, or nil if that turns it off. If this machine cannot confine all that cfg asks
// for, the error is a [*Shortfall].
func Sandbox(cfg *config.Config) (*sandbox.Sandbox, error) {
	if cfg.Sandbox.Mode == config.SandboxOff {
		return nil, nil
	}
	box, err := sandbox.Find()
	if err != nil {
		return nil, &Shortfall{cause: err, Concession: NoSandbox}
	}
	if cfg.Sandbox.ClosesNetwork() {
		if err := box.CheckNetwork(); err != nil {
			return nil, &Shortfall{cause: err, Concession: OpenNetwork}
		}
	}
	return &box, nil
}

// Check returns a [*config.Error] if no agent may start under cfg.
func Check(cfg *config.Config) error {
	if _, err := Sandbox(cfg); err != nil {
		return &config.Error{Problems: []string{err.Error()}}
	}
	return nil
}

// Lacking returns what this machine cannot confine of all that cfg asks for, or nil.
func Lacking(cfg *config.Config) *Shortfall {
	_, err := Sandbox(cfg)
	shortfall, _ := errors.AsType[*Shortfall](err)
	return shortfall
}

// Shortfall says that this machine cannot confine the file system, or the network.
type Shortfall struct { //nolint:errname // It is mostly used as a finding, not as an error.
	cause error
	// Concession is the least that the user must accept to go on without.
	Concession Concession
}

// Problem says what is missing, and ends with the commands that supply it.
func (s *Shortfall) Problem() string {
	return fmt.Sprintf("no agent can start, since %s: %v", s.Concession.missing, s.cause)
}

func (s *Shortfall) Error() string {
	return fmt.Sprintf("%s\nOr put `%s` in the config, or that key in its sandbox block. Then %s.",
		s.Problem(), s.Concession.Line(), s.Concession.Risk)
}

// Concession is a setting of the sandbox that accepts less protection.
type Concession struct {
	Mode, Network string
	// Risk is a clause that says what follows from it.
	Risk    string
	missing string
}

// The concessions, the lesser first.
var (
	OpenNetwork = Concession{
		Network: config.NetworkOpen, missing: "the network cannot be closed",
		Risk: "agents can send your code anywhere, and reach every server that this machine can",
	}
	NoSandbox = Concession{
		Mode: config.SandboxOff, missing: "there is no sandbox",
		Risk: "agents and tests can read, change and reach all that you can",
	}
)

// Line returns the concession as a line of the config.
func (c Concession) Line() string {
	if c.Mode != "" {
		return "sandbox: {mode: " + c.Mode + "}"
	}
	return "sandbox: {network: " + c.Network + "}"
}

// Apply makes the concession in cfg, for as long as that is in memory.
func (c Concession) Apply(cfg *config.Config) {
	cfg.Sandbox.Mode = cmp.Or(c.Mode, cfg.Sandbox.Mode)
	cfg.Sandbox.Network = cmp.Or(c.Network, cfg.Sandbox.Network)
}

// Network returns the network that every process of a project has. Outside a project, own is zero.
func Network(cfg *config.Config, own config.NetworkGrants) sandbox.Network {
	getenv := func(name string) string { return cfg.Env[name] }
	network := sandbox.Network{Mode: sandbox.OpenNetwork, Mirrors: registries.Settings(getenv)}
	if cfg.Sandbox.ClosesNetwork() {
		network.Mode = sandbox.FilteredNetwork
		network.Allowed = slices.Concat(cfg.Sandbox.Allowlist(), own.Allowlist(),
			egress.Rules(registries.URLs(getenv)...))
	}
	return network
}

// GrantsWeb reports whether the config gives the public web to an agent that goes by any of roles.
func GrantsWeb(cfg *config.Config, own config.NetworkGrants, roles ...string) bool {
	isGranted := func(role string) bool {
		return slices.ContainsFunc(roles, func(own string) bool { return strings.EqualFold(own, role) })
	}
	return slices.ContainsFunc(slices.Concat(cfg.Sandbox.Web, own.Web), isGranted) ||
		slices.Contains(slices.Concat(cfg.Sandbox.Allowlist(), own.Allowlist()), egress.PublicWeb)
}

// Warnings lists the entries of the config that this machine can honour only in part.
func Warnings(cfg *config.Config) []string {
	box, err := Sandbox(cfg)
	if err != nil || !cfg.Sandbox.ClosesNetwork() {
		return nil
	}
	allowed := Network(cfg, config.NetworkGrants{}).Allowed
	for _, project := range cfg.Projects {
		allowed = append(allowed, project.Sandbox.Allowlist()...)
	}
	indirect := box.Indirect(allowed)
	if len(indirect) == 0 {
		return nil
	}
	return []string{"only clients that use the sandbox's proxy can reach " + strings.Join(indirect, ", ") +
		", since this system refuses OpenSwarm a user namespace; on Ubuntu, " +
		"the AppArmor profile in its .deb allows one"}
}
