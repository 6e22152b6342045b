// Package followup is the kind of task that goes on from one that has succeeded. It adds a commit to that task's branch
// while the branch is unmerged, and otherwise makes a new branch. It is always the pair pipeline, and is never split.
package followup

import (
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/kind/pair"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/stack"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Kind returns the kind's entry in the list of integrations.
func Kind() executor.Kind {
	return executor.Kind{
		Kind:   engine.Kind{Name: "followup", Handles: func(t *store.Task) bool { return t.Options.Follows != "" }},
		NewRun: func() executor.Run { return repowork.NewRun(describe) },
	}
}

// stage is one stage of a follow-up.
type stage struct {
	*repowork.Stage
	earlier store.Task
	// pull is the earlier task's pull request, or zero.
	pull prstate.Pull
}

func describe(ctx context.Context, base *repowork.Stage) (repowork.Work, error) {
	earlier, err := base.Engine.Store.Task(ctx, base.Task.Options.Follows)
	if err != nil {
		return repowork.Work{}, err
	}
	pull, err := base.Engine.Store.PullOfTask(ctx, &earlier)
	s := stage{Stage: base, earlier: earlier, pull: pull}
	return repowork.Work{
		Flow: s.pipeline, ChooseBase: s.chooseBase, Describe: s.describe, Publish: s.publish, MakesBranch: true,
	}, err
}

func (s stage) pipeline() flow.Flow {
	pipeline := pair.Pipeline(s.Project, s.Roles)
	pipeline.Planner.Enabled = false
	return pipeline
}

// describe gives the agents the texts of the tasks that led to this one, oldest first.
func (s stage) describe(ctx context.Context, run *flow.Run) error {
	run.FollowUp = &flow.FollowUp{
		WasDeclined: s.pull.State == prstate.Closed && s.Task.Progress.Extends == "",
		WasSentBack: s.Task.Source.IsTracker(),
	}
	for id := s.earlier.ID; id != ""; {
		t, err := s.Engine.Store.Task(ctx, id)
		if err != nil {
			return err
		}
		text, err := s.textWithWords(ctx, id)
		if err != nil {
			return err
		}
		run.FollowUp.Earlier, id = slices.Insert(run.FollowUp.Earlier, 0, text), t.Options.Follows
	}
	return nil
}

// textWithWords returns a task's text, with people's answers and steering as further comments.
func (s stage) textWithWords(ctx context.Context, id string) (task.Text, error) {
	text, textErr := s.Engine.Store.Text(ctx, id)
	events, eventsErr := s.Engine.Store.EventsOf(ctx, id, 0)
	for _, event := range events {
		if event.Kind == task.EventResumed || event.Kind == task.EventSteered {
			text.Comments = append(text.Comments, task.Comment{Author: "During the work, a person", Body: event.Text})
		}
	}
	return text, errors.Join(textErr, eventsErr)
}

func (s stage) chooseBase(ctx context.Context, usual mirror.Start) (repowork.Choice, error) {
	switch {
	case s.pull.Number != 0:
		return s.chooseByPull(ctx, usual)
	case s.earlier.Branch == "":
		return repowork.Choice{Start: usual}, nil
	}
	start, isUnmerged, err := s.Worktree.Mirror().StartOnUnmerged(ctx, usual, s.earlier.Branch)
	if !isUnmerged {
		return repowork.Choice{Start: usual}, err
	}
	return repowork.Choice{Start: start, Extends: s.earlier.Branch}, err
}

// chooseByPull asks the host, since no daemon may have watched the pull request.
// The base is origin's even for a `run`, whose checkout may lack what was merged.
func (s stage) chooseByPull(ctx context.Context, start mirror.Start) (repowork.Choice, error) {
	repository, err := s.Hosts.Named(s.pull.Repository)
	if err != nil {
		return repowork.Choice{}, err
	}
	pull, err := stack.Carrier(ctx, s.Engine.Store.Queries, repository, s.pull.Number)
	if err != nil {
		return repowork.Choice{}, err
	}
	start.Commit = ""
	choice := repowork.Choice{Start: start}
	switch {
	case pull.State == codehost.PullOpen && pull.Number == s.pull.Number:
		choice.Start.Branch, choice.Extends = pull.Head, pull.Head
	case pull.State == codehost.PullOpen: // the earlier work was merged into the one below it
		choice.Start.Branch, choice.Below = pull.Head, pull.Number
	case pull.State == codehost.PullMerged, s.pull.Below.Number == 0: // the branch below a closed one may be gone
		choice.Start.Branch = pull.Base
	}
	return choice, nil
}

func (s stage) publish(ctx context.Context, work gatekeeper.Admitted) (repowork.Finish, error) {
	extends, err := s.mayExtend(ctx)
	switch {
	case err != nil:
		return nil, err
	case extends:
		return publisher.Extend(ctx, s.Stage, work, s.pull.ID)
	}
	return publisher.NewWork(s.Stage)(ctx, work)
}

// mayExtend is false for a branch that the person has checked out, since their files would no longer match it.
// The work then becomes a new branch on top of that one.
func (s stage) mayExtend(ctx context.Context) (bool, error) {
	progress := s.Task.Progress
	isInCheckout := progress.BaseBranch == ""
	if progress.Extends == "" || !isInCheckout {
		return progress.Extends != "", nil
	}
	isCheckedOut, err := s.Machine.Workspaces.Git.IsCheckedOut(ctx, s.Task.Path, progress.Extends)
	return !isCheckedOut, err
}
