// Package sandbox confines agents and a project's commands, with bubblewrap where
// it works and else with Landlock. Every file and host is out of reach unless it is opened.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/proc"
)

// Policy is what a process may reach, besides the system, the toolchains on its
// PATH and its own program. All paths are absolute.
type Policy struct {
	// Read and Write are files and folders. One that does not exist is left out.
	Read, Write []string
	// Frozen stays read-only inside a folder that is writable. Only bubblewrap can do that.
	Frozen []string
	// Programs are further ones that the process starts, by name or path.
	Programs []string
	// Hidden stays out of reach even inside a folder that is opened, but for what is
	// opened below it. So do Private and the user's home, unless Read or Write covers them.
	Hidden, Private []string

	// Home, Tmp and Cache stand in for the user's, and are created if need be.
	Home, Tmp, Cache string
	// FixedCachePath shows Cache under the same name wherever it is, since Go compiles a
	// module again when its path changes. Only bubblewrap can do that.
	FixedCachePath bool
	// Unhide is a folder that also appears under a name with no hidden folder in it, if its own name has one.
	// Many tools pass over a file below a hidden folder, as Express does when it serves one. With StartUnhidden, a
	// process that is to start in the folder starts under that name; any other can only read there.
	// Only bubblewrap can do that.
	Unhide        string
	StartUnhidden bool

	Network Network
}

// Scripts returns the arguments of a program that are files, such as the script of an interpreter.
// A [Policy] needs them in both Read and Programs.
func Scripts(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		info, err := os.Stat(arg)
		return err != nil || !filepath.IsAbs(arg) || !info.Mode().IsRegular()
	})
}

// Cell runs processes under one policy. It is not safe for concurrent use.
type Cell struct {
	sandbox Sandbox
	runner  *proc.Runner
	policy  Policy

	// These fields describe the last process.
	user     userDirs
	view     view
	forwards []egress.Forward
	report   egress.Report
}

// Cell returns a cell whose processes runner starts.
func (s Sandbox) Cell(runner *proc.Runner, policy Policy) *Cell {
	return &Cell{sandbox: s, runner: runner, policy: policy}
}

// Run is [proc.Runner.Run], confined. The variables in spec.Env that name the
// user's home, temporary folder and caches are replaced.
func (c *Cell) Run(ctx context.Context, spec proc.Spec) error {
	c.report = egress.Report{}
	program, err := proc.Find(spec)
	if err != nil {
		return err
	}
	p, env := c.policy, parseEnvironment(spec.Env)
	if err := os.MkdirAll(p.Home, 0o700); err != nil {
		return err
	}
	if err := os.MkdirAll(p.Tmp, 0o700); err != nil {
		return err
	}
	if err := os.MkdirAll(p.Cache, 0o700); err != nil {
		return err
	}
	if spec.Launches != "" {
		p.Programs = append(slices.Clip(p.Programs), spec.Launches)
	}
	c.user = userDirsIn(env)
	c.view = newView(p, c.user, env, program)
	if p.FixedCachePath && c.sandbox.Name() == Bubblewrap && c.view.accessTo("/tmp") == closed {
		c.view.cache = p.Cache
	}
	dir := c.unhide(spec.Dir)
	c.furnish()
	c.redirect(env)

	network, err := c.planNetwork(spec.Hosts, env)
	if err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	c.forwards = network.forwards
	if c.view.ownNetwork {
		c.view.hostsFile, err = writeHostsFile(filepath.Dir(p.Tmp), c.forwards)
		defer os.Remove(c.view.hostsFile)
	}
	if err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	wrapper, err := c.sandbox.backend.wrap(c.view, dir, network.plan)
	if err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	name := spec.Argv[0]
	spec.Argv = slices.Concat(wrapper, []string{program}, spec.Argv[1:])
	spec.Env, spec.Wrapped = env.list(), c.sandbox.Name() == Bubblewrap
	return c.runWrapped(ctx, name, spec, network)
}

// runWrapped tells a sandbox that cannot start the program with the given name from the program's own failure.
func (c *Cell) runWrapped(ctx context.Context, name string, spec proc.Spec, network *networkSetup) error {
	firstWords := watchFirstWords(&spec)
	var err error
	if c.view.ownNetwork {
		err = network.run(ctx, c.runner, spec)
	} else {
		err = c.runner.Run(ctx, spec)
	}
	if network.proxy != nil {
		c.report = network.proxy.Report()
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 {
		if line, ok := firstWords.complaint(); ok {
			return &proc.StartError{Program: name, Cause: errors.New(line)}
		}
	}
	return err
}

// NetworkReport returns what the cell's last process could not reach.
func (c *Cell) NetworkReport() egress.Report { return c.report }
