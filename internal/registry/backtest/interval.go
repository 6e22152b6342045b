package backtest

import "math"

// z95 is how many standard deviations hold 95% of a normal distribution.
const z95 = 1.96

// Estimate is a fraction with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Share is a count out of a total, with Wilson's interval.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	Estimate
}

func shareOf(count, of int) Share {
	if of == 0 {
		return Share{Estimate: Estimate{High: 1}}
	}
	n := float64(of)
	p := float64(count) / n
	centre := (p + z95*z95/(2*n)) / (1 + z95*z95/n)
	margin := z95 * math.Sqrt(p*(1-p)/n+z95*z95/(4*n*n)) / (1 + z95*z95/n)
	return Share{Count: count, Of: of, Estimate: Estimate{Value: p, Low: max(0, centre-margin), High: min(1, centre+margin)}}
}

// pairedDifference estimates by how much one rate is above another that was measured on the same cases, from
// those in which only the first hit, and only the second. The interval is Agresti and Min's, which adds half
// a case to each of the four outcomes, and so has a width even where the two always agree.
func pairedDifference(wins, losses, cases int) Estimate {
	n := float64(cases) + 2
	lead := float64(wins - losses)
	margin := z95 * math.Sqrt(float64(wins+losses+1)-lead*lead/n) / n
	return Estimate{Value: lead / float64(max(cases, 1)), Low: max(-1, lead/n-margin), High: min(1, lead/n+margin)}
}
