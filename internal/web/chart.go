package web

import (
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control/spend"
)

// bar is a row of costs, with its size as a percentage of the largest.
type bar struct {
	spend.CostRow
	Percent float64
}

func bars(rows []spend.CostRow) []bar {
	var largest float64
	for _, row := range rows {
		largest = max(largest, row.CostUSD)
	}
	scaled := make([]bar, len(rows))
	for i, row := range rows {
		scaled[i] = bar{CostRow: row, Percent: percent(row.CostUSD, largest)}
	}
	return scaled
}

// column is the bar of a day.
type column struct {
	bar
	Top float64
	// Date is empty where there is no room for it.
	Date string
}

// chart is the days of a period against a scale.
type chart struct {
	Columns []column
	// Scale has the values at the top, the middle and the bottom.
	Scale []string
}

func chartOf(days []spend.CostRow) chart {
	const labels = 7
	var largest float64
	for _, day := range days {
		largest = max(largest, day.CostUSD)
	}
	top := roundUp(largest)
	c := chart{Scale: []string{tick(top), tick(top / 2), tick(0)}}
	every := (len(days) + labels - 1) / labels
	for i, day := range days {
		height := percent(day.CostUSD, top)
		c.Columns = append(c.Columns, column{bar: bar{CostRow: day, Percent: height}, Top: 100 - height})
		if date, err := time.Parse(time.DateOnly, day.Name); err == nil && (len(days)-1-i)%every == 0 {
			c.Columns[i].Date = date.Format("Jan 2")
		}
	}
	return c
}

// roundUp returns the least round amount, from two cents, that is at least usd and whose half is round too.
func roundUp(usd float64) float64 {
	for cents := 1.0; ; cents *= 10 {
		for _, step := range []float64{2, 4, 6, 8, 10} {
			if step*cents/100 >= usd {
				return step * cents / 100
			}
		}
	}
}

func tick(usd float64) string { return strings.TrimSuffix(fmt.Sprintf("$%.2f", usd), ".00") }
