package ratelimit

import (
	"slices"
	"time"
)

// Day is the span over which a daily budget, and turbo's cap, count.
const Day = 24 * time.Hour

// crumb is what rounding can leave of a budget that is really spent.
const crumb = 1e-9

// Spend is what one call to an agent has cost.
type Spend struct {
	At      time.Time
	Project string
	USD     float64
	// ReservedUSD, if not zero, says that the call is in progress and may spend
	// this much. It then counts in place of USD.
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
			use.ReservedUSD += spend.ReservedUSD
		case now.Sub(spend.At) < Day:
			use.SpentUSD += spend.USD
			ended = append(ended, spend)
		}
	}
	slices.SortFunc(ended, func(a, b Spend) int { return a.At.Compare(b.At) })
	left := use.SpentUSD
	for _, spend := range ended {
		if left -= spend.USD; limitUSD-left > crumb {
			use.FreesAt = spend.At.Add(Day)
			break
		}
	}
	return use
}

// Spent reports whether the budget has been used up by calls that have ended.
func (u BudgetUse) Spent() bool { return u.LimitUSD-u.SpentUSD <= crumb }

// FreeUSD returns what is neither spent nor reserved.
func (u BudgetUse) FreeUSD() float64 {
	if free := u.LimitUSD - u.SpentUSD - u.ReservedUSD; free > crumb {
		return free
	}
	return 0
}
