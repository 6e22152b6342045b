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

// Spending is the cost of a period, broken down by day, project, model and stage.
type Spending struct {
	Since time.Time
	// Days has a row for each date, oldest first. The first and the last are parts of days.
	// The other lists are ordered by cost.
	Days, Projects, Models, Stages []CostRow
	Total                          agent.Usage
	// Merged counts our pull requests that were merged.
	Merged  int
	Reviews store.FirstReviews
}

// Spending returns the cost of the last few times 24 hours, which is the period that [Service.Cost] gives so many days.
func (s Service) Spending(ctx context.Context, days int, past *PastDays) (Spending, error) {
	now := time.Now()
	since := daysBefore(now, days)
	spending := Spending{Since: since, Total: agent.Usage{CostKnown: true}}
	dates, projects, models, stages := tally{}, tally{}, tally{}, tally{}
	for day := since; !day.After(now); day = nextMidnight(day) {
		sum := past.sum
		if day.Equal(since) { // a part of a day, which is not asked for again
			sum = sumUntilMidnight
		}
		sums, err := sum(ctx, s.core.Store(), day)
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

func daysBefore(now time.Time, days int) time.Time {
	return now.Add(-time.Duration(days) * ratelimit.Day)
}

func nextMidnight(t time.Time) time.Time {
	next := time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, t.Location())
	if next.Day() == t.Day() { // the clocks skip that midnight
		next = next.Add(time.Hour)
	}
	return next
}

func sumUntilMidnight(ctx context.Context, db *store.Store, from time.Time) ([]store.CallSum, error) {
	return db.SumCalls(ctx, from, nextMidnight(from))
}

func (past *PastDays) sum(ctx context.Context, db *store.Store, day time.Time) ([]store.CallSum, error) {
	past.mu.Lock()
	defer past.mu.Unlock()
	if sums, known := past.sums[day.Unix()]; known {
		return sums, nil
	}
	sums, err := sumUntilMidnight(ctx, db, day)
	if err == nil && time.Since(nextMidnight(day)) > ratelimit.Day { // a call moves to the day on which it ends
		if past.sums == nil {
			past.sums = map[int64][]store.CallSum{}
		}
		past.sums[day.Unix()] = sums
	}
	return sums, err
}
