package ratelimit

import (
	"slices"
	"time"
)

// Day is the span over which a daily budget, and turbo's cap, count.
const Day = 24 * time.Hour

// crumb is the share of a budget that is too small to be of use: a call that got
// no more would be stopped after its first request, with nothing to show for it.
const crumb = 0.01

// Spend is what one call to an agent has cost.
type Spend struct {
	At      time.Time
	Project string
	USD     float64
	// ReservedUSD, if not zero, says that the call is in progress and may spend
	// this much in all.
	ReservedUSD float64
}

// BudgetUse is how a daily budget stands.
type BudgetUse struct {
	LimitUSD    float64 `json:"limitUsd"`
	SpentUSD    float64 `json:"spentUsd"`
	ReservedUSD float64 `json:"reservedUsd"`
	// FreesAt is when a spent budget has room again or, for one that is not
	// spent, when its oldest spend stops counting.
	FreesAt time.Time `json:"freesAt,omitzero"`

	// settledUSD is the part of SpentUSD that is no longer an estimate of a call in progress.
	settledUSD float64
}

// UseOfBudget counts a project's spends, or all for an empty project, against a
// daily budget. Those after now count too, so that setting the clock back frees nothing.
func UseOfBudget(limitUSD float64, project string, spends []Spend, now time.Time) BudgetUse {
	use := BudgetUse{LimitUSD: limitUSD}
	var ended []Spend
	for _, spend := range spends {
		switch {
		case project != "" && spend.Project != project:
		case spend.ReservedUSD > 0:
			soFar := min(spend.USD, spend.ReservedUSD)
			use.SpentUSD, use.ReservedUSD = use.SpentUSD+soFar, use.ReservedUSD+spend.ReservedUSD-soFar
		case now.Sub(spend.At) < Day:
			use.SpentUSD, use.settledUSD = use.SpentUSD+spend.USD, use.settledUSD+spend.USD
			ended = append(ended, spend)
		}
	}
	slices.SortFunc(ended, func(a, b Spend) int { return a.At.Compare(b.At) })
	left := use.settledUSD
	for _, spend := range ended {
		left -= spend.USD
		if limitUSD-left > crumb*limitUSD {
			use.FreesAt = spend.At.Add(Day)
			break
		}
	}
	return use
}

// Spent reports whether the budget has been used up by calls that have ended.
func (u BudgetUse) Spent() bool { return u.LimitUSD-u.settledUSD <= crumb*u.LimitUSD }

// FreeUSD returns what is neither spent nor reserved.
func (u BudgetUse) FreeUSD() float64 {
	if free := u.LimitUSD - u.SpentUSD - u.ReservedUSD; free > crumb*u.LimitUSD {
		return free
	}
	return 0
}
