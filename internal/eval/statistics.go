package eval

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/openswarm/openswarm/internal/interval"
)

// Every interval is for 95%, and takes cases as its sample: repeats of one case are not independent, so they count as
// that case's mean.
const (
	significance = 0.05
	resamples    = 2000
)

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// rate returns the mean of shares between 0 and 1.
func rate(shares []float64) interval.Estimate { return interval.Rate(sum(shares), len(shares)) }

// ratio returns the sum of above over the sum of below, with the interval of a bootstrap over their pairs.
// It is nil if there is one pair only, or if too many resamples have nothing below for the interval to have an end.
func ratio(above, below []float64) *interval.Estimate {
	if len(above) < 2 {
		return nil
	}
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // The same results are to give the same report.
	ratios := make([]float64, resamples)
	for i := range ratios {
		var top, bottom float64
		for range above {
			pick := random.IntN(len(above))
			top, bottom = top+above[pick], bottom+below[pick]
		}
		ratios[i] = math.Inf(1)
		if bottom > 0 {
			ratios[i] = top / bottom
		}
	}
	slices.Sort(ratios)
	const tail = int(resamples * significance / 2)
	if math.IsInf(ratios[resamples-1-tail], 1) {
		return nil
	}
	return &interval.Estimate{Value: sum(above) / sum(below), Low: ratios[tail], High: ratios[resamples-1-tail]}
}

// Difference compares one rate of two arms, on the cases that both have had judged.
type Difference struct {
	// Estimate is the later arm's rate less the first's, with the interval of Agresti and Min.
	interval.Estimate
	// Higher and Lower count the cases in which the later arm has the higher and the lower rate.
	Higher int `json:"higher"`
	Lower  int `json:"lower"`
	// P is the p-value of the exact, two-sided sign test. Clear says that it is below 0.05.
	P     float64 `json:"p"`
	Clear bool    `json:"clear"`
}

func difference(gaps []float64) Difference {
	var d Difference
	var squares float64
	for _, gap := range gaps {
		squares += gap * gap
		switch {
		case gap > 0:
			d.Higher++
		case gap < 0:
			d.Lower++
		}
	}
	d.Estimate = interval.PairedDifference(sum(gaps), squares, len(gaps))
	d.P = signTest(d.Higher, d.Lower)
	d.Clear = d.P < significance
	return d
}

func signTest(higher, lower int) float64 {
	n := float64(higher + lower)
	logFactorial := func(x float64) float64 {
		value, _ := math.Lgamma(x + 1)
		return value
	}
	var tail float64
	for i := range min(higher, lower) + 1 {
		k := float64(i)
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - n*math.Ln2)
	}
	return min(2*tail, 1)
}
