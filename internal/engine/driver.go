package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/desk"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// partingSnapshot bounds the look at the worktree of a run that is being stopped.
const partingSnapshot = 2 * time.Second

// runArgs name the run that a job drives, until it ends or has to wait.
type runArgs struct {
	Task  string `json:"task"`
	Epoch int64  `json:"epoch"`
}

func (runArgs) Kind() string { return "run" }

type runWorker struct {
	river.WorkerDefaults[runArgs]
	node *Node
}

// Timeout is none: each process of a stage has its own.
func (*runWorker) Timeout(*river.Job[runArgs]) time.Duration { return -1 }

// Work returns an error only if the database fails. The task is then left with
// a driver that is gone, and the reaper takes it back.
func (w *runWorker) Work(ctx context.Context, riverJob *river.Job[runArgs]) error {
	j, ok := w.node.job(riverJob.ID)
	if !ok {
		return nil
	}
	defer w.node.dropJob(riverJob.ID)
	d := &driver{node: w.node, job: riverJob}
	err := d.drive(context.WithoutCancel(ctx), j.ctx)
	if err != nil {
		w.node.opts.Logger.Error("cannot store a stage; it will run again", zap.String("task", riverJob.Args.Task), zap.Error(err))
	}
	return err
}

// driver takes one run through its stages.
type driver struct {
	node *Node
	job  *river.Job[runArgs]

	// These are as of the start of the current stage.
	task    store.Task
	project config.Project
	cast    config.Cast
	// repair is zero unless the task is that of a pull request.
	repair store.Repair
	// These are set if it follows a workflow. announced waits for the stage's commit.
	workflow  *definition.Workflow
	desk      *desk.Desk
	announced []definition.Event
	// operation is nil unless the task is that of a squad.
	operation *operationStage

	mended    mended
	joined    joined
	analysed  analysis
	worktree  *workspace.Worktree
	lock      *flock.Flock
	recovered bool
	log       *stageLog
	// snapshot, if set, waits for the stage's commit.
	snapshot *store.Snapshot
}

// conclusion stores how a stage ended, on the task as it stands in the commit.
type conclusion func(ctx context.Context, c *change, t *store.Task) error

// drive runs stages under run, and commits them under ctx, which does not end.
func (d *driver) drive(ctx, run context.Context) error {
	defer func() {
		if d.lock != nil {
			_ = d.lock.Close() // it goes with the process at the latest
		}
	}()
	conclude := conclusion(func(context.Context, *change, *store.Task) error { return nil })
	for {
		more, err := d.commit(ctx, run, conclude)
		if err != nil || !more {
			return err
		}
		conclude, err = d.runStage(run)
		if err = cmp.Or(err, d.takeSnapshot(ctx, err)); err != nil {
			conclude = d.concludeError(ctx, run, err)
		}
	}
}

// commit is the one transaction between two stages: it stores how the last one
// ended, and then either begins the next or lets go of the task.
func (d *driver) commit(ctx, run context.Context, conclude conclusion) (more bool, err error) {
	if err := d.uploadSnapshot(ctx, run); err != nil {
		return false, err
	}
	before := *d
	err = d.node.engine.insist(ctx, run.Done(), func(c *change) error {
		*d, more = before, false
		t, err := c.Task(ctx, d.job.Args.Task)
		if err != nil || t.JobID != d.job.ID {
			return err // or the task has been taken over, and is no longer ours to write
		}
		if d.recovered && d.worktree.LastTree() != "" {
			t.Progress.Tree = d.worktree.LastTree()
		}
		if err := d.keepSnapshot(ctx, c, &t); err != nil {
			return err
		}
		if t.Epoch == d.job.Args.Epoch {
			if err := conclude(ctx, c, &t); err != nil {
				return err
			}
		}
		if t.Status == task.Running && run.Err() != nil {
			if err := c.interrupt(ctx, &t); err != nil {
				return err
			}
		}
		if more = t.Status == task.Running; !more {
			return d.letGo(ctx, c, &t)
		}
		return d.beginStage(ctx, c, &t)
	})
	return more, err
}

// note stores a change to the task in the middle of a stage, unless the driver has been disowned.
func (d *driver) note(ctx context.Context, edit func(*store.Task) error) error {
	return d.node.engine.update(ctx, func(c *change) error {
		c.quiet = true
		t, err := c.Task(ctx, d.task.ID)
		if err != nil || t.Epoch != d.job.Args.Epoch {
			return cmp.Or(err, errDisowned)
		}
		if err := edit(&t); err != nil {
			return err
		}
		return c.SaveTask(ctx, &t)
	})
}

func (d *driver) beginStage(ctx context.Context, c *change, t *store.Task) (err error) {
	c.quiet = true
	d.project, d.cast = d.node.plan(t, c.settings)
	if err := c.pinWorkflow(ctx, t, d.project); err != nil {
		return err
	}
	if teardown := d.project.Teardown; teardown != "" && c.secrets.Hide(teardown) == teardown {
		t.Progress.Teardown = teardown
	}
	if d.task = *t; t.Source == task.FromPullRequest {
		d.repair, err = c.Repair(ctx, t.ID)
	}
	return errors.Join(err, c.move(ctx, t, task.Running, task.Reason{}, task.EventStageStarted, ""))
}

