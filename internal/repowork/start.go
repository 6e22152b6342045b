package repowork

import (
	"cmp"
	"context"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/stack"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Choice is where a run's base comes from. Below and Extends are as in the task's progress.
type Choice struct {
	Start   mirror.Start
	Below   int
	Extends string
}

// startingPoint returns the usual start: the tip of the base branch or, for a `run`, a commit of the checkout.
func (s *Stage) startingPoint(ctx context.Context) (mirror.Start, error) {
	t, workspaces := &s.Task, s.Machine.Workspaces
	checkout, err := workspaces.Inspect(ctx, t.Path)
	if err != nil {
		return mirror.Start{}, err
	}
	start := mirror.Start{Checkout: checkout, Branch: cmp.Or(t.Options.Base, s.Project.BaseBranch)}
	if progress := t.Progress; progress.Takeover.Branch != "" && progress.Below == 0 && progress.Extends == "" {
		start.Branch = cmp.Or(start.Branch, progress.BaseBranch) // the checkout may now be on the person's branch
	}
	if WantsPullRequest(t) {
		if repository, hosted := s.Hosts.Repo(checkout.Origin...); hosted {
			start.Token, start.ForPullRequest = repository.Token(), true
		}
	}
	if t.IsReplay() {
		start.Token = s.Hosts.Token(checkout.Origin...)
	}
	if t.Source == task.FromRun {
		start.Commit, err = s.commitOfRun(ctx)
	}
	return start, err
}

// commitOfRun returns the commit of the checkout on which a person's `run` builds.
func (s *Stage) commitOfRun(ctx context.Context) (string, error) {
	t, git := &s.Task, s.Machine.Workspaces.Git
	if takeover := t.Progress.Takeover; takeover.Submitted != nil && takeover.Upstream != "" {
		if tip, err := git.BranchTip(ctx, t.Path, takeover.Upstream); err == nil { // it may have been deleted
			return tip, nil
		}
	}
	switch {
	case !engine.HasWorktree(t) && t.Options.Commit != "":
		return t.Options.Commit, nil
	case engine.HasWorktree(t) && (t.Stage == engine.StageCombine || t.ForegroundNode != "" || t.Progress.Takeover.Branch != ""):
		// This is still the run that began at that commit, and the person may be on another branch by now.
		return t.Progress.BaseCommit, nil
	case t.Options.Base != "":
		return git.BranchTip(ctx, t.Path, t.Options.Base)
	}
	// A later run builds on what the person has committed since.
	head, err := git.Head(ctx, t.Path)
	return head.Commit, err
}

// chooseByBlockers builds on the pull request that has the work of the task's blockers, for as long as that is open.
func (s *Stage) chooseByBlockers(ctx context.Context, usual mirror.Start) (Choice, error) {
	choice := Choice{Start: usual}
	standing, err := stack.Of(ctx, s.Engine.Store.Queries, s.Project, &s.Task)
	switch {
	case err != nil:
		return choice, err
	case standing.Hold.Code != "":
		return choice, &flow.StageError{Recovery: flow.AskPerson, Reason: standing.Hold}
	case standing.Below.Number == 0:
		return choice, nil
	}
	// The watcher may not have seen a merge yet.
	repository, err := s.Hosts.Named(standing.Below.Repository)
	if err != nil {
		return choice, err
	}
	carrier, err := stack.Carrier(ctx, s.Engine.Store.Queries, repository, standing.Below.Number)
	switch {
	case err != nil:
		return choice, err
	case carrier.State == codehost.PullClosed:
		return choice, &flow.StageError{Recovery: flow.AskPerson, Reason: stack.Abandoned(carrier.URL, &s.Task)}
	case carrier.State == codehost.PullOpen:
		choice.Below = carrier.Number
	}
	choice.Start.Branch = stack.BranchWith(carrier)
	return choice, nil
}

// buildsOnAgentsWork reports whether the base has work that no person has merged. No cache is filled from such a base.
func (s *Stage) buildsOnAgentsWork() bool {
	return s.work.Base.Inherited || s.Task.Progress.Below != 0 || s.Task.Progress.Extends != ""
}
