package execenv

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/cachedir"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Needs are what one agent, or the project's commands, need of the sandbox beyond what every process gets.
type Needs struct {
	Home              string
	ReadOnly, Offline bool
	// Read, Write, Programs and Frozen are as in [sandbox.Policy].
	Read, Write, Programs, Frozen []string
	// Services run beside each of the processes.
	Services []recipe.Service
	// Hosts are as in [proc.Spec]. Web opens the public web.
	Hosts []string
	Web   bool
	// isScript says that the processes are the project's own commands.
	isScript bool
	// downloads says that they are its setup or its teardown.
	downloads bool
}

// AddProgram opens a program that the config names, and the files among its arguments, such as the script of an
// interpreter.
func (n *Needs) AddProgram(program string, args []string) {
	scripts := sandbox.Scripts(args)
	n.Read = append(n.Read, scripts...)
	n.Programs = slices.Concat(n.Programs, []string{program}, scripts)
}

// Launcher starts processes, in a sandbox or without one.
type Launcher struct {
	Run func(context.Context, proc.Spec) error
	// Cell is nil without a sandbox.
	Cell *sandbox.Cell
}

// Explain returns a hint if output shows that the sandbox has refused a process something, and else "".
func (l Launcher) Explain(output string) string {
	if l.Cell == nil {
		return ""
	}
	return l.Cell.Explain(output)
}

func (l Launcher) withRealPaths(output string) string {
	if l.Cell == nil {
		return output
	}
	return l.Cell.WithRealPaths(output)
}

func (l Launcher) networkReport() egress.Report {
	if l.Cell == nil {
		return egress.Report{}
	}
	return l.Cell.NetworkReport()
}

// Launcher returns what starts processes with the given needs. Its error is a [*flow.StageError] if the sandbox
// that the config asks for cannot be had.
func (e Env) Launcher(ctx context.Context, needs Needs, log *tasklog.Writer) (Launcher, error) {
	launcher, err := e.confine(ctx, needs)
	if err != nil || len(needs.Services) == 0 {
		return launcher, err
	}
	runAlone := launcher.Run
	launcher.Run = func(ctx context.Context, spec proc.Spec) error {
		return e.runWithServices(ctx, needs, runAlone, spec, log)
	}
	return launcher, nil
}

func (e Env) confine(ctx context.Context, needs Needs) (Launcher, error) {
	cfg := e.Config()
	box, err := confinement.Sandbox(cfg)
	if err != nil {
		return Launcher{}, flow.NeedsPerson(task.ReasonInternal, "On this machine, %v", err)
	}
	if box == nil {
		return Launcher{Run: e.runUnconfined}, nil
	}
	gitConfig, err := e.writeGitConfig(ctx)
	if err != nil {
		return Launcher{}, err
	}
	policy := e.policy(cfg, needs)
	policy.Read = append(policy.Read, gitConfig)
	cell := box.Cell(e.Runner, policy)
	run := func(ctx context.Context, spec proc.Spec) error {
		spec.Env = append(e.Access().withBin(spec.Env), "GIT_CONFIG_GLOBAL="+gitConfig)
		spec.Limits = e.limits(cfg)
		if !e.Clean {
			inUse, err := cachedir.Use(ctx, e.SharedCache())
			if err != nil {
				return err
			}
			defer inUse.Close()
		}
		err := cell.Run(ctx, spec)
		if refused := cell.NetworkReport().Refused; len(refused) > 0 && e.OnRefused != nil {
			e.OnRefused(context.WithoutCancel(ctx), e.Task.ID, refused)
		}
		return err
	}
	return Launcher{Run: run, Cell: cell}, nil
}

func (e Env) runUnconfined(ctx context.Context, spec proc.Spec) error {
	spec.Env = e.Access().withBin(spec.Env)
	if e.Clean {
		spec.Env = append(spec.Env, "TMPDIR="+e.Private("tmp"))
	}
	spec.Limits = e.limits(e.Config())
	return e.Runner.Run(ctx, spec)
}

func (e Env) policy(cfg *config.Config, needs Needs) sandbox.Policy {
	policy := sandbox.Policy{
		Read:     slices.Concat(e.sealPaths(cfg.Sandbox.Read), needs.Read, e.Access().Read, []string{e.Dir(), e.commandsHome()}),
		Write:    slices.Concat(e.sealPaths(cfg.Sandbox.Write), needs.Write, e.Access().Write),
		Programs: needs.Programs, Frozen: needs.Frozen,
		Hidden:  append(cfg.Files(), e.Home),
		Private: []string{e.Task.Path, cfg.Env["SSH_AUTH_SOCK"]},
		Home:    needs.Home, Tmp: e.Private("tmp"), Cache: e.SharedCache(),
		Network: e.network(cfg, needs),
	}
	if e.Folder == nil {
		policy.Read = append(policy.Read, e.Worktree.BorrowedDirs()...)
	}
	if e.Clean {
		policy.Cache, policy.FixedCachePath = e.Private("cache"), true
		policy.Unhide, policy.StartUnhidden = e.Dir(), needs.isScript // the data directory is usually hidden
		policy.Read = append(policy.Read, e.Worktree.OwnObjects())
	}
	if !needs.ReadOnly {
		policy.Write = append(policy.Write, e.Dir())
	}
	for _, project := range cfg.AllowedProjects() {
		policy.Private = append(policy.Private, project.Path)
	}
	return policy
}

func (e Env) network(cfg *config.Config, needs Needs) sandbox.Network {
	network := confinement.Network(cfg, e.NetworkGrants())
	network.Allowed = append(e.sealHosts(network.Allowed, needs), egress.Rules(needs.Hosts...)...)
	if needs.Web {
		network.Allowed = append(network.Allowed, egress.PublicWeb)
	}
	if needs.Offline {
		network.Mode = sandbox.NoNetwork
	}
	return network
}

// limits returns the limits on the task's next process.
// A task runs one process at a time, so they bound the whole task too.
func (e Env) limits(cfg *config.Config) limit.Limits {
	configured := cfg.Sandbox.Limits
	limits := limit.Limits{
		MemoryMB: configured.MemoryMB, Processes: configured.Processes, DiskMB: configured.DiskMB,
		OwnDirs:     []string{workspace.TaskDir(e.Home, e.Task.ID)},
		ScratchDirs: []string{e.Private()},
		SharedDirs:  []string{e.SharedCache()},
	}
	switch {
	case e.Folder != nil:
		limits.OwnDirs = append(limits.OwnDirs, e.Dir())
	case !e.Clean:
		limits.WorkDir = e.Dir()
	}
	return limits
}

// writeGitConfig writes the file that stands in for the user's own, which may hold credentials and commands.
func (e Env) writeGitConfig(ctx context.Context) (path string, err error) {
	path = filepath.Join(workspace.TaskDir(e.Home, e.Task.ID), "private", "gitconfig")
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return path, nil
	}
	identity := git.OwnIdentity()
	if e.Folder == nil {
		// A teardown must work even when the user's checkout is long gone.
		if checkout, err := e.Workspaces.Inspect(ctx, e.Task.Path); err == nil {
			identity = checkout.Identity
		}
	}
	if err := ctx.Err(); err != nil { // which may be why the identity could not be read
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(identity.GitConfig()), 0o600)
}
