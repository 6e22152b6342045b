package config

import (
	"fmt"
	"os"
)

// The modes of the sandbox.
const (
	sandboxAuto     = "auto"
	sandboxRequired = "required"
	SandboxOff      = "off"
)

// Sandbox says how agents, setup and tests are confined.
type Sandbox struct {
	Mode string `oneOf:"auto required off" yaml:"mode"`
	// Read and Write are absolute paths.
	Read        OneOrMany `yaml:"read"`
	Write       OneOrMany `yaml:"write"`
	TestNetwork bool      `yaml:"testNetwork"`
}

// Demand words the setting that forbids running without a sandbox, if there is one.
func (s Sandbox) Demand() string {
	switch {
	case s.Mode == sandboxRequired:
		return "sandbox.mode is required"
	case !s.TestNetwork:
		return "sandbox.testNetwork is false"
	}
	return ""
}

// Files returns the paths of the config and its .env, whether or not they exist.
func (c *Config) Files() []string {
	return []string{c.file, Location{File: c.file}.EnvFile()}
}

func (r *reader) validateSandbox() {
	sandbox := &r.cfg.Sandbox
	if sandbox.Mode == "" {
		sandbox.Mode = sandboxAuto
	}
	r.validateOpenedPaths("sandbox.read", sandbox.Read)
	r.validateOpenedPaths("sandbox.write", sandbox.Write)
	if sandbox.Mode == SandboxOff && !sandbox.TestNetwork {
		r.fail("sandbox.testNetwork", "only the sandbox can close the network, and sandbox.mode is off; change one of the two")
	}
}

func (r *reader) validateOpenedPaths(list string, paths []string) {
	for i := range paths {
		key := fmt.Sprintf("%s[%d]", list, i)
		var err error
		if paths[i], err = absolute(paths[i], r.dir); err != nil {
			r.fail(key, "%v", err)
		} else if _, err := os.Stat(paths[i]); err != nil {
			r.fail(key, "%s does not exist; create it, or correct the path", paths[i])
		}
	}
}
