package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// Cost is what agents have used in a period.
type Cost struct {
	Since time.Time `json:"since"`
	By    string    `json:"by"`
	// Rows go by cost, highest first, or by date.
	Rows  []CostRow   `json:"rows"`
	Total agent.Usage `json:"total"`
	// Succeeded counts the tasks that succeeded in the period.
	Succeeded int `json:"succeeded"`
	// PerSucceededUSD is the total, failures included, over Succeeded. It is absent
	// if no task succeeded or no cost is known.
	PerSucceededUSD *float64 `json:"perSucceededTaskUsd,omitempty"`
}

// CostRow sums up the calls that have one task, stage, model, project or day in common.
type CostRow struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"`
	agent.Usage
}

// tally adds calls up by their row's name.
type tally map[string]CostRow

func (t tally) add(name string, calls int, usage agent.Usage) {
	if earlier, seen := t[name]; seen {
		calls, usage = earlier.Calls+calls, earlier.Plus(usage)
	}
	t[name] = CostRow{Name: name, Calls: calls, Usage: usage}
}

func (t tally) byName() []CostRow {
	rows := slices.AppendSeq([]CostRow{}, maps.Values(t))
	slices.SortFunc(rows, func(a, b CostRow) int { return cmp.Compare(a.Name, b.Name) })
	return rows
}

// byCost returns the rows, with the highest cost first.
func (t tally) byCost() []CostRow {
	rows := t.byName()
	slices.SortStableFunc(rows, func(a, b CostRow) int { return cmp.Compare(b.CostUSD, a.CostUSD) })
	return rows
}

var groupings = map[string]func(store.ProjectCall) string{
	"task":    func(c store.ProjectCall) string { return c.TaskID },
	"stage":   func(c store.ProjectCall) string { return c.Role },
	"model":   func(c store.ProjectCall) string { return cmp.Or(c.Model, c.Adapter) },
	"project": func(c store.ProjectCall) string { return c.Project },
	"day":     func(c store.ProjectCall) string { return c.EndedAt.Format(time.DateOnly) },
}

// Cost adds up the calls since a span ago, such as "7d", or since a date. Empty
// arguments mean the last 7 days, by task.
func (s Service) Cost(ctx context.Context, since, by string) (Cost, error) {
	cost := Cost{By: strings.ToLower(cmp.Or(by, "task")), Total: agent.Usage{CostKnown: true}}
	nameOf, ok := groupings[cost.By]
	if !ok {
		return cost, &control.InvalidError{
			Text: fmt.Sprintf("cannot group by %q; use task, stage, model, project or day", by),
		}
	}
	var err error
	if cost.Since, err = control.ParseSince(cmp.Or(since, "7d"), time.Now()); err != nil {
		return cost, err
	}
	calls, callsErr := s.core.Store().AgentCallsSince(ctx, cost.Since)
	succeeded, tasksErr := s.core.Store().CountEndedSince(ctx, task.Succeeded, task.EventSucceeded, cost.Since)

	rows := tally{}
	for _, call := range calls {
		rows.add(nameOf(call), 1, call.Usage)
		cost.Total = cost.Total.Plus(call.Usage)
	}
	cost.Rows = rows.byCost()
	if cost.By == "day" {
		cost.Rows = rows.byName()
	}
	cost.Succeeded = succeeded
	if cost.Succeeded > 0 && (cost.Total.CostKnown || cost.Total.CostUSD > 0) {
		cost.PerSucceededUSD = new(cost.Total.CostUSD / float64(cost.Succeeded))
	}
	return cost, errors.Join(callsErr, tasksErr)
}

func (c Cost) String() string {
	lines := []string{fmt.Sprintf("Cost by %s since %s", c.By, control.Clock(c.Since))}
	for _, row := range c.Rows {
		lines = append(lines, fmt.Sprintf("  %s: %s; calls: %d", row.Name, row.Usage, row.Calls))
	}
	each := "none succeeded"
	if c.PerSucceededUSD != nil {
		each = agent.Usage{
			CostUSD: *c.PerSucceededUSD, CostKnown: c.Total.CostKnown, CostEstimated: c.Total.CostEstimated,
		}.Cost()
	} else if c.Succeeded > 0 {
		each = "unknown"
	}
	return strings.Join(append(lines, "Total: "+c.Total.String(), fmt.Sprintf("Succeeded tasks: %d", c.Succeeded),
		"Per succeeded task: "+each), "\n")
}
