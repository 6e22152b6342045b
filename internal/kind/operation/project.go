package operation

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/projectcopy"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// projectFor returns the project that the operation reads if the named squad does it, or "".
func (s *stage) projectFor(ctx context.Context, squadName string) string {
	request := s.record.Request
	if request.Project == "" && request.ClientDir != "" && squad.In(s.Engine.Home).NeedsProject(ctx, squadName) {
		return request.ClientDir
	}
	return request.Project
}

// pinToCheckout keeps an operation that reads a checkout on the machine where it was asked for,
// since no other has that checkout's branch and uncommitted changes.
func pinToCheckout(t *store.Task, project string) {
	if project != "" && git.IsLocalAddress(project) {
		t.Options.Site = t.Progress.AskedSite
	}
}

func (s *stage) projectCopy() string { return filepath.Join(s.env.Dir(), squad.ProjectFolder) }

// copyProject puts a fresh copy of the operation's project into its folder.
func (s *stage) copyProject(ctx context.Context) error {
	path := s.record.Request.Project
	if site := s.Task.Options.Site; site != "" && site != s.Engine.Store.Site() {
		return &flow.StageError{Recovery: flow.Requeue, Reason: task.Reasonf(task.ReasonOtherMachine,
			"It goes on where it was dispatched, since that machine has the checkout %s.", path)}
	}
	project, allowed := s.env.Config().ProjectOfCheckout(path)
	if !allowed {
		return flow.NeedsPerson(task.ReasonNoProject, "%v.", NotAllowed(path))
	}
	if err := safefs.RemoveAll(s.projectCopy()); err != nil { // a crash may have left one
		return err
	}
	workspaces := s.Machine.Workspaces
	copier := projectcopy.Copier{Git: workspaces.Git, Secrets: s.Engine.Secrets}
	s.Log.Printf("Copying %s to %s/.\n", path, squad.ProjectFolder)
	if project.URL == "" {
		return copier.FromCheckout(ctx, path, s.projectCopy())
	}
	checkout, err := workspaces.Inspect(ctx, path)
	if err != nil {
		return err
	}
	start := mirror.Start{Checkout: checkout, Branch: project.BaseBranch}
	if repository, hosted := s.Hosts.Repo(checkout.Origin...); hosted {
		start.Token = repository.Token()
	}
	return copier.FromOrigin(ctx, start, s.projectCopy())
}

// removeProjectCopy keeps the copy from outlasting the agent's call, so that no snapshot or later operation has it.
func (s *stage) removeProjectCopy() {
	if err := safefs.RemoveAll(s.projectCopy()); err != nil {
		s.Log.Printf("The copy of the project stays, and may be deleted: %v.\n", err)
	}
}

// NotAllowed returns the error for an operation that would read a repository which the config does not allow.
func NotAllowed(path string) error {
	return fmt.Errorf("%s is not an allowed project, so no squad gets a copy of it; add it to "+
		"autonomous.allowedProjects in the config, or dispatch with another project, or with the project %q for no copy",
		path, squad.NoProject)
}