func (d *driver) letGo(ctx context.Context, c *change, t *store.Task) error {
	// A subtask is its `run`'s for as long as that lives, since it may be resumed while the others go on.
	staysAttended := t.Status == task.Queued || t.Code == task.ReasonSubtasks || t.Parent != ""
	if t.Node, t.JobID = "", 0; !staysAttended || t.Code == task.ReasonInterrupted {
		t.Attendant = ""
	}
	if err := errors.Join(c.SaveTask(ctx, t), c.EndAgentCalls(ctx, t.ID)); err != nil {
		return err
	}
	_, err := river.JobCompleteTx[queueDriver](ctx, c.SQL, d.job)
	return err
}

func (d *driver) runStage(ctx context.Context) (_ conclusion, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			d.node.opts.Logger.Error("a stage panicked", zap.String("task", d.task.ID), zap.Stack("stack"))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if d.log, err = d.node.engine.openStageLog(d.task.ID, d.task.Stage); err != nil {
		return nil, err
	}
	defer d.log.close()

	if d.worktree == nil {
		if d.lock, err = d.node.lockWorktree(ctx, d.task.ID); err != nil {
			return nil, err
		}
		d.worktree = d.node.workspaces.Worktree(d.task.ID, d.task.Path)
	}
	if isOperation(&d.task) {
		return d.stepOperation(ctx)
	}
	if !d.recovered && d.task.Progress.BaseCommit != "" {
		if err := d.arrive(ctx); err != nil {
			return nil, err
		}
		if err := d.recoverFiles(ctx); err != nil {
			return nil, err
		}
	}
	d.recovered = true

	if callOff := d.reconsider(ctx); callOff != nil {
		return callOff, nil
	}
	assignment, err := d.assignment(ctx)
	if err != nil {
		return nil, err
	}
	taskFlow := d.node.opts.Flow(assignment)
	switch d.task.Stage {
	case stagePrepare:
		return d.prepare(ctx, taskFlow.First())
	case stageCombine:
		return d.combine(ctx)
	}
	return d.step(ctx, taskFlow)
}

func (d *driver) step(ctx context.Context, taskFlow flow.Flow) (conclusion, error) {
	db, t := d.node.engine.store, &d.task
	text, textErr := db.Text(ctx, t.ID)
	state, stateErr := db.FlowState(ctx, t.ID)
	run := flow.Run{
		TaskID: t.ID, Text: text,
		Stage: t.Stage, State: state, Answer: t.Progress.Answer, Steering: t.Progress.Steering,
		BaseCommit: t.Progress.BaseCommit, BaseTree: t.Progress.BaseTree, Repair: d.flowsRepair(),
		Means: d.means(),
	}
	if err := errors.Join(textErr, stateErr, d.addFamily(ctx, &run)); err != nil {
		return nil, fmt.Errorf("read the task: %w", err)
	}
	outcome, err := taskFlow.Step(ctx, run)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, c *change, t *store.Task) error {
		return d.applyOutcome(ctx, c, t, outcome, taskFlow.First())
	}, nil
}

// concludeError decides what a stage that could not end means for its task. It
// never costs an attempt: only a flow's own outcome does.
func (d *driver) concludeError(ctx, run context.Context, err error) conclusion {
	if run.Err() != nil {
		d.noteWorkSoFar(ctx)
		return func(context.Context, *change, *store.Task) error { return nil }
	}
	if errors.Is(err, errIssueClosed) {
		return func(ctx context.Context, c *change, t *store.Task) error { return c.cancelForClosedIssue(ctx, t) }
	}
	if errors.Is(err, workspace.ErrBranchMoved) || errors.Is(err, errNothingToRepair) {
		return func(ctx context.Context, c *change, t *store.Task) error { return c.dropRepair(ctx, t, err) }
	}
	if conflict, ok := errors.AsType[*conflictError](err); ok {
		return func(ctx context.Context, c *change, t *store.Task) error { return c.sendBack(ctx, t, conflict) }
	}
	setback := classify(&d.task, err)
	return func(ctx context.Context, c *change, t *store.Task) error {
		if err := d.applySetback(ctx, c, t, setback); err != nil || t.Stage != stagePrepare {
			return err
		}
		return c.dropRun(ctx, t)
	}
}

// noteWorkSoFar lets `diff` show the work of a stage that was cut short. If it
// fails, the files are still there for the next run.
func (d *driver) noteWorkSoFar(ctx context.Context) {
	if !d.recovered || d.task.Progress.BaseCommit == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, partingSnapshot)
	defer cancel()
	if d.worktree.Recover(ctx) == nil {
		_, _ = d.worktree.Snapshot(ctx)
	}
}
