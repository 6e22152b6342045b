package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/doctor"
)

// findingMarks are words, so that they can be searched for and need no colour.
var findingMarks = map[doctor.Status]struct {
	text   string
	colour colour
}{
	doctor.Passed: {"ok  ", green}, doctor.Skipped: {"-   ", dim}, doctor.Warning: {"warn", yellow}, doctor.Failed: {"FAIL", red},
}

func (s *session) doctorCommand() *cobra.Command {
	return s.reports(&cobra.Command{
		Use: "doctor", Short: "Check the machine, agents, projects and services, and say how to fix them", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.doctor(cmd.Context()) },
	})
}

func (s *session) doctor(ctx context.Context) error {
	ctx, stop := untilSignalled(ctx, true)
	defer stop()
	location, err := config.Locate(s.configFlag)
	if err != nil {
		return err
	}
	report, err := doctor.Examine(ctx, location)
	switch {
	case err != nil:
		return err
	case s.jsonFlag:
		err = printJSON(s.out, report)
	default:
		s.printFindings(report)
	}
	if err == nil && !report.Healthy {
		return errReported
	}
	return err
}

func (s *session) printFindings(report doctor.Report) {
	for _, finding := range report.Findings {
		mark := findingMarks[finding.Status]
		s.out.paint(mark.colour, mark.text)
		s.out.printf("  %s: %s\n%s", finding.Subject, finding.Detail, indent(finding.Fix, "      "))
	}
	if report.Healthy {
		s.out.printf("\nNothing has failed. No model was called, so a login or key may still be refused.\n")
	} else {
		s.out.printf("\nMend what has failed, and run `openswarm doctor` again.\n")
	}
}
