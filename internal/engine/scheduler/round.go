package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/budget"
	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// round is one transaction of a [Scheduler].
type round struct {
	scheduler *Scheduler
	tx        *engine.Txn
	cfg       *config.Config
	view      cluster.View
	// standingIn says that the node is a stand-in or an evaluator, and that no daemon runs.
	standingIn bool
	// load counts the runs at each site, and running has the project of each run.
	load    map[string]int
	running []string
	// lowDisks has the problem of each disk that is low, by its site.
	lowDisks map[string]task.Reason

	// These are the round's results. due is when the next round is due.
	memory   memory
	admitted []int64
	due      time.Time
}

func newRound(s *Scheduler, tx *engine.Txn) *round {
	return &round{
		scheduler: s, tx: tx, cfg: s.Config(), load: map[string]int{}, lowDisks: map[string]task.Reason{},
		memory: memory{leftToOthers: map[string]time.Time{}, holds: map[string]task.Reason{}},
		due:    tx.Now.Add(cluster.RecheckInterval),
	}
}

func (r *round) run(ctx context.Context) (err error) {
	s := r.scheduler
	r.view, err = s.Member.View(ctx, r.tx.Tx)
	if err != nil || !r.view.Active {
		return err // or the heartbeat that renews the node's lease asks for another round
	}
	daemonRuns := func(node store.Node) bool { return node.Daemon }
	r.standingIn = (s.Role == StandIn || s.Role == Evaluator) && !s.Engine.Cluster.LocalDaemon().Running &&
		!slices.ContainsFunc(r.view.Nodes, daemonRuns)

	steps := []func(context.Context) error{r.reap, r.reclaimForeground, r.watchDisks}
	switch {
	case s.Role == Evaluator:
	case r.standingIn:
		steps = append(steps, r.fireSchedules)
	case r.view.Leads():
		steps = append(steps, r.fireSchedules, r.sendDigest, r.clearBudgetAlerts)
	}
	steps = append(steps, r.admit)
	if s.Role == Daemon {
		steps = append(steps, r.requestApprovals)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) clearBudgetAlerts(ctx context.Context) error {
	return budget.ClearLiftedAlerts(ctx, r.tx, r.cfg)
}

// requestApprovals asks people about the best few tasks that await approval.
func (r *round) requestApprovals(ctx context.Context) error {
	tasks, err := r.tx.TasksToAnnounce(ctx, maxOpenRequests)
	if err != nil {
		return err
	}
	for i := range tasks {
		if err := r.tx.RequestApproval(ctx, &tasks[i]); err != nil {
			return err
		}
	}
	return nil
}

// takeSlot counts t as running at a site.
func (r *round) takeSlot(t *store.Task, site string) {
	r.load[site]++
	r.running = append(r.running, t.Path)
}

// wakeAt schedules the next round for no later than at, unless that time has passed.
func (r *round) wakeAt(at time.Time) {
	if at.After(r.tx.Now) && at.Before(r.due) {
		r.due = at
	}
}
