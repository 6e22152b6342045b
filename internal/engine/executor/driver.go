package executor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/bundle"
	"github.com/openswarm/openswarm/pkg/task"
)

// driver runs the stages of one task as one River job, until the task ends or has to wait.
type driver struct {
	*Deps
	job *river.Job[queue.RunArgs]
	// stopping is closed when the node begins to shut down.
	stopping <-chan struct{}
	// lock keeps the janitor off the task's files, from the first stage until the job returns.
	lock *flock.Flock
	// run does the stages, and was made by the [Kind] named kindName. It is nil until the first stage.
	run      Run
	kindName string
}

// stageEnd is what a stage has left to be committed. The first commit of a job gets the zero value, and so only
// begins a stage.
type stageEnd struct {
	Result
	Checkpoint
}

// drive runs stages under runCtx, which ends when the run is stopped. It commits them under ctx, which outlasts a stop.
func (d *driver) drive(ctx, runCtx context.Context) error {
	defer func() {
		if d.lock != nil {
			_ = d.lock.Close() // if this fails, the lock is released when the process exits
		}
	}()
	var last stageEnd
	for {
		stage, err := d.commit(ctx, runCtx, last)
		if err != nil || stage == nil {
			return err
		}
		last = d.runAndCheckpoint(ctx, runCtx, stage)
	}
}

// commit is the one transaction between two stages. It stores how the last stage ended,
// and then either begins the next and returns it, or lets go of the task and returns nil.
func (d *driver) commit(ctx, runCtx context.Context, last stageEnd) (next *Stage, err error) {
	if last.Snapshot != nil { // it may be large, so it is uploaded before the transaction takes the write lock
		upload := func() error { return d.Engine.Store.Upload(ctx, d.job.Args.Task, d.job.ID, *last.Snapshot) }
		if err := engine.RetryWhileUnavailable(runCtx.Done(), upload); err != nil {
			return nil, err
		}
	}
	apply := func(tx *engine.Txn) error {
		next, tx.OwnJob = nil, d.job.ID // apply may be retried, so next must not keep an earlier try's stage
		t, err := tx.Task(ctx, d.job.Args.Task)
		if err != nil {
			return err
		}
		if t.JobID != d.job.ID { // the task has been taken over, and is no longer this job's to write
			return nil
		}
		if err := d.saveStageEnd(ctx, tx, &t, last); err != nil {
			return err
		}
		if t.Status == task.Running && runCtx.Err() != nil {
			if err := tx.Interrupt(ctx, &t); err != nil {
				return err
			}
		}
		if t.Status != task.Running {
			return d.release(ctx, tx, &t)
		}
		next, err = d.beginStage(ctx, tx, &t)
		return err
	}
	err = engine.RetryWhileUnavailable(runCtx.Done(), func() error { return d.Engine.Update(ctx, apply) })
	return next, err
}

// saveStageEnd keeps the checkpoint of the last stage, so that no work is lost. It drops the stage's result if the
// task's epoch has risen since the job began, as it does on a cancel: see [engine.Txn.Disown].
func (d *driver) saveStageEnd(ctx context.Context, tx *engine.Txn, t *store.Task, last stageEnd) error {
	t.Progress.Tree = cmp.Or(last.Tree, t.Progress.Tree)
	if last.Snapshot != nil {
		if err := d.keepSnapshot(ctx, tx, t, last.Snapshot.Pinned); err != nil {
			return err
		}
	}
	if t.Epoch != d.job.Args.Epoch {
		return nil
	}
	if last.Edit != nil {
		last.Edit(t)
	}
	if last.Conclude == nil {
		return nil
	}
	return last.Conclude(ctx, tx, t)
}

// keepSnapshot makes the snapshot that was uploaded the task's current one. pinned says that the work was too large
// to store, so that the task can go on only on this machine. A note tells people when that first happens.
func (d *driver) keepSnapshot(ctx context.Context, tx *engine.Txn, t *store.Task, pinned bool) error {
	before, err := tx.SnapshotLocation(ctx, t.ID)
	if err != nil {
		return err
	}
	if pinned && !before.Pinned {
		text := fmt.Sprintf("It can go on only on %s, since %v.", d.Member.Describe().Name, bundle.ErrTooLarge)
		if err := tx.Record(ctx, t, task.EventNote, text); err != nil {
			return err
		}
	}
	return tx.KeepUpload(ctx, t.ID, d.job.ID)
}

