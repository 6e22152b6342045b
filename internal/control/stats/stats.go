package stats

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/store/outcomestore"
	"github.com/openswarm/openswarm/internal/textsearch"
	"github.com/openswarm/openswarm/pkg/agent"
)

// DefaultPeriod is the period that a request without one means.
const DefaultPeriod = "30d"

// Stats is what became of the pull requests that ended in a period.
type Stats struct {
	Since time.Time `json:"since"`
	Total Row       `json:"total"`
	// Projects, Models and Kinds each have the row with the most pull requests first.
	Projects []Row `json:"projects"`
	Models   []Row `json:"models"`
	Kinds    []Row `json:"kinds"`
	// Pulls has the newest first.
	Pulls []Pull `json:"pulls"`
}

// Row sums up the pull requests that have one project, model or kind of task in common.
type Row struct {
	Name string `json:"name"`
	// Ended is Merged and Closed together. Merged is Untouched, Edited, EditsUnknown and Reverted together.
	Ended        int `json:"ended"`
	Merged       int `json:"merged"`
	Untouched    int `json:"untouched"`
	Edited       int `json:"edited"`
	EditsUnknown int `json:"editsUnknown"`
	Reverted     int `json:"reverted"`
	Closed       int `json:"closed"`
	// MayRevert and RevertUnknown count the merged ones of which [Pull] says so.
	MayRevert     int `json:"mayRevert"`
	RevertUnknown int `json:"revertUnknown"`
	// FirstCIKnown counts those whose first CI was green or red.
	FirstCIGreen int `json:"firstCiGreen"`
	FirstCIKnown int `json:"firstCiKnown"`
	// ReviewRounds is the sum over the ReviewRoundsKnown pull requests whose rounds are known.
	ReviewRounds      int `json:"reviewRounds"`
	ReviewRoundsKnown int `json:"reviewRoundsKnown"`

	Usage agent.Usage `json:"usage"`
	// PerMergedUSD is the cost, closed pull requests included, over Merged. It is absent
	// if none was merged or no cost is known.
	PerMergedUSD *float64 `json:"costPerMergedUsd,omitempty"`
}

// Stats sums up the pull requests that ended in a period, which is as [control.ParseSince] takes it.
// project, if set, is the name of the only project to count.
func (s Service) Stats(ctx context.Context, period, project string) (Stats, error) {
	since, err := control.ParseSince(cmp.Or(period, DefaultPeriod), time.Now())
	if err != nil {
		return Stats{}, err
	}
	ended, err := outcomestore.EndedSince(ctx, s.core.Store().Queries, since)
	if err != nil {
		return Stats{}, err
	}
	pulls := []Pull{}
	for _, one := range ended {
		opener, err := s.core.Store().Task(ctx, one.Memory.OpenedBy)
		if err != nil {
			return Stats{}, err
		}
		if project != "" && textsearch.Fold(opener.Project) != textsearch.Fold(project) {
			continue
		}
		pull, err := s.describe(ctx, one, &opener)
		if err != nil {
			return Stats{}, err
		}
		pulls = append(pulls, pull)
	}
	if project != "" && len(pulls) == 0 { // a project that has left the config still has its figures
		_, err = s.core.ProjectPath(project)
	}
	return Stats{
		Since: since, Total: sum("all", pulls), Pulls: pulls,
		Projects: group(pulls, func(p Pull) string { return p.Project }),
		Models:   group(pulls, func(p Pull) string { return p.Model }),
		Kinds:    group(pulls, func(p Pull) string { return p.Kind }),
	}, err
}

func group(pulls []Pull, nameOf func(Pull) string) []Row {
	groups := map[string][]Pull{}
	for _, pull := range pulls {
		groups[nameOf(pull)] = append(groups[nameOf(pull)], pull)
	}
	rows := []Row{}
	for name, members := range groups {
		rows = append(rows, sum(name, members))
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Ended, a.Ended), cmp.Compare(a.Name, b.Name)) })
	return rows
}

func sum(name string, pulls []Pull) Row {
	count := func(fits func(Pull) bool) (n int) {
		for _, pull := range pulls {
			if fits(pull) {
				n++
			}
		}
		return n
	}
	withFate := func(fate outcome.Fate) int { return count(func(p Pull) bool { return p.Fate == fate }) }
	row := Row{
		Name: name, Ended: len(pulls), Merged: len(pulls) - withFate(outcome.Closed), Closed: withFate(outcome.Closed),
		Untouched: withFate(outcome.Untouched), Edited: withFate(outcome.Edited),
		EditsUnknown: withFate(outcome.Merged), Reverted: withFate(outcome.Reverted),
		MayRevert:     count(func(p Pull) bool { return p.MayRevert }),
		RevertUnknown: count(func(p Pull) bool { return p.RevertUnknown }),
		FirstCIGreen:  count(func(p Pull) bool { return p.FirstCI == outcome.Green }),
		FirstCIKnown:  count(func(p Pull) bool { return p.FirstCI == outcome.Green || p.FirstCI == outcome.Red }),
		Usage:         agent.Usage{CostKnown: true},
	}
	for _, pull := range pulls {
		row.Usage = row.Usage.Plus(pull.Usage)
		if pull.ReviewRounds != nil {
			row.ReviewRounds += *pull.ReviewRounds
			row.ReviewRoundsKnown++
		}
	}
	if row.Merged > 0 && (row.Usage.CostKnown || row.Usage.CostUSD > 0) {
		row.PerMergedUSD = new(row.Usage.CostUSD / float64(row.Merged))
	}
	return row
}
