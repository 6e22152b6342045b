package codecmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control/project"
	"github.com/openswarm/openswarm/internal/interval"
	"github.com/openswarm/openswarm/internal/registry/backtest"
)

const (
	defaultCases = 200
	// casesPerProgressLine keeps a log of the progress short.
	casesPerProgressLine = 25
)

// EvalImpactCommand returns `openswarm eval impact`.
func (s Commands) EvalImpactCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "impact", Short: "Score impact on the repository's past commits, beside BM25", Args: cobra.NoArgs,
		Long: "Score impact on the repository's past commits, beside BM25. A commit's message stands in for a task's\n" +
			"text, and is matched against the repository as it was just before. It calls no model.",
	}
	since := command.Flags().String("since", "", "only commits of this `period`, such as 90d, or from this day on")
	limit := command.Flags().Int("limit", defaultCases, "the `number` of commits to score, newest first")
	return s.onCode(command, func(ctx context.Context, code *project.Code, _ []string) error {
		ctx, stop := terminal.UntilSignalled(ctx, true) // it has a temporary folder to remove
		defer stop()
		report, err := code.Backtest(ctx, *since, *limit, s.showProgress)
		if err != nil {
			return err
		}
		s.warnIfGoOnly()
		if s.JSONFlag {
			return terminal.PrintJSON(s.Out, report)
		}
		return s.printBacktest(report)
	})
}

func (s Commands) showProgress(done, total int) {
	if done%casesPerProgressLine == 0 {
		s.Err.Printf("Scored %d of %d commits\n", done, total)
	}
}

func (s Commands) printBacktest(report backtest.Report) error {
	skipped := report.Skipped
	s.Out.Printf("Cases: %d (passed over: no source file changed %d, mechanical %d, reverts %d, no text %d)\n",
		report.Cases, skipped.NoSource, skipped.Mechanical, skipped.Reverts, skipped.NoText)
	if report.Cases == 0 {
		s.Out.Printf("No commit can be scored. Widen --since, or deepen a shallow clone with `git fetch --unshallow`.\n")
		return nil
	}
	s.Out.Printf("A commit's message stands in for the task. A hit is a source file that the commit changed.\n\n")

	var rows strings.Builder
	rows.WriteString("RANKER\tHIT FIRST\tHIT IN FIRST FIVE\tIMPACT'S LEAD IN POINTS\n")
	for _, ranker := range report.Rankers {
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\n",
			ranker.Name, describeShare(ranker.First), describeShare(ranker.Top5), describeLead(ranker.ImpactLead))
	}
	if err := s.PrintTable(rows.String()); err != nil {
		return err
	}
	s.Out.Printf("\nBrackets hold 95%% intervals. bm25 ranks all files, and bm25Source only source files.\n")
	s.Out.Printf("impact gave a hint in %d of the cases.", report.Hinted.Count)
	if report.Hinted.Count > 0 {
		s.Out.Printf(" Of those, %s had a hit in the first five, and %s the right scope.",
			describeShare(report.RightWhenHinted), describeShare(report.ScopeRight))
	}
	s.Out.Printf("\n")
	return nil
}

func describeShare(share backtest.Share) string {
	return fmt.Sprintf("%.0f%% (%.0f to %.0f)", 100*share.Value, 100*share.Low, 100*share.High)
}

func describeLead(lead *interval.Estimate) string {
	if lead == nil {
		return "-"
	}
	text := fmt.Sprintf("%+.1f (%+.1f to %+.1f)", 100*lead.Value, 100*lead.Low, 100*lead.High)
	if lead.Low <= 0 && lead.High >= 0 {
		text += ", too few cases to tell"
	}
	return text
}
