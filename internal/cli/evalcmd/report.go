package evalcmd

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/evals"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/interval"
	"github.com/openswarm/openswarm/internal/markdown"
)

func (s Commands) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show [ID]", Short: "Show what an eval has found, by default the latest", Args: cobra.MaximumNArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			return s.printReport(evals.For(service).Report(ctx, strings.Join(args, "")))
		}),
	}
}

func (s Commands) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel [ID]", Short: "Give up the replays that have not ended", Args: cobra.MaximumNArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			return s.printReport(evals.For(service).Cancel(ctx, strings.Join(args, ""), terminal.CurrentUser()))
		}),
	}
}

func (s Commands) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the latest evals", Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			summaries, err := evals.For(service).List(ctx)
			switch {
			case err != nil:
				return err
			case s.JSONFlag:
				return terminal.PrintJSON(s.Out, summaries)
			case len(summaries) == 0:
				s.Out.Printf("There is no eval yet. `openswarm eval mine` finds cases, and `openswarm eval run` replays them.\n")
				return nil
			}
			var rows strings.Builder
			rows.WriteString("ID\tPROJECT\tBEGUN\tPENDING\tRESOLVED\n")
			for _, summary := range summaries {
				var arms []string
				for _, arm := range summary.Arms {
					arms = append(arms, fmt.Sprintf("%s %d of %d", cell(arm.Name), arm.Resolved, arm.Replays))
				}
				fmt.Fprintf(&rows, "%s\t%s\t%s\t%d\t%s\n", summary.ID, cell(summary.Project), control.Clock(summary.CreatedAt),
					summary.Pending, strings.Join(arms, ", "))
			}
			return s.PrintTable(rows.String())
		}),
	}
}

func cell(text string) string { return markdown.Line(text, terminal.MaxListedTitle) }

func (s Commands) printReport(report eval.Report, err error) error {
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, report)
	}
	s.Out.Paint(terminal.Bold, fmt.Sprintf("Eval %s of %s\n\n", report.ID, report.Project))
	if err := s.PrintTable(replayRows(report) + "\n" + gateRows(report) + armRows(report)); err != nil {
		return err
	}
	s.Out.Printf("\nIntervals are for 95%%. `openswarm diff TASK` and `openswarm logs TASK` show a replay.\n")
	for _, comparison := range report.Comparisons {
		s.Out.Paint(terminal.Bold, fmt.Sprintf("\n%s against %s\n", comparison.Arm, comparison.Against))
		s.Out.Printf("%s", terminal.Indent(strings.Join(comparison.Findings(), "\n"), "  "))
	}
	for _, caveat := range report.Caveats {
		s.Out.Printf("\n%s\n", caveat)
	}
	if report.Pending > 0 {
		s.Out.Printf("\nReplays that have not ended: %d.\n", report.Pending)
	}
	return nil
}

func replayRows(report eval.Report) string {
	var rows strings.Builder
	rows.WriteString("TASK\tCASE\tARM\tOUTCOME\tDETAIL\n")
	for _, r := range report.Replays {
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\n", r.Task, cell(r.Case), cell(r.Arm), r.Words(), cell(r.Detail))
	}
	return rows.String()
}

func gateRows(report eval.Report) string {
	var rows strings.Builder
	for _, arm := range report.Arms {
		for _, gate := range arm.Gates {
			fmt.Fprintf(&rows, "%s\t%s\t%d\t%d\t%d\t%d\n",
				cell(arm.Name), cell(gate.Gate), gate.SentBack, gate.Mended, gate.HeldBack, gate.WereRight)
		}
	}
	if rows.Len() == 0 {
		return ""
	}
	return "ARM\tSTOPPED BY\tSENT BACK\tTHEN RESOLVED\tHELD BACK\tTHOUGH RIGHT\n" + rows.String() + "\n"
}

// armRows has a column for each arm, so that two or three fit a terminal.
func armRows(report eval.Report) string {
	share := func(count int, rate interval.Estimate) string { return fmt.Sprintf("%d = %s", count, rate.Percent()) }
	var rows strings.Builder
	for _, row := range []struct {
		label string
		of    func(eval.ArmResult) string
	}{
		{"ARM", func(a eval.ArmResult) string { return cell(a.Name) }},
		{"Cases", func(a eval.ArmResult) string { return fmt.Sprintf("%d (%d replays)", a.Cases, a.Replays) }},
		{"Resolved", func(a eval.ArmResult) string { return share(a.Resolved, a.ResolvedRate) }},
		{"Wrong but handed in", func(a eval.ArmResult) string { return share(a.Wrong, a.WrongRate) }},
		{"Held back", func(a eval.ArmResult) string { return share(a.HeldBack, a.HeldBackRate) }},
		{"Not judged", func(a eval.ArmResult) string { return strconv.Itoa(a.Unjudged) }},
		{"Cost", eval.ArmResult.Cost},
		{"Cost per resolved", eval.ArmResult.CostPerResolved},
		{"Time per replay", eval.ArmResult.Time},
	} {
		rows.WriteString(row.label)
		for _, arm := range report.Arms {
			rows.WriteString("\t" + row.of(arm))
		}
		rows.WriteString("\n")
	}
	return rows.String()
}
