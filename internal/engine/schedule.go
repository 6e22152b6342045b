package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxAnnounced is how many requests for approval are open at a time.
	maxAnnounced = 5
	// lineHead is how many waiting tasks a round looks at if none behind them can start. The
	// rest can only need their reasons brought up to date, which is done every safetyNet.
	lineHead = 32
)

// schedule brings tasks and slots into line in one transaction, and returns when
// it must next be called if nothing changes. The runs that it admits end with runs.
func (n *Node) schedule(ctx, runs context.Context) time.Time {
	n.sweepDeadNodes()
	var round admission
	err := n.engine.update(ctx, func(c *change) error {
		round = admission{change: c, node: n, due: c.now.Add(safetyNet), worded: map[string]task.Reason{}}
		if err := round.run(ctx); err != nil {
			return err
		}
		// River may start a job the moment that this commits.
		for _, id := range round.admitted {
			n.addJob(runs, id)
		}
		return nil
	})
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		n.rounds.fire()
	}
	if err == nil {
		if n.passedOn, n.worded = round.crew.passedOn, round.worded; len(round.admitted) > 0 {
			n.bell.ring()
		}
		return round.due
	}
	for _, id := range round.admitted {
		n.dropJob(id)
	}
	if ctx.Err() == nil {
		n.opts.Logger.Error("cannot schedule tasks; trying again", zap.Error(err))
	}
	return n.engine.now().Add(deathWatch)
}

// AwaitRound asks for a round of scheduling, and reports whether one has ended before ctx did. One
// that fails does not count, unless it found the database away or full, which no restart would mend.
func (n *Node) AwaitRound(ctx context.Context) bool {
	ended := n.rounds.wait()
	n.engine.Wake()
	select {
	case <-ended:
		return true
	case <-ctx.Done():
		return false
	}
}

// admission is one round of scheduling.
type admission struct {
	*change
	node    *Node
	crew    crew
	history ratelimit.History
	paused  []store.Condition
	allowed []config.Project
	spends  []ratelimit.Spend
	// opensAt is zero while the time window lets work start.
	opensAt time.Time
	// shut says that a task was held by what holds all that come after it.
	shut bool
	// standingIn says that the node does so now, and worded has why it found each task held.
	standingIn bool
	worded     map[string]task.Reason

	admitted []int64
	due      time.Time
}

func (a *admission) run(ctx context.Context) error {
	var err error
	if a.crew, err = a.node.muster(ctx, a.change); err != nil {
		return err
	}
	if _, listed := a.crew.find(a.crew.self.ID); !listed || !a.node.seat.holds() {
		return nil // its next heartbeat wakes it
	}
	if a.history.Running, err = a.node.reap(ctx, a.change, &a.crew); err != nil {
		return err
	}
	if err := errors.Join(a.node.reclaim(ctx, a.change), a.watchDisks(ctx)); err != nil {
		return err
	}
	if a.standingIn = a.node.standsIn(a.crew.nodes); a.standingIn {
		if err := a.fireSchedules(ctx); err != nil {
			return err
		}
	} else if a.crew.leads() {
		if err := errors.Join(a.fireSchedules(ctx), a.sendDigest(ctx), a.forgetLiftedBudgets(ctx)); err != nil {
			return err
		}
	}
	if err := a.goDownTheLine(ctx); err != nil || !a.node.opts.Daemon {
		return err
	}
	return a.announceBest(ctx)
}

func (a *admission) goDownTheLine(ctx context.Context) error {
	approving := a.node.opts.Daemon && a.settings.IsAutoApproving()
	head, err := a.Line(ctx, approving, lineHead)
	if err != nil || len(head) == 0 {
		return err
	}
	if err := a.readLimits(ctx); err != nil {
		return err
	}
	if err := a.considerEach(ctx, head); err != nil || len(head) < lineHead {
		return err
	}
	if due := a.node.wholeLineAt.Add(safetyNet); (a.shut || a.isFull()) && due.After(a.now) {
		a.wakeAt(due)
		return nil
	}
	whole, err := a.Line(ctx, approving, math.MaxInt32)
	if err != nil {
		return err
	}
	a.node.wholeLineAt = a.now
	return a.considerEach(ctx, slices.DeleteFunc(whole, func(t store.Task) bool {
		return slices.ContainsFunc(head, func(seen store.Task) bool { return seen.Number == t.Number })
	}))
}

func (a *admission) isFull() bool {
	return len(a.history.Running) >= int(a.node.Config().Autonomous.MaxConcurrentTasks) || !slices.ContainsFunc(a.crew.nodes, a.crew.hasRoom)
}

func (a *admission) readLimits(ctx context.Context) error {
	cfg := a.node.Config()
	var err error
	if a.history.Starts, err = a.StartsSince(ctx, a.now.Add(-cfg.Limits(config.Project{}).Horizon())); err != nil {
		return err
	}
	if a.paused, err = a.Conditions(ctx); err != nil {
		return err
	}
	if a.spends, err = a.SpendsOfDay(ctx, a.now); err != nil {
		return err
	}
	if hours := cfg.Autonomous.TimeWindow.Hours; hours != nil {
		a.opensAt = hours.OpensAt(a.now)
	}
	a.history.Turbo = a.settings.Turbo
	a.allowed = cfg.AllowedProjects()
	return nil
}

