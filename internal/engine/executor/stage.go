package executor

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/agentexec"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Stage is one stage of a run, as its kind gets it.
type Stage struct {
	*Deps
	// Task, Project and Roles are as of the stage's start. Edits to Task are not stored: use a [Conclusion].
	Task    store.Task
	Project config.Project
	Roles   config.ResolvedRoles
	Log     *tasklog.Writer
	// Stopped is for [Run.Checkpoint]. It says that the task was cancelled during the stage, or that the node is
	// stopping.
	Stopped bool

	stopping <-chan struct{}
}

// Caller returns the [agentexec.Caller] for the stage's agent calls.
func (s *Stage) Caller() agentexec.Caller {
	return agentexec.Caller{Engine: s.Engine, Logger: s.Logger, Log: s.Log, Project: s.Project, Stopping: s.stopping}
}

// Note stores an edit to the task in the middle of the stage. It fails with [ErrDisowned] once the task has been
// cancelled or taken over.
func (s *Stage) Note(ctx context.Context, edit func(*store.Task) error) error {
	return s.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		t, err := tx.Task(ctx, s.Task.ID)
		if err != nil {
			return err
		}
		if t.Epoch != s.Task.Epoch {
			return ErrDisowned
		}
		if err := edit(&t); err != nil {
			return err
		}
		return tx.SaveTask(ctx, &t)
	})
}

// CloseSteering is the point of no return before publishing. A person's steering is either stored before it, and
// sends the stage round again, or is refused.
func (s *Stage) CloseSteering(ctx context.Context) error {
	return s.Note(ctx, func(t *store.Task) error {
		if len(t.Progress.Steering) > len(s.Task.Progress.Steering) {
			arrived := task.Reason{Text: "Steering arrived just before publishing."}
			return &flow.StageError{Recovery: flow.RetryNow, Reason: arrived}
		}
		t.Progress.Publishing = true
		return nil
	})
}

// FlowRun returns what any flow gets for the stage. The kind adds its tools, and whatever else it knows.
func (s *Stage) FlowRun(ctx context.Context) (flow.Run, error) {
	text, textErr := s.Engine.Store.Text(ctx, s.Task.ID)
	state, stateErr := s.Engine.Store.FlowState(ctx, s.Task.ID)
	if err := errors.Join(textErr, stateErr); err != nil {
		return flow.Run{}, fmt.Errorf("read the task: %w", err)
	}
	progress := s.Task.Progress
	return flow.Run{
		TaskID: s.Task.ID, Text: text, Stage: s.Task.Stage, State: state,
		Answer: progress.Answer, Steering: progress.Steering,
		BaseCommit: progress.BaseCommit, BaseTree: progress.BaseTree, Moved: progress.Moved,
		Submission: progress.Takeover.Submitted,
	}, nil
}

// FinishStage records the end of a stage that no flow has done, and makes next the run's next stage.
func FinishStage(ctx context.Context, tx *engine.Txn, t *store.Task, summary, next string) error {
	engine.ResetStalls(t)
	err := tx.Record(ctx, t, task.EventStageFinished, summary)
	t.Stage = next
	return err
}

// NoteStart records that work on t has started, unless a start has been recorded since the task was created or retried.
func NoteStart(ctx context.Context, tx *engine.Txn, t *store.Task, text string) error {
	if t.Progress.Started {
		return nil
	}
	t.Progress.Started = true
	return tx.Record(ctx, t, task.EventStarted, text)
}
