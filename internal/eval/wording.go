package eval

import (
	"fmt"
	"time"
)

// Cost words what the arm's judged replays have cost.
func (a ArmResult) Cost() string {
	switch {
	case a.CostKnown:
		return fmt.Sprintf("$%.2f", a.CostUSD)
	case a.CostUSD > 0:
		return fmt.Sprintf("at least $%.2f", a.CostUSD)
	}
	return "unknown"
}

// CostPerResolved words the cost of all of the arm's judged replays, over those that were resolved.
func (a ArmResult) CostPerResolved() string {
	switch each := a.CostPerResolvedUSD; {
	case !a.CostKnown:
		return "unknown"
	case each != nil:
		return fmt.Sprintf("$%.2f ($%.2f–$%.2f)", each.Value, each.Low, each.High)
	case a.Resolved > 0:
		return fmt.Sprintf("$%.2f (too few for an interval)", a.CostUSD/float64(a.Resolved))
	}
	return "–"
}

// Time words the mean time of a replay.
func (a ArmResult) Time() string {
	span := func(seconds float64) time.Duration {
		if seconds < time.Minute.Seconds() {
			return time.Duration(seconds * float64(time.Second)).Round(time.Second / 10)
		}
		return time.Duration(seconds) * time.Second
	}
	if each := a.SecondsPerReplay; each != nil {
		return fmt.Sprintf("%v (%v–%v)", span(each.Value), span(each.Low), span(each.High))
	}
	return "–"
}

// Findings words a comparison, as a sentence for each rate.
func (c Comparison) Findings() []string {
	return []string{c.finding("Resolved", c.Resolved), c.finding("Wrong but handed in", c.Wrong)}
}

func (c Comparison) finding(rate string, d Difference) string {
	verdict := "There are too few cases to tell the two apart."
	if d.Clear {
		verdict = fmt.Sprintf("That is unlikely to be chance (p = %.2g).", d.P)
	}
	return fmt.Sprintf("%s: %+.0f points (%+.0f to %+.0f), with %d of %d cases higher and %d lower. %s",
		rate, 100*d.Value, 100*d.Low, 100*d.High, d.Higher, c.Cases, d.Lower, verdict)
}

// Words says how a replay has ended.
func (r Replay) Words() string {
	switch {
	case r.Outcome == Wrong:
		return "wrong but handed in"
	case r.WasRight:
		return "held back by " + r.HeldBy + ", though right"
	case r.Outcome == HeldBack:
		return "held back by " + r.HeldBy
	}
	return string(r.Outcome)
}
