package eval

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func shares(ones, zeros int) []float64 {
	return append(slices.Repeat([]float64{1}, ones), make([]float64, zeros)...)
}

// The intervals are those of Newcombe, Statistics in Medicine 17 (1998), table II.
func TestARateHasWilsonsInterval(t *testing.T) {
	t.Parallel()
	for want, sample := range map[string][]float64{
		"0.2553 0.3662": shares(81, 182), "0.0624 0.1605": shares(15, 133), "0.0000 0.1611": shares(0, 20),
		"0.0061 0.1718": shares(1, 28), "0.0000 1.0000": nil,
	} {
		if got := rate(sample); fmt.Sprintf("%.4f %.4f", got.Low, got.High) != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestADifferenceIsClearOnlyWithEnoughCasesThatDiffer(t *testing.T) {
	t.Parallel()
	for want, gaps := range map[string][]float64{
		"1.0000 false": nil, "0.0625 false": shares(5, 50), "0.0312 true": shares(6, 0),
		"0.0215 true": append(shares(9, 3), -1), "0.5078 false": append(shares(6, 0), -1, -1, -0.5),
	} {
		if got := difference(gaps); fmt.Sprintf("%.4f %t", got.P-1e-12, got.Clear) != want {
			t.Errorf("%v: got %+v, want %s", gaps, got, want)
		}
	}
}

func TestTheIntervalOfADifferenceMostlyHoldsTheTrueOne(t *testing.T) {
	t.Parallel()
	const trials, cases, higher, lower = 2000, 30, 0.3, 0.1
	random, held := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		gaps := make([]float64, cases)
		for i := range gaps {
			if draw := random.Float64(); draw < higher {
				gaps[i] = 1
			} else if draw < higher+lower {
				gaps[i] = -1
			}
		}
		if d := difference(gaps); d.Low <= higher-lower && higher-lower <= d.High {
			held++
		}
	}
	if share := float64(held) / trials; share < 0.93 || share > 0.98 {
		t.Errorf("it held in %.3f of the trials", share)
	}
}

func TestARatioHasNoIntervalWhereFewCasesBearOnIt(t *testing.T) {
	t.Parallel()
	if got := ratio(shares(10, 0), shares(1, 9)); got != nil {
		t.Errorf("with one case resolved, got %+v", got)
	}
	if got := ratio(shares(40, 0), shares(20, 20)); got == nil || got.Value != 2 || got.Low >= 2 || got.High <= 2 {
		t.Errorf("with half of the cases resolved, got %+v", got)
	}
}
