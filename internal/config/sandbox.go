package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// The modes of the sandbox.
const (
	SandboxAuto     = "auto"
	SandboxRequired = "required"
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
	case s.Mode == SandboxRequired:
		return "sandbox.mode is required"
	case !s.TestNetwork:
		return "sandbox.testNetwork is false"
	}
	return ""
}

// Files returns the paths of the config and its .env, whether or not they exist.
func (c *Config) Files() []string {
	return []string{c.file, filepath.Join(filepath.Dir(c.file), ".env")}
}

func (r *reader) validateSandbox() {
	sandbox := &r.cfg.Sandbox
	if sandbox.Mode == "" {
		sandbox.Mode = SandboxAuto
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

func (r *reader) validateCopied(list string, paths []string) {
	for i, path := range paths {
		if !filepath.IsLocal(path) {
			r.fail(fmt.Sprintf("%s[%d]", list, i), "%s is not inside the project; write it from the repository's root, such as .env.test", path)
		}
	}
}
