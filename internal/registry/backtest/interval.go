package backtest

import "github.com/openswarm/openswarm/internal/interval"

// Share is a count out of a total, with Wilson's interval.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	interval.Estimate
}

func shareOf(count, of int) Share {
	return Share{Count: count, Of: of, Estimate: interval.Rate(float64(count), of)}
}

// pairedDifference compares two rankers, from the cases in which only the first hit, and only the second.
func pairedDifference(wins, losses, cases int) interval.Estimate {
	return interval.PairedDifference(float64(wins-losses), float64(wins+losses), cases)
}
