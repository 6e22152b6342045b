package setupcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/doctor"
)

// findingMarks are words, so that they can be searched for and need no colour.
var findingMarks = map[doctor.Status]struct {
	text   string
	colour terminal.Colour
}{
	doctor.Passed: {"ok  ", terminal.Green}, doctor.Skipped: {"-   ", terminal.Dim},
	doctor.Warning: {"warn", terminal.Yellow}, doctor.Failed: {"FAIL", terminal.Red},
}

// DoctorCommand returns `openswarm doctor`.
func (s Commands) DoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor", Short: "Check the machine, agents, projects and services, and say how to fix them",
		Args: cobra.NoArgs,
	}
	test := command.Flags().Bool("test", false, "also run each project's setup, checks and tests on its base")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		return s.doctor(cmd.Context(), doctor.Options{Test: *test})
	}
	return s.WithJSONFlag(command)
}

func (s Commands) doctor(ctx context.Context, opts doctor.Options) error {
	ctx, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	location, err := s.Locate()
	if err != nil {
		return err
	}
	opts.OnTest = func(project string) { s.Err.Printf("Running the recipe of %s on its base…\n", project) }
	report, err := doctor.Examine(ctx, location, opts)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		err = terminal.PrintJSON(s.Out, report)
	default:
		s.printFindings(report)
	}
	if err == nil && !report.Healthy {
		return terminal.ErrReported
	}
	return err
}

func (s Commands) printFindings(report doctor.Report) {
	for _, finding := range report.Findings {
		mark := findingMarks[finding.Status]
		s.Out.Paint(mark.colour, mark.text)
		s.Out.Printf("  %s: %s\n%s", finding.Subject, finding.Detail, terminal.Indent(finding.Fix, "      "))
	}
	if report.Healthy {
		s.Out.Printf("\nNothing has failed. No model was called, so a login or key may still be refused.\n")
	} else {
		s.Out.Printf("\nMend what has failed, and run `openswarm doctor` again.\n")
	}
}
