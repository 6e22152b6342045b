package doctor

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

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
		n.Warn("none is allowed, so the daemon has nothing to work on", "allow one with `openswarm project add PATH`")
	}}}
}

func (e *exam) checkRepository(ctx context.Context, n *notes, project config.Project) {
	checkout, err := e.workspaces.Inspect(ctx, project.Path)
	if err != nil {
		n.Fail(err.Error(), "see that `git status` works there for this user")
		return
	}
	repository, hosted := e.hosts.Repo(checkout.Origin...)
	token := e.hosts.Token(checkout.Origin...)
	base, err := e.workspaces.BaseBranch(ctx, mirror.Start{Checkout: checkout, Branch: project.BaseBranch, Token: token})
	if err != nil {
		e.failAtOrigin(n, "it has no base to start from", err)
		return
	}
	if hosted || project.URL != "" {
		if err := e.workspaces.Git.CheckPush(ctx, checkout, token); err != nil {
			e.failAtOrigin(n, "nothing can be pushed", err)
			return
		}
	}
	if !hosted {
		e.noteBranchesOnly(n, "results are branches from "+base+" in "+project.Path, checkout)
	} else if err := repository.CheckAccess(ctx); err != nil {
		n.Fail("its pull requests cannot be opened and watched", err.Error())
	} else {
		n.Pass("results are pull requests into " + base + " of " + repository.FullName())
	}
}

// noteBranchesOnly says why a project gets no pull requests. That is a warning only if they seem to be wanted.
func (e *exam) noteBranchesOnly(n *notes, results string, checkout git.Checkout) {
	why, advice, isMeant := e.hosts.WhyNoRepo(checkout.Origin...)
	finding := results + ", and no pull requests, since " + why
	if isMeant {
		n.Warn(finding, advice)
	} else {
		n.Pass(finding)
	}
}

func (e *exam) failAtOrigin(n *notes, what string, err error) {
	switch remote, isRemote := errors.AsType[*git.RemoteError](err); {
	case isRemote && remote.Denied:
		n.Fail(what+": "+err.Error(), "give "+e.hosts.TokenKeys()+
			" or your own git credentials the right to read and write it; the daemon cannot type a password")
	case isRemote:
		n.Fail(what+": "+err.Error(), "check the network, and the address of its origin")
	default:
		n.Fail(what, err.Error())
	}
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
		n.Fail("its workflow cannot be followed", err.Error())
	}
}