// beginStage records the start of the next stage, and returns that stage. It reads the config anew, so that a reload
// applies from there, and lets each kind of task claim t.
func (d *driver) beginStage(ctx context.Context, tx *engine.Txn, t *store.Task) (*Stage, error) {
	tx.Quiet = true // t keeps its slot, so no scheduler need be woken
	cfg := d.Machine.Config()
	project, roles := tx.Plan(cfg, t)
	for _, kind := range config.OfType[Kind](cfg.Integrations) {
		if kind.Claim == nil {
			continue
		}
		if err := kind.Claim(ctx, tx, t, project); err != nil {
			return nil, err
		}
	}
	// The teardown command is stored with the task, so that it can run even after the project has been removed from
	// the config. A command that holds a secret must not reach the database.
	holdsSecret := tx.Secrets.Hide(project.Teardown) != project.Teardown
	if project.Teardown != "" && !holdsSecret {
		t.Progress.Teardown = project.Teardown
	}
	stage := &Stage{Deps: d.Deps, Task: *t, Project: project, Roles: roles, stopping: d.stopping}
	return stage, tx.Move(ctx, t, task.Running, task.Reason{}, task.EventStageStarted, "")
}

// release lets go of a task that has ended or has to wait, and completes the job.
func (d *driver) release(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	t.Node, t.JobID = "", 0
	// ForegroundNode is the `openswarm run` process that waits for the task, and clearing it hands the task to the
	// daemon. That process keeps a task that is queued again, unless by an interruption, and a parent that waits for
	// its subtasks. It keeps a subtask too, since that may be resumed while the other subtasks go on.
	staysInForeground := t.Status == task.Queued || t.Code == task.ReasonSubtasks || t.Parent != ""
	if !staysInForeground || t.Code == task.ReasonInterrupted {
		t.ForegroundNode = ""
	}
	if err := tx.SaveTask(ctx, t); err != nil {
		return err
	}
	if err := tx.EndAgentCalls(ctx, t.ID); err != nil {
		return err
	}
	return queue.Complete(ctx, tx.Jobs, d.job)
}

// runAndCheckpoint runs a stage, and returns what there is to commit however it has ended.
func (d *driver) runAndCheckpoint(ctx, runCtx context.Context, stage *Stage) stageEnd {
	var last stageEnd
	var err error
	last.Result, err = d.runStage(runCtx, stage)
	stage.Stopped = runCtx.Err() != nil
	if d.run != nil {
		var checkpointErr error
		last.Checkpoint, checkpointErr = d.run.Checkpoint(ctx, stage, err)
		err = cmp.Or(err, checkpointErr)
	}
	switch {
	case err != nil && runCtx.Err() != nil:
		last.Conclude = nil // the stage was cut short, and runs again if the task goes on
	case err != nil:
		last.Conclude = stage.concludeError(err)
	}
	return last
}

// runStage opens the stage's log, locks the task's files and does the stage. It turns a panic into an error.
func (d *driver) runStage(ctx context.Context, stage *Stage) (_ Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			d.Logger.Error("a stage panicked", zap.String("task", stage.Task.ID), zap.Stack("stack"))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	stage.Log, err = d.Engine.Logs.BeginStage(stage.Task.ID, stage.Task.Stage)
	if err != nil {
		return Result{}, err
	}
	defer stage.Log.Close()
	if d.lock == nil {
		d.lock, err = d.Machine.LockTask(ctx, stage.Task.ID)
		if err != nil {
			return Result{}, err
		}
	}
	if err := d.chooseRun(&stage.Task); err != nil {
		return Result{}, err
	}
	return d.run.RunStage(ctx, stage)
}

// chooseRun sets d.run for the first kind that handles t. It keeps the last stage's [Run] if the kind is the same.
func (d *driver) chooseRun(t *store.Task) error {
	for _, kind := range config.OfType[Kind](d.Machine.Config().Integrations) {
		if !kind.Handles(t) {
			continue
		}
		if kind.Name != d.kindName {
			d.run, d.kindName = kind.NewRun(), kind.Name
		}
		return nil
	}
	return fmt.Errorf("no kind of task handles the source %q", t.Source)
}
