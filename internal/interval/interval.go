// Package interval gives rates, and differences between rates, their 95% intervals.
package interval

import (
	"fmt"
	"math"
)

// z95 is how many standard deviations hold 95% of a normal distribution.
const z95 = 1.959964

// Estimate is a figure with its interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Percent words a rate, as in "62% (45–77%)".
func (e Estimate) Percent() string {
	return fmt.Sprintf("%.0f%% (%.0f–%.0f%%)", 100*e.Value, 100*e.Low, 100*e.High)
}

// Rate returns hits over cases, with Wilson's interval. A case may count as a part of a hit.
func Rate(hits float64, cases int) Estimate {
	if cases == 0 {
		return Estimate{High: 1}
	}
	n := float64(cases)
	p, pull := hits/n, z95*z95/n
	centre, margin := (p+pull/2)/(1+pull), z95*math.Sqrt(p*(1-p)/n+pull/(4*n))/(1+pull)
	return Estimate{Value: p, Low: max(centre-margin, 0), High: min(centre+margin, 1)}
}

// PairedDifference returns by how much one rate is above another that was measured on the same cases. Each case has a
// gap from -1 to 1; sum adds up the gaps, and squares their squares. The interval is Agresti and Min's, which adds
// half a case to each of the four outcomes, and so has a width even where the two always agree.
func PairedDifference(sum, squares float64, cases int) Estimate {
	n := float64(cases + 2)
	centre, margin := sum/n, z95*math.Sqrt(squares+1-sum*sum/n)/n
	return Estimate{Value: sum / float64(max(cases, 1)), Low: max(centre-margin, -1), High: min(centre+margin, 1)}
}
