// Package sandbox confines agents and a project's commands, with bubblewrap where
// it works and else with Landlock. Everything is out of reach unless it is opened.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/openswarm/openswarm/internal/proc"
)

// The names of the backends.
const (
	Bubblewrap = "bubblewrap"
	Landlock   = "landlock"
)

// Sandbox is a way to confine processes.
type Sandbox struct {
	backend backend
}

type backend interface {
	name() string
	// launcher returns the arguments to put before a program's own. If it cannot
	// start the program, it exits 1 with a line that begins with complaint.
	launcher(v view, dir string) (argv []string, complaint string, err error)
	// tmpDir returns the name under which a process sees the folder that is its /tmp.
	tmpDir(private string) string
}

// Find returns the best sandbox that works on this machine, or an error that
// says why there is none. Only the first call tries them.
func Find() (Sandbox, error) { return find() }

var find = sync.OnceValues(func() (Sandbox, error) {
	bwrap, bwrapErr := findBubblewrap()
	if bwrapErr == nil {
		return Sandbox{backend: bwrap}, nil
	}
	ll, landlockErr := findLandlock()
	if landlockErr == nil {
		return Sandbox{backend: ll}, nil
	}
	return Sandbox{}, fmt.Errorf("%w, and %w", bwrapErr, landlockErr)
})

// Name returns [Bubblewrap] or [Landlock].
func (s Sandbox) Name() string { return s.backend.name() }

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
	// Offline closes the network.
	Offline bool
}

// Scripts returns those of a program's arguments that are files, such as the script of
// an interpreter. A [Policy] needs them in both Read and Programs.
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

	// These are those of the last process.
	user userDirs
	view view
}

// Cell returns a cell whose processes runner starts.
func (s Sandbox) Cell(runner *proc.Runner, policy Policy) *Cell {
	return &Cell{sandbox: s, runner: runner, policy: policy}
}

// Run is [proc.Runner.Run], confined. The variables in spec.Env that name the
// user's home, temporary folder and caches are replaced.
func (c *Cell) Run(ctx context.Context, spec proc.Spec) error {
	program, err := proc.Find(spec)
	if err != nil {
		return err
	}
	p, env := c.policy, parseEnvironment(spec.Env)
	if err := errors.Join(os.MkdirAll(p.Home, 0o700), os.MkdirAll(p.Tmp, 0o700), os.MkdirAll(p.Cache, 0o700)); err != nil {
		return err
	}
	c.user = userDirsIn(env)
	c.view = newView(p, c.user, env, program)
	c.furnish()
	c.redirect(env)

	launcher, complaint, err := c.sandbox.backend.launcher(c.view, spec.Dir)
	if err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	name := spec.Argv[0]
	spec.Argv = append(append(launcher, program), spec.Argv[1:]...)
	spec.Env, spec.Wrapped = env.list(), c.sandbox.Name() == Bubblewrap
	firstWords := watchFirstWords(&spec)
	err = c.runner.Run(ctx, spec)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 {
		if line, ok := firstWords.lineStarting(complaint); ok {
			return &proc.StartError{Program: name, Cause: errors.New(line)}
		}
	}
	return err
}
