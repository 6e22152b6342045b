package web

import (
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

func columns(days []spend.CostRow) (chart []column) {
	const labels = 7
	every := (len(days) + labels - 1) / labels
	for i, day := range bars(days) {
		chart = append(chart, column{bar: day, Top: 100 - day.Percent})
		if date, err := time.Parse(time.DateOnly, day.Name); err == nil && (len(days)-1-i)%every == 0 {
			chart[i].Date = date.Format("Jan 2")
		}
	}
	return chart
}
