package engine

import (
	"context"
	"math"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// The queue is ordered by rank. The DecisionEngine's ranks count from 1, so they lie between RankFirst and RankLast.
const (
	// RankFirst is the rank of a task that a person has asked for now.
	RankFirst = 0
	// RankLast is the rank of a task that no heartbeat has ranked.
	RankLast = math.MaxInt32
	// RankReplay lets all real work go first.
	RankReplay = RankLast + 1
)

// StagePrepare begins every run, whatever its kind.
const StagePrepare = "prepare"

// Create stores a new task and puts it in the queue.
func (tx *Txn) Create(ctx context.Context, t *store.Task, text task.Text) error {
	t.CreatedAt, t.Workflow = tx.Now, t.Options.Workflow.ID
	if t.Workflow != "" {
		t.Options.Workflow.RunID = uuid.NewString()
	}
	if err := tx.CreateTask(ctx, t); err != nil {
		return err
	}
	if _, err := tx.SetText(ctx, t, text); err != nil {
		return err
	}
	if err := tx.holdAttachments(ctx, t.ID, text.Attachments); err != nil {
		return err
	}
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	return tx.Record(ctx, t, task.EventCreated, "")
}

// Enqueue makes t wait for whatever comes next: the subtasks before it, an approval, or a slot.
func (tx *Txn) Enqueue(ctx context.Context, t *store.Task) error {
	blocker, err := tx.blockerOf(ctx, t)
	if err != nil {
		return err
	}
	kind := tx.engine.KindOf(t)
	switch {
	case blocker.Code != "":
		return tx.SetStatus(ctx, t, task.Waiting, blocker)
	case kind.Idles(t):
		return kind.AwaitWork(ctx, tx, t)
	case tx.NeedsApproval(t):
		return tx.SetStatus(ctx, t, task.AwaitingApproval, approvalReason(t))
	}
	runner := "the daemon"
	if kind.RunsWithoutDaemon {
		runner = "the daemon, or an MCP server without --mcp-only,"
	}
	ready := task.Reasonf(task.ReasonReady, "It starts as soon as %s has room for it.", runner)
	return tx.SetStatus(ctx, t, task.Queued, ready)
}

// InterruptedReason returns the reason of a run whose node has stopped or died.
func InterruptedReason(stage string) task.Reason {
	return task.Reasonf(task.ReasonInterrupted,
		"OpenSwarm stopped during the %s stage. The daemon resumes it there, at no cost in attempts.", stage)
}

// Interrupt queues a running task again, to go on at its current stage.
func (tx *Txn) Interrupt(ctx context.Context, t *store.Task) error {
	reason := InterruptedReason(t.Stage)
	return tx.Move(ctx, t, task.Queued, reason, task.EventInterrupted, reason.Text)
}

// endEvents maps each status in which a task ends to the event that tells of it.
var endEvents = map[task.Status]task.EventKind{
	task.Succeeded: task.EventSucceeded, task.Failed: task.EventFailed,
	task.Rejected: task.EventRejected, task.Cancelled: task.EventCancelled,
}

// End ends t with the given status, and stops its run if it has one. text becomes the event's text.
func (tx *Txn) End(ctx context.Context, t *store.Task, status task.Status, reason task.Reason, text string) error {
	if err := tx.Disown(ctx, t); err != nil {
		return err
	}
	if kind := tx.engine.KindOf(t); kind.BeforeEnd != nil {
		kind.BeforeEnd(t)
	}
	CloseRun(t)
	t.Conversation.ForgetDoubts()
	t.Progress.AnsweredBy, t.Progress.Takeover.Submitted = "", nil
	caveat, err := tx.abandonPublication(ctx, t, status)
	if err != nil {
		return err
	}
	reason.Text += caveat
	if err := tx.planRemoval(ctx, t, status); err != nil {
		return err
	}
	if err := tx.Move(ctx, t, status, reason, endEvents[status], text+caveat); err != nil {
		return err
	}
	return tx.updateFamily(ctx, t)
}

// GiveUp is [Txn.End] with the reason as the event's text.
func (tx *Txn) GiveUp(ctx context.Context, t *store.Task, status task.Status, reason task.Reason) error {
	return tx.End(ctx, t, status, reason, reason.Text)
}

// Disown raises the epoch of t, so that its run can commit nothing more, and tells that run to stop.
// The caller saves t.
func (tx *Txn) Disown(ctx context.Context, t *store.Task) error {
	t.Epoch++
	if t.JobID == 0 || t.JobID == tx.OwnJob {
		return nil
	}
	return tx.Jobs.Interrupt(ctx, t.JobID)
}

// planRemoval schedules the removal of an ending task's worktree.
// The worktree of a task that was given up is retained for a while, for people to look at.
func (tx *Txn) planRemoval(ctx context.Context, t *store.Task, status task.Status) error {
	if t.Progress.BaseCommit == "" && t.Node == "" {
		return nil // it has no worktree, and none is being made
	}
	return tx.SaveRemoval(ctx, store.Removal{TaskID: t.ID, From: tx.Now, Retained: status != task.Succeeded && !t.IsReplay()})
}

// Restart gives a task that was given up a fresh set of attempts. text becomes the event's text.
func (tx *Txn) Restart(ctx context.Context, t *store.Task, text string) error {
	t.Attempts, t.Checks = 0, nil
	progress := &t.Progress
	progress.Started, progress.StartAnyway, progress.RefusedHosts = false, false, nil
	progress.Gates, progress.Offered, progress.WaitedFor = store.Gates{}, config.Recipe{}, task.Reason{}
	if progress.Takeover.Submitted == nil {
		progress.Takeover.HandBack()
	}
	if err := tx.DropRemoval(ctx, t.ID); err != nil {
		return err
	}
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	return tx.Record(ctx, t, task.EventRetried, text)
}

// CloseRun marks the run of t as over, so that the task's next start begins a new one. The caller saves t.
func CloseRun(t *store.Task) {
	t.Stage = ""
	progress := &t.Progress
	progress.RunID, progress.Publishing, progress.RepairDue, progress.Heard = 0, false, false, nil
	ResetStalls(t)
}

// ResetStalls forgets the outages and crashes that have kept the current stage from ending. The caller saves t.
func ResetStalls(t *store.Task) { t.Progress.Stalls, t.Progress.Crashes = 0, 0 }

// ForgetRun takes back the start of a run that has done nothing. An open run is exempt from the rolling
// window, so after a long wait many of them would resume together and exceed the limit. The caller saves t.
func (tx *Txn) ForgetRun(ctx context.Context, t *store.Task) error {
	err := tx.DropRun(ctx, t.Progress.RunID)
	t.Stage, t.Progress.RunID = "", 0
	return err
}
