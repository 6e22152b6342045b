package spend

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// Spending is the cost of some whole days, broken down by day, project, model and stage.
type Spending struct {
	// Days has a row for each day, oldest first. The other lists are ordered by cost.
	Days, Projects, Models, Stages []CostRow
	Total                          agent.Usage
	// Merged counts our pull requests that were merged.
	Merged  int
	Reviews store.FirstReviews
}

// Spending returns the cost of today and the days before it, by the machine's clock.
func (s Service) Spending(ctx context.Context, days int, past *PastDays) (Spending, error) {
	now := time.Now()
	since := time.Date(now.Year(), now.Month(), now.Day()+1-days, 0, 0, 0, 0, now.Location())
	spending := Spending{Total: agent.Usage{CostKnown: true}}
	dates, projects, models, stages := tally{}, tally{}, tally{}, tally{}
	for i := range days {
		day := since.AddDate(0, 0, i)
		sums, err := s.sumDay(ctx, day, past)
		if err != nil {
			return spending, err
		}
		date := day.Format(time.DateOnly)
		dates.add(date, 0, agent.Usage{CostKnown: true})
		for _, sum := range sums {
			dates.add(date, sum.Calls, sum.Usage)
			projects.add(sum.Project, sum.Calls, sum.Usage)
			models.add(sum.Model, sum.Calls, sum.Usage)
			stages.add(sum.Role, sum.Calls, sum.Usage)
			spending.Total = spending.Total.Plus(sum.Usage)
		}
	}
	spending.Days, spending.Projects = dates.byName(), projects.byCost()
	spending.Models, spending.Stages = models.byCost(), stages.byCost()
	var mergedErr, reviewsErr error
	spending.Merged, mergedErr = s.core.Store().CountEvents(ctx, task.EventMerged, since)
	spending.Reviews, reviewsErr = s.core.Store().FirstReviewsSince(ctx, since)
	return spending, errors.Join(mergedErr, reviewsErr)
}

// PastDays remembers the sums of days that are too long ago to change. Its zero value is ready for use.
type PastDays struct {
	mu   sync.Mutex
	sums map[int64][]store.CallSum
}

func (s Service) sumDay(ctx context.Context, day time.Time, past *PastDays) ([]store.CallSum, error) {
	past.mu.Lock()
	defer past.mu.Unlock()
	if sums, known := past.sums[day.Unix()]; known {
		return sums, nil
	}
	end := day.AddDate(0, 0, 1)
	sums, err := s.core.Store().SumCalls(ctx, day, end)
	if err == nil && time.Since(end) > ratelimit.Day { // a call moves to the day on which it ends
		if past.sums == nil {
			past.sums = map[int64][]store.CallSum{}
		}
		past.sums[day.Unix()] = sums
	}
	return sums, err
}
