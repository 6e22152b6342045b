package stats

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	// listedPulls is how many pull requests the text shows. The JSON has all of them.
	listedPulls   = 10
	maxNameLength = 40
)

// FirstCI words how often CI was green the first time.
func (r Row) FirstCI() string {
	if r.FirstCIKnown == 0 {
		return "-"
	}
	return fmt.Sprintf("%d of %d", r.FirstCIGreen, r.FirstCIKnown)
}

// MeanRounds words the mean number of rounds of review.
func (r Row) MeanRounds() string {
	if r.ReviewRoundsKnown == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", float64(r.ReviewRounds)/float64(r.ReviewRoundsKnown))
}

// PerMerged returns the cost of each merged pull request, with how sure that is.
func (r Row) PerMerged() agent.Usage {
	if r.PerMergedUSD == nil {
		return agent.Usage{}
	}
	return agent.Usage{CostUSD: *r.PerMergedUSD, CostKnown: r.Usage.CostKnown, CostEstimated: r.Usage.CostEstimated}
}

func (r Row) describeCost() string {
	switch {
	case r.Merged == 0:
		return "-"
	case r.PerMergedUSD == nil:
		return unknown
	}
	return r.PerMerged().Cost()
}

// Caveats says what the figures cannot tell.
func (r Row) Caveats() (caveats []string) {
	for _, caveat := range []struct {
		count int
		text  string
	}{
		{r.MayRevert, "Merged less than 14 days ago, so a revert may yet count"},
		{r.EditsUnknown, "Merged, and it is unknown whether people edited them"},
		{r.RevertUnknown, "Merged, and it is unknown whether they were reverted"},
		{r.Ended - r.FirstCIKnown, "Without CI, or its first verdict is unknown"},
		{r.Ended - r.ReviewRoundsKnown, "The rounds of review are unknown"},
	} {
		if caveat.count > 0 {
			caveats = append(caveats, fmt.Sprintf("%s: %d.", caveat.text, caveat.count))
		}
	}
	return caveats
}

// Grouping is the rows that one heading stands over.
type Grouping struct {
	By   string
	Rows []Row
}

// Groupings returns the ways in which the pull requests are grouped.
func (s Stats) Groupings() []Grouping {
	return []Grouping{{"project", s.Projects}, {"model", s.Models}, {"kind", s.Kinds}}
}

// Latest returns at most the given number of the newest pull requests.
func (s Stats) Latest(count int) []Pull { return s.Pulls[:min(len(s.Pulls), count)] }

func (s Stats) String() string {
	if len(s.Pulls) == 0 {
		return "No pull request of OpenSwarm's has ended since " + control.Clock(s.Since) + "."
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Pull requests that ended since %s\n\n", control.Clock(s.Since))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tENDED\tMERGED\tUNTOUCHED\tEDITED\tREVERTED\tCLOSED\tFIRST CI GREEN\tROUNDS\tPER MERGED")
	writeRow := func(name string, r Row) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s\n", markdown.Line(name, maxNameLength),
			r.Ended, r.Merged, r.Untouched, r.Edited, r.Reverted, r.Closed, r.FirstCI(), r.MeanRounds(), r.describeCost())
	}
	writeRow(s.Total.Name, s.Total)
	for _, grouping := range s.Groupings() {
		for _, row := range grouping.Rows {
			writeRow(grouping.By+": "+row.Name, row)
		}
	}
	_ = table.Flush() // a builder takes every write

	lines := append([]string{text.String()}, s.Total.Caveats()...)
	lines = append(lines, "The latest:")
	for _, pull := range s.Latest(listedPulls) {
		lines = append(lines, fmt.Sprintf("  %s#%d %s: %s",
			pull.Repository, pull.Number, pull.Fate.Words(), markdown.Line(pull.Title, control.MaxListedTitle)))
	}
	return strings.Join(lines, "\n")
}
