// Package evals starts evals, and reports on them.
package evals

import (
	"cmp"
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/kind/replay"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/evalstore"
)

// maxListed is how many evals a list has.
const maxListed = 50

// Service answers this package's requests for one data directory.
type Service struct {
	core *control.Service
}

// For returns the service that works through core.
func For(core *control.Service) Service { return Service{core: core} }

// List returns the latest evals, newest first.
func (s Service) List(ctx context.Context) ([]eval.Summary, error) {
	latest, err := evalstore.Latest(ctx, s.core.Store().Queries, maxListed)
	summaries := []eval.Summary{}
	for i := 0; err == nil && i < len(latest); i++ {
		var report eval.Report
		report, err = s.reportOn(ctx, latest[i])
		summaries = append(summaries, report.Summary)
	}
	return summaries, err
}

// Report returns what an eval has found so far. An empty id means the latest.
func (s Service) Report(ctx context.Context, id string) (eval.Report, error) {
	stored, err := s.find(ctx, id)
	if err != nil {
		return eval.Report{}, err
	}
	return s.reportOn(ctx, stored)
}

// Cancel gives up the replays of an eval that have not ended. An empty id means the latest.
func (s Service) Cancel(ctx context.Context, id, by string) (eval.Report, error) {
	stored, err := s.find(ctx, id)
	if err != nil {
		return eval.Report{}, err
	}
	if err := replay.Cancel(ctx, s.core.Engine(), stored.ID, by); err != nil {
		return eval.Report{}, err
	}
	return s.reportOn(ctx, stored)
}

func (s Service) find(ctx context.Context, id string) (evalstore.Eval, error) {
	if id == "" {
		latest, err := evalstore.Latest(ctx, s.core.Store().Queries, 1)
		if len(latest) == 0 {
			return evalstore.Eval{}, cmp.Or(err, control.Refuse("there is no eval yet; `openswarm eval run` makes one"))
		}
		return latest[0], err
	}
	stored, err := evalstore.Get(ctx, s.core.Store().Queries, id)
	if errors.Is(err, store.ErrNotFound) {
		err = control.Refuse("there is no eval %.40s; `openswarm eval list` shows them", id)
	}
	return stored, err
}

func (s Service) reportOn(ctx context.Context, stored evalstore.Eval) (eval.Report, error) {
	replays, err := s.Replays(ctx, stored.ID)
	var arms []string
	for _, arm := range stored.Arms {
		arms = append(arms, arm.Name)
	}
	summary := eval.Summary{
		ID: stored.ID, Project: stored.Project, Path: stored.Path, CreatedAt: stored.CreatedAt, BudgetUSD: stored.BudgetUSD,
	}
	return summary.Complete(arms, replays, stored.Caveats), err
}

// Replays returns the latest replay in each slot of an eval.
func (s Service) Replays(ctx context.Context, id string) ([]eval.Replay, error) {
	stored, replaysErr := evalstore.Replays(ctx, s.core.Store().Queries, id)
	calls, callsErr := evalstore.Calls(ctx, s.core.Store().Queries, id)
	callsOf := map[string][]store.AgentCall{}
	for _, call := range calls {
		callsOf[call.TaskID] = append(callsOf[call.TaskID], call)
	}
	replays, places := []eval.Replay{}, map[eval.Slot]int{}
	for _, one := range stored {
		if _, isKnown := places[one.Slot]; !isKnown {
			places[one.Slot], replays = len(replays), append(replays, eval.Replay{})
		}
		replays[places[one.Slot]] = eval.ReplayOf(one.Slot, one.Task, one.Record, store.TotalUsage(callsOf[one.Task.ID]))
	}
	return replays, errors.Join(replaysErr, callsErr)
}
