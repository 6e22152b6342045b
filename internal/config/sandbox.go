package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/egress"
)

// The values of the sandbox's Mode, of which "required" is the same as the default, and of its Network.
const (
	sandboxAuto   = "auto"
	SandboxOff    = "off"
	networkClosed = "closed"
	NetworkOpen   = "open"
)

// Sandbox says how agents, setup and tests are confined.
type Sandbox struct {
	Mode string `oneOf:"auto required off" yaml:"mode"`
	// Read and Write are absolute paths.
	Read    OneOrMany `yaml:"read"`
	Write   OneOrMany `yaml:"write"`
	Network string    `oneOf:"closed open" yaml:"network"`
	NetworkGrants
	TestNetwork bool          `yaml:"testNetwork"`
	Limits      SandboxLimits `yaml:"limits"`
}

// NetworkGrants open parts of a closed network, overall or for a project.
type NetworkGrants struct {
	// Allow has entries that [egress.ParseRule] takes.
	Allow OneOrMany `yaml:"allow"`
	// Web names the roles that get the public web.
	Web OneOrMany `yaml:"web"`
}

// ClosesNetwork reports whether each process gets a network of its own.
func (s Sandbox) ClosesNetwork() bool { return s.Mode != SandboxOff && s.Network != NetworkOpen }

// Allowlist returns the rules of Allow.
func (g NetworkGrants) Allowlist() egress.Allowlist {
	var rules egress.Allowlist
	for _, entry := range g.Allow {
		if rule, err := egress.ParseRule(entry); err == nil { // a config with a bad one is not loaded
			rules = append(rules, rule)
		}
	}
	return rules
}

// Files returns the paths of the config and its .env, whether or not they exist.
func (c *Config) Files() []string {
	return []string{c.file, Location{File: c.file}.EnvFile()}
}

func (r *reader) validateSandbox() {
	sandbox := &r.cfg.Sandbox
	sandbox.Mode = cmp.Or(sandbox.Mode, sandboxAuto)
	if sandbox.Mode == SandboxOff && sandbox.Network == networkClosed {
		r.fail("sandbox.network", noNetworkWithoutSandbox)
	}
	sandbox.Network = cmp.Or(sandbox.Network, networkClosed)
	r.validateNetworkGrants("sandbox", sandbox.NetworkGrants)
	r.validateOpenedPaths("sandbox.read", sandbox.Read)
	r.validateOpenedPaths("sandbox.write", sandbox.Write)
	if sandbox.Mode == SandboxOff && !sandbox.TestNetwork {
		r.fail("sandbox.testNetwork", noNetworkWithoutSandbox)
	}
}

const noNetworkWithoutSandbox = "only the sandbox can close the network, and sandbox.mode is off; change one of the two"

func (r *reader) validateNetworkGrants(block string, grants NetworkGrants) {
	for i, entry := range grants.Allow {
		if _, err := egress.ParseRule(entry); err != nil {
			r.fail(fmt.Sprintf("%s.allow[%d]", block, i), "%q: %v", entry, err)
		}
	}
	for i, role := range grants.Web {
		if strings.ContainsAny(role, "*., ") || slices.Contains([]string{"true", "false", "setup", "tests"}, role) {
			r.fail(fmt.Sprintf("%s.web[%d]", block, i),
				`%q is no role of an agent; list roles, as in [worker, testing], or put hosts or "*" under allow`, role)
		}
	}
}

func (r *reader) validateOpenedPaths(list string, paths []string) {
	for i := range paths {
		key := fmt.Sprintf("%s[%d]", list, i)
		var err error
		paths[i], err = absolute(paths[i], r.dir)
		if err != nil {
			r.fail(key, "%v", err)
		} else if _, err := os.Stat(paths[i]); err != nil {
			r.fail(key, "%s does not exist; create it, or correct the path", paths[i])
		}
	}
}
