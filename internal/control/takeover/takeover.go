// Package takeover lets a person finish a task by hand: it gives them the work as a branch, and hands their commits in.
package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/publish"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// branchPrefix comes before the task's id in the name of the person's branch.
	branchPrefix = "takeover/"
	// stopPatience bounds the wait for a task's agents to stop, and stopPoll is how often that is looked at.
	stopPatience, stopPoll = time.Minute, 20 * time.Millisecond
)

// Service answers this package's requests for one data directory.
type Service struct {
	core *control.Service
}

// For returns the service that works through core.
func For(core *control.Service) Service { return Service{core: core} }

// Branch is where a person finds the work of a task that they have taken over.
type Branch struct {
	Task string `json:"task"`
	Name string `json:"branch"`
	// Dir is the repository that has the branch.
	Dir string `json:"dir"`
}

func (b Branch) String() string {
	return fmt.Sprintf("The agents of %s are stopped, and its work is on a branch in %s:\n\n  git switch %s\n\n"+
		"Commit your edits there. `openswarm submit %[1]s` then takes them through the gates, and publishes them.",
		b.Task, b.Dir, b.Name)
}

// Checkout stops a task's agents, and puts its work on a new branch in the repository at dir, or else in the task's
// own. It changes no file there. Until the agents have had the task again, it returns the same branch.
func (s Service) Checkout(ctx context.Context, id, dir, by string) (Branch, error) {
	t, err := s.core.Find(ctx, id)
	if err != nil {
		return Branch{}, err
	}
	checkout, err := s.core.Workspaces().Inspect(ctx, cmp.Or(dir, t.Path))
	if err != nil {
		return Branch{}, asRefusal(err)
	}
	if checkout.AddressOnly {
		return Branch{}, control.Invalid("%s has no checkout; run `openswarm checkout %s --path DIR` with a clone of it",
			t.Project, t.ID)
	}
	if dir != "" && dir != t.Path && !s.isCloneOf(ctx, &t, checkout) {
		return Branch{}, control.Invalid("%s is no clone of %s; name one that is", dir, t.Project)
	}
	t, err = s.core.Engine().TakeOver(store.WithoutCommand(ctx), t.ID, by)
	if err != nil {
		return Branch{}, err
	}
	if given := t.Progress.Takeover; given.IsCurrent() && s.isStillThere(ctx, given, dir) {
		return Branch{Task: t.ID, Name: given.Branch, Dir: given.Dir}, nil
	}
	branch, err := s.handOut(ctx, t.ID, checkout)
	if err != nil {
		return Branch{}, asRefusal(err)
	}
	given := store.Takeover{Branch: branch, Dir: checkout.Path, Site: s.core.Store().Site(), Upstream: s.upstreamOf(ctx, &t)}
	_, err = s.core.Engine().NoteBranch(ctx, t.ID, given)
	return Branch{Task: t.ID, Name: branch, Dir: checkout.Path}, err
}

// isCloneOf reports whether a checkout has the origin of the task's project, or some of its history.
func (s Service) isCloneOf(ctx context.Context, t *store.Task, checkout git.Checkout) bool {
	project, err := s.core.Workspaces().Inspect(ctx, t.Path)
	if err == nil && len(project.Origin) > 0 && slices.Equal(project.Origin, checkout.Origin) {
		return true
	}
	shared, _ := s.core.WorktreeOf(*t).Mirror().SharesHistoryWith(ctx, checkout) // one that cannot be read shares none
	return shared
}

// upstreamOf returns the branch on which a `run` began, or "". Unless that was named, it is the one that is checked out,
// if that has the task's base.
func (s Service) upstreamOf(ctx context.Context, t *store.Task) string {
	if known := cmp.Or(t.Options.Base, t.Progress.Takeover.Upstream); known != "" || t.Source != task.FromRun {
		return known
	}
	runner := s.core.Workspaces().Git
	if _, err := runner.InCheckout(ctx, t.Path, "merge-base", "--is-ancestor", t.Progress.BaseCommit, "HEAD"); err != nil {
		return ""
	}
	branch, _ := runner.InCheckout(ctx, t.Path, "branch", "--show-current") // without one, the base stays
	if strings.HasPrefix(branch, branchPrefix) {
		return ""
	}
	return branch
}

// isStillThere reports whether a branch that was given out is on this machine, and in dir unless that is empty.
func (s Service) isStillThere(ctx context.Context, given store.Takeover, dir string) bool {
	if given.Branch == "" || given.Site != s.core.Store().Site() || cmp.Or(dir, given.Dir) != given.Dir {
		return false
	}
	_, err := s.core.Workspaces().Git.BranchTip(ctx, given.Dir, given.Branch)
	return err == nil
}

// handOut makes the branch, once the task's files are still.
func (s Service) handOut(ctx context.Context, id string, checkout git.Checkout) (branch string, err error) {
	t, err := s.awaitStop(ctx, id)
	if err != nil {
		return "", err
	}
	machine := execenv.Machine{Home: s.core.Home()}
	lock, err := machine.LockTask(ctx, t.ID)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	worktree := s.core.WorktreeOf(t)
	if err := s.fetchFiles(ctx, &t, worktree); err != nil {
		return "", err
	}
	tree := t.Progress.Tree
	if worktree.HasFiles() || tree == "" {
		if err := worktree.Recover(ctx); err != nil {
			return "", err
		}
		tree, err = worktree.Snapshot(ctx)
		if err != nil {
			return "", err
		}
	}
	commit := git.Commit{Tree: tree, Parent: t.Progress.BaseCommit, Message: subjectOf(&t), Time: time.Now()}
	return worktree.HandOut(ctx, publish.Request{Commit: commit, Branch: branchPrefix + t.ID, Checkout: checkout})
}

// subjectOf returns the subject of the commit that has the agents' work.
func subjectOf(t *store.Task) string { return "The work of OpenSwarm's agents on " + t.ID }

// awaitStop returns a task once no living node drives it.
func (s Service) awaitStop(ctx context.Context, id string) (store.Task, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stopPatience,
		control.Refuse("the agents of %s are still being stopped; try again in a moment", id))
	defer cancel()
	for {
		t, err := s.core.Store().Task(ctx, id)
		if err != nil || t.Node == "" || !s.core.Engine().Cluster.Alive(t.Node) {
			return t, cmp.Or(context.Cause(ctx), err)
		}
		time.Sleep(stopPoll)
	}
}

// fetchFiles brings the task's last snapshot here, if another machine has taken it.
func (s Service) fetchFiles(ctx context.Context, t *store.Task, worktree *workspace.Worktree) error {
	db := s.core.Store()
	files, err := db.SnapshotLocation(ctx, t.ID)
	switch {
	case err != nil, files.Site == "", files.Site == db.Site() && worktree.IsComplete():
		return err
	case files.Pinned:
		return control.Refuse("the work of %s is too large to leave the machine where it ran; take it over there", t.ID)
	}
	project, err := s.core.Workspaces().Inspect(ctx, t.Path)
	if err != nil {
		return err
	}
	packed, err := db.Bundle(ctx, t.ID)
	if err != nil {
		return err
	}
	return worktree.Unpack(ctx, packed, mirror.Start{Checkout: project, Token: s.core.Hosts().Token(project.Origin...)})
}

// asRefusal turns what git will not do into a refusal for the person.
func asRefusal(err error) error {
	if refused, ok := errors.AsType[*git.RefusedError](err); ok {
		return control.Refuse("%s", refused.Reason)
	}
	return err
}
