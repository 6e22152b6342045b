package scheduler

import (
	"context"
	"math"
	"slices"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// A hold is the reason why a task may not start yet. The zero [task.Reason] means that there is none.

// queueWideHolds are the reasons that, once they hold one task, hold every later one in the queue too.
// ReasonTimeWindow is for the working hours, and ReasonWindow for the limit on starts in a rolling window.
var queueWideHolds = []task.ReasonCode{task.ReasonPaused, task.ReasonTimeWindow, task.ReasonWindow, task.ReasonLowDisk}

// admission is the part of a [round] that decides, for each task in the queue's order, whether it starts.
type admission struct {
	*round
	starts     []ratelimit.Start
	spends     []ratelimit.Spend
	conditions []store.Condition
	projects   []config.Project
	// watchedPulls counts the open pull requests of all projects, and ownPulls those of ours by project.
	// The latter is nil until a project may be at its limit.
	watchedPulls int
	ownPulls     map[string]int
	// outsideHours is the hold of the working hours. It is zero while work may start.
	outsideHours task.Reason
	// expected are the starts that are expected of the first tasks that a rolling window holds.
	expected []ratelimit.Start
	// configIsStale says that the config's file has changed, and is about to be read again.
	configIsStale bool
	// queueBlocked says that a task was held by one of queueWideHolds.
	queueBlocked bool
}

// admit starts the queued tasks that may start, and gives each of the others its reason.
func (r *round) admit(ctx context.Context) error {
	s := r.scheduler
	approving := s.Role == Daemon && r.tx.Settings.IsAutoApproving()
	head, err := r.tx.Queue(ctx, approving, queueHead)
	if err != nil || len(head) == 0 {
		return err
	}
	a, err := r.readLimits(ctx)
	if err != nil {
		return err
	}
	if err := a.considerEach(ctx, head); err != nil || len(head) < queueHead {
		return err
	}
	// The queue may be longer than its head. While nothing can start, reading the rest would only bring the tasks'
	// reasons up to date, so that is done once in each RecheckInterval.
	due := s.wholeQueueAt.Add(cluster.RecheckInterval)
	if (a.queueBlocked || a.isFull()) && due.After(r.tx.Now) {
		r.wakeAt(due)
		return nil
	}
	whole, err := r.tx.Queue(ctx, approving, math.MaxInt32)
	if err != nil {
		return err
	}
	s.wholeQueueAt = r.tx.Now
	return a.considerEach(ctx, slices.DeleteFunc(whole, func(t store.Task) bool {
		return slices.ContainsFunc(head, func(seen store.Task) bool { return seen.Number == t.Number })
	}))
}

func (r *round) readLimits(ctx context.Context) (*admission, error) {
	now := r.tx.Now
	starts, err := r.tx.StartsSince(ctx, now.Add(-r.cfg.Limits(config.Project{}).Horizon()))
	if err != nil {
		return nil, err
	}
	spends, err := r.tx.SpendsOfDay(ctx, now)
	if err != nil {
		return nil, err
	}
	conditions, err := r.tx.Conditions(ctx)
	if err != nil {
		return nil, err
	}
	watchedPulls, err := r.tx.CountOpenPulls(ctx)
	if err != nil {
		return nil, err
	}
	a := &admission{
		round: r, starts: starts, spends: spends, conditions: conditions, projects: r.cfg.AllowedProjects(),
		watchedPulls: watchedPulls, configIsStale: r.scheduler.ConfigIsStale != nil && r.scheduler.ConfigIsStale(),
	}
	if hours := r.cfg.Autonomous.TimeWindow.Hours; hours != nil {
		a.outsideHours = hours.Hold(now)
	}
	return a, nil
}

// isFull reports whether no task can start for lack of a slot, overall or on every node.
func (a *admission) isFull() bool {
	return len(a.running) >= int(a.cfg.Autonomous.MaxConcurrentTasks) || !slices.ContainsFunc(a.view.Nodes, a.hasRoom)
}

func (a *admission) considerEach(ctx context.Context, tasks []store.Task) error {
	for i := range tasks {
		if err := a.consider(ctx, &tasks[i]); err != nil {
			return err
		}
	}
	return nil
}

// consider starts t, or stores why it waits.
func (a *admission) consider(ctx context.Context, t *store.Task) error {
	kind := a.scheduler.Engine.KindOf(t)
	mine := a.mayStart(t, kind)
	switch {
	case t.Node != "": // the job of its last run has not yet released its slot and worktree
		return nil
	case !mine && t.ForegroundNode != "" && a.scheduler.Role == Daemon:
		// An `openswarm run` process will start t itself. Counting t as running keeps later tasks out of its slot.
		a.takeSlot(t, a.view.SiteOf(t.ForegroundNode))
		return nil
	case !mine, kind.Idles(t):
		return nil
	case t.Status == task.Waiting && t.Until.After(a.tx.Now):
		a.wakeAt(t.Until)
		return nil
	case a.tx.NeedsApproval(t): // Enqueue moves it back to awaiting approval
		return a.tx.Enqueue(ctx, t)
	case a.configIsStale && t.Progress.RunID == 0: // the reload asks for another round
		return nil
	}
	project, roles := a.tx.Plan(a.cfg, t)
	status, hold, err := a.holdOf(ctx, t, kind, project, roles)
	if err != nil {
		return err
	}
	if hold.Code == "" {
		status = task.Queued
		hold, err = a.tryToStart(ctx, t, project)
	}
	if err != nil || hold.Code == "" {
		return err
	}
	return a.storeHold(ctx, t, kind, status, hold)
}

// mayStart reports whether t is for this node to decide on.
// A [StandIn], which is an MCP server while no daemon runs, leaves most tasks alone: a person who has stopped the
// daemon does not expect them to start.
func (a *admission) mayStart(t *store.Task, kind engine.Kind) bool {
	if t.ForegroundNode != "" {
		return t.ForegroundNode == a.view.Self.ID
	}
	if a.scheduler.Role == Evaluator {
		return a.standingIn && t.Options.Replay.Eval == a.scheduler.Eval
	}
	return a.scheduler.Role == Daemon || (a.standingIn && (kind.RunsWithoutDaemon || t.Options.OverMCP))
}

// tryToStart checks t against the limits on starts in a rolling window, and on tasks that run at once.
// If they admit t, it starts t or keeps a slot for the node that is to start it, and returns the zero reason.
// Otherwise it returns why t waits.
func (a *admission) tryToStart(ctx context.Context, t *store.Task, project config.Project) (task.Reason, error) {
	// Only a new run counts against the rolling windows. A run that resumes was counted when it began.
	isNewRun := t.Progress.RunID == 0 && countsAsStart(t)
	request := ratelimit.Request{Project: t.Path, SkipWindows: !isNewRun || isOrderedNow(t)}
	history := ratelimit.History{Starts: a.starts, Running: a.running, Turbo: a.tx.Settings.Turbo}
	limits := a.cfg.Limits(project)
	verdict := limits.Admit(request, history, a.tx.Now)
	if !verdict.Admitted {
		return a.inTurn(verdict.Reason, limits, t.Path, history), nil
	}
	node, hold, err := a.place(ctx, t)
	if err != nil || hold.Code != "" {
		return hold, err
	}
	a.takeSlot(t, node.Site)
	start := ratelimit.Start{At: a.tx.Now, Project: t.Path, Turbo: verdict.Turbo}
	if isNewRun {
		a.starts = append(a.starts, start)
	}
	if node.ID != a.view.Self.ID { // t is left for that node to start, in a round of its own
		return task.Reason{}, nil
	}
	return task.Reason{}, a.start(ctx, t, start)
}

// inTurn moves the end of a rolling window's hold past the starts of the tasks that wait ahead.
// Only the queue's head is counted, which keeps a long queue cheap, and leaves the time a lower bound.
func (a *admission) inTurn(
	hold task.Reason, limits ratelimit.Limits, project string, history ratelimit.History,
) task.Reason {
	if hold.Until.IsZero() {
		return hold
	}
	start := limits.NextStart(project, history, a.expected, hold.Until)
	if len(a.expected) < queueHead {
		a.expected = append(a.expected, start)
	}
	hold.Until = start.At
	return hold
}

// start queues the job that drives t on this node.
func (a *admission) start(ctx context.Context, t *store.Task, start ratelimit.Start) error {
	if t.Progress.RunID == 0 {
		runID, err := a.openRun(ctx, t, start)
		if err != nil {
			return err
		}
		t.Stage, t.Progress.RunID, t.Progress.RunStartedAt = engine.StagePrepare, runID, a.tx.Now
	}
	t.Epoch++ // so that no earlier job of t can commit a result
	jobID, err := a.tx.Jobs.InsertRun(ctx, a.view.Self.ID, queue.RunArgs{Task: t.ID, Epoch: t.Epoch})
	if err != nil {
		return err
	}
	a.admitted = append(a.admitted, jobID)
	a.scheduler.Runs.Add(jobID)
	t.Node, t.JobID = a.view.Self.ID, jobID
	return a.tx.SetStatus(ctx, t, task.Running, task.Reason{})
}

// openRun returns the id of a new run, and stores its start if that counts against the rolling windows.
func (a *admission) openRun(ctx context.Context, t *store.Task, start ratelimit.Start) (int64, error) {
	if !countsAsStart(t) {
		return a.tx.NewRunID(ctx)
	}
	return a.tx.AddRun(ctx, t.ID, start)
}

// storeHold makes t wait with the given status and reason.
func (a *admission) storeHold(
	ctx context.Context, t *store.Task, kind engine.Kind, status task.Status, hold task.Reason,
) error {
	a.wakeAt(hold.Until)
	a.queueBlocked = a.queueBlocked || slices.Contains(queueWideHolds, hold.Code)
	if a.standingIn {
		a.memory.holds[t.ID] = hold
	}
	if !a.ownsReason(t, hold) || (t.Status == status && t.Equal(hold)) {
		return nil
	}
	// A person who waits in a terminal learns of a hold only through its event. Hold records one, and SetStatus does not.
	someoneMayWatch := t.ForegroundNode != "" || (kind.RunsWithoutDaemon && t.Code != hold.Code)
	if someoneMayWatch {
		return a.tx.Hold(ctx, t, status, hold)
	}
	return a.tx.SetStatus(ctx, t, status, hold)
}

// ownsReason reports whether this node is the one to store why t is held. If every node did, two whose configs
// differ would overwrite each other's reason for ever. So the leader stores it, or the `openswarm run` that waits
// for t. Stand-ins have no leader, so each stores a reason only when it differs from that of its own last round.
func (a *admission) ownsReason(t *store.Task, hold task.Reason) bool {
	if !a.standingIn {
		return t.ForegroundNode != "" || a.view.Leads()
	}
	isNews := !a.scheduler.last.holds[t.ID].Equal(hold)
	wasQueuedAgain := t.Code == task.ReasonReady // queuing it has overwritten the reason that this node stored
	return isNews || wasQueuedAgain
}