func (a *admission) considerEach(ctx context.Context, line []store.Task) error {
	for i := range line {
		if err := a.consider(ctx, &line[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *admission) consider(ctx context.Context, t *store.Task) error {
	mine := t.Attendant == a.node.member.ID || (t.Attendant == "" && (a.node.opts.Daemon || (a.standingIn && cameOverMCP(t))))
	switch {
	case t.Node != "": // its last driver has yet to let go
		return nil
	case !mine && t.Attendant != "" && a.node.opts.Daemon:
		// Keep the next slot free for a `run` that waits for one.
		attendant, _ := a.crew.find(t.Attendant) // on SQLite, all are at the one site
		a.crew.load[attendant.Site]++
		a.history.Running = append(a.history.Running, t.Path)
		return nil
	case !mine, awaitsWatcher(t):
		return nil
	case t.Status == task.Waiting && t.Until.After(a.now):
		a.wakeAt(t.Until)
		return nil
	case a.needsApproval(t):
		return a.enqueue(ctx, t)
	}

	project, cast := a.node.plan(t, a.settings)
	status, hold := a.obstacle(t, project, cast)
	overlap, overlapErr := a.overlapOf(ctx, t)
	reserved, reservedErr := a.siblingsHold(ctx, t, project.Budget)
	behind, behindErr := a.handOffHold(ctx, t)
	if err := errors.Join(overlapErr, reservedErr, behindErr); err != nil {
		return err
	}
	hold = cmp.Or(hold, overlap, reserved, behind)
	if hold.Code == "" {
		request := ratelimit.Request{Project: t.Path, SkipWindows: t.Progress.RunID != 0 || isOrder(t) || t.Parent != ""}
		verdict := a.node.Config().Limits(project).Admit(request, a.history, a.now)
		if status, hold = task.Queued, verdict.Reason; verdict.Admitted {
			var err error
			if hold, err = a.assign(ctx, t, verdict); err != nil || hold.Code == "" {
				return err
			}
		}
	}
	a.wakeAt(hold.Until)
	a.shut = a.shut || slices.Contains([]task.ReasonCode{task.ReasonPaused, task.ReasonTimeWindow, task.ReasonWindow, task.ReasonLowDisk}, hold.Code)
	// Only one node words a task's reason, or two whose configs differ would take turns for ever.
	if !a.words(t, hold) || (t.Status == status && sameReason(t.Reason, hold)) {
		return nil
	}
	// Somebody may be following these.
	if t.Attendant != "" || (isOperation(t) && t.Code != hold.Code) {
		return a.move(ctx, t, status, hold, task.EventWaiting, hold.Text)
	}
	return a.save(ctx, t, status, hold)
}

// assign starts a task that the limits admit, or keeps a slot for the node that is to. It returns why none can.
func (a *admission) assign(ctx context.Context, t *store.Task, verdict ratelimit.Verdict) (task.Reason, error) {
	chosen, hold, err := a.place(ctx, t)
	if err != nil || hold.Code != "" {
		return hold, err
	}
	a.crew.load[chosen.Site]++
	a.history.Running = append(a.history.Running, t.Path)
	if t.Progress.RunID == 0 && t.Parent == "" {
		a.history.Starts = append(a.history.Starts, ratelimit.Start{At: a.now, Project: t.Path, Turbo: verdict.Turbo})
	}
	if chosen.ID != a.crew.self.ID {
		return hold, nil
	}
	return hold, a.start(ctx, t, verdict)
}

func (a *admission) start(ctx context.Context, t *store.Task, verdict ratelimit.Verdict) error {
	if t.Progress.RunID == 0 {
		id, err := a.addRun(ctx, t, verdict)
		if err != nil {
			return err
		}
		t.Stage, t.Progress.RunID, t.Progress.RunStartedAt = stagePrepare, id, a.now
	}
	t.Epoch++
	inserted, err := a.node.river.InsertTx(ctx, a.SQL, runArgs{Task: t.ID, Epoch: t.Epoch}, &river.InsertOpts{Queue: a.node.member.ID, MaxAttempts: 1})
	if err != nil {
		return err
	}
	t.Node, t.JobID = a.node.member.ID, inserted.Job.ID
	a.admitted = append(a.admitted, t.JobID)
	return a.save(ctx, t, task.Running, task.Reason{})
}

// addRun counts a start, unless t shares its parent's.
func (a *admission) addRun(ctx context.Context, t *store.Task, verdict ratelimit.Verdict) (int64, error) {
	if t.Parent != "" {
		return a.NewRunID(ctx)
	}
	return a.AddRun(ctx, t.ID, ratelimit.Start{At: a.now, Project: t.Path, Turbo: verdict.Turbo})
}

func (a *admission) announceBest(ctx context.Context) error {
	tasks, err := a.TasksToAnnounce(ctx, maxAnnounced)
	if err != nil {
		return err
	}
	for i := range tasks {
		if err := a.announce(ctx, &tasks[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *admission) wakeAt(at time.Time) {
	if at.After(a.now) && at.Before(a.due) {
		a.due = at
	}
}
