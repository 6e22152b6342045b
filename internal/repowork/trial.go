package repowork

import (
	"cmp"
	"context"
	"io"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// Trial runs a project's commands as a task would. It calls no agent and makes no task, so Deps needs no Member.
type Trial struct {
	Deps *executor.Deps
	// ID names its folder, from which it first clears away whatever an interrupted trial has left.
	ID      string
	Project config.Project
	// Commit, if set, is a commit of the checkout to take in place of the base branch.
	Commit string
	Log    io.Writer
}

// TryRecipe runs the project's recipe on its base, as a first task would.
func (t Trial) TryRecipe(ctx context.Context) (found gate.Preflight, err error) {
	err = t.Use(ctx, func(s *Stage) (err error) {
		found, _, err = s.tryOnBase(ctx)
		return err
	})
	return found, err
}

// Use calls use with a stage whose worktree is on the base.
func (t Trial) Use(ctx context.Context, use func(*Stage) error) error {
	lock, err := t.Deps.Machine.LockTask(ctx, t.ID)
	if err != nil {
		return err
	}
	defer lock.Close()

	standIn := store.Task{
		Task:     task.Task{ID: t.ID, Source: task.FromBacklog, Project: t.Project.Name, Path: t.Project.Path, Stage: stagePreflight},
		Progress: store.Progress{RunID: 1},
	}
	if t.Commit != "" {
		standIn.Source, standIn.Options.Commit = task.FromRun, t.Commit
	}
	s := new(run).newStage(&executor.Stage{
		Deps: t.Deps, Project: t.Project, Roles: t.Deps.Machine.Config().ResolveRoles(t.Project, config.Choice{}),
		Log: tasklog.To(t.Log), Task: standIn,
	})
	defer s.Log.Close()
	s.runner.OnTeardownFailed = func(_ context.Context, failure error) error { return failure }
	err = s.readyForTrial(ctx)
	if err == nil {
		err = use(s)
	}
	if ctx.Err() != nil {
		return err
	}
	removeErr := safefs.RemoveAll(workspace.TaskDir(t.Deps.Machine.Home, t.ID))
	return cmp.Or(err, removeErr)
}

func (s *Stage) readyForTrial(ctx context.Context) error {
	prepared, err := s.ReadyWorktree(ctx)
	if err != nil {
		return err
	}
	prepared.applyTo(&s.Task)
	if err := s.settleTerms(ctx); err != nil {
		return err
	}
	s.Task.Progress.Teardown = s.runner.Recipe.Teardown.Value
	return s.recoverFiles(ctx)
}
