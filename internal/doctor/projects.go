package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os/exec"
	"regexp"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/setup"
	"github.com/openswarm/openswarm/internal/workspace"
)

// usualProgram matches a command that starts with a toolchain's program, which no setup would install.
var usualProgram = regexp.MustCompile(`^(go|cargo|npm|npx|pnpm|yarn|bun|node|python3?|uv|make|mvn|gradle|dotnet|bundle)\s`)

func (e *exam) projectChecks() (checks []check) {
	for _, project := range e.cfg.AllowedProjects() {
		checks = append(checks, check{"project " + project.Name, func(ctx context.Context, n *notes) {
			e.checkRepository(ctx, n, project)
			e.checkCommands(ctx, n, project)
			e.checkWorkflow(ctx, n, project)
		}})
	}
	if len(checks) > 0 {
		return checks
	}
	return []check{{"projects", func(_ context.Context, n *notes) {
		n.warn("none is allowed, so the daemon has nothing to work on", "list repositories in autonomous.allowedProjects")
	}}}
}

func (e *exam) checkRepository(ctx context.Context, n *notes, project config.Project) {
	checkout, err := e.workspaces.Inspect(ctx, project.Path)
	if err != nil {
		n.fail(err.Error(), "see that `git status` works there for this user")
		return
	}
	repository, onGitHub := e.github.Repository(checkout.Origin...)
	base, err := e.workspaces.BaseBranch(ctx, workspace.Start{Checkout: checkout, Branch: project.BaseBranch, Token: repository.Token})
	if err != nil {
		failAtOrigin(n, "it has no base to start from", err)
		return
	}
	if onGitHub || project.URL != "" {
		if err := e.workspaces.CheckPush(ctx, checkout, repository.Token); err != nil {
			failAtOrigin(n, "nothing can be pushed", err)
			return
		}
	}
	if !onGitHub {
		n.pass("results are branches from " + base + " in " + project.Path)
	} else if err := repository.CheckAccess(ctx); err != nil {
		n.fail("its pull requests cannot be opened and watched", err.Error())
	} else {
		n.pass("results are pull requests into " + base + " of " + repository.FullName())
	}
}

func failAtOrigin(n *notes, what string, err error) {
	switch remote, isRemote := errors.AsType[*workspace.RemoteError](err); {
	case isRemote && remote.Denied:
		n.fail(what+": "+err.Error(), "give github.token or your own git credentials the right to read and write it; the daemon cannot type a password")
	case isRemote:
		n.fail(what+": "+err.Error(), "check the network, and the address of its origin")
	default:
		n.fail(what, err.Error())
	}
}

func (e *exam) checkCommands(ctx context.Context, n *notes, project config.Project) {
	var usual setup.Commands
	if root, err := e.workspaces.HeadFiles(ctx, project.Path); err == nil { // a project with a url has no files here
		usual, _ = setup.DetectCommands(ctx, root) // what cannot be read suggests nothing
		if attributes, _ := root.Read(ctx, ".gitattributes"); bytes.Contains(attributes, []byte("filter=lfs")) && !installed("git-lfs") {
			n.fail("it keeps files in Git LFS", "install git-lfs")
		}
	}
	test := cmp.Or(project.Test, usual.Test)
	for _, command := range []string{project.Setup, test} {
		if found := usualProgram.FindStringSubmatch(command + " "); found != nil && !installed(found[1]) {
			n.fail("`"+command+"` cannot run", "install "+found[1]+", and put it on PATH")
			return
		}
	}
	switch {
	case !e.cfg.Cast(project, config.Choice{}).Tester.Enabled:
		n.warn("the Tester is off, so its results are not tested", "set tester.enabled to true")
	case test == "" && project.URL != "":
		n.skip("its test command is looked for when a run starts")
	case test == "":
		n.warn("it has no test command, so its results are not tested", "set the project's test")
	case project.Setup == "" && usual.Setup != "":
		n.warn("`"+test+"` runs in a fresh worktree, without the dependencies", "set the project's setup to `"+usual.Setup+"`")
	default:
		n.pass("tested by `" + test + "`")
	}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (e *exam) checkWorkflow(ctx context.Context, n *notes, project config.Project) {
	if project.Workflow == "" {
		return
	}
	app, err := daemon.Open(ctx, e.location, e.cfg)
	if err != nil {
		return // the database's own check says so
	}
	defer app.Close()
	if _, err := app.Control.Definition(ctx, project.Workflow); err != nil {
		n.fail("its workflow cannot be followed", err.Error())
	}
}
