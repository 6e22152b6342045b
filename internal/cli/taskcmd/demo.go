package taskcmd

import (
	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/demo"
)

// DemoCommand returns `openswarm demo`.
func (s Commands) DemoCommand() *cobra.Command {
	var dash bool
	command := &cobra.Command{
		Use: "demo", Short: "Watch a bug get fixed, with no account or agent", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := terminal.UntilSignalled(cmd.Context(), true)
			defer stop()
			s.Out.Paint(terminal.Bold, "OpenSwarm demo\n\n")
			s.Out.Printf("%s\n", demo.Introduction)
			if dash {
				s.Out.Printf("A few more tasks keep it company. Answer and approve them, or add your own. " +
					"Ctrl+C ends the demo.\n\n")
				return demo.Dashboard(ctx, s.Integrations, s.Err, s.OpenLink)
			}
			progress := terminal.NewProgress(s.Out)
			result, err := demo.Run(ctx, s.Integrations, demo.Options{
				Watch: progress.Show, Unhurried: s.Out.Terminal, Log: s.Err,
			})
			progress.Close()
			if err != nil {
				return err
			}
			s.Out.Paint(terminal.Bold, "\nThe change, on the branch "+result.Branch+"\n\n")
			s.printDiff(result.Diff)
			s.Out.Paint(terminal.Bold, "\nNow with a real agent\n\n")
			s.Out.Printf("With Claude Code, Codex, Gemini CLI, Copilot CLI or OpenClaw installed, " +
				"in any git repository:\n\n  openswarm run \"Describe the change that you want\"\n")
			return nil
		},
	}
	command.Flags().BoolVar(&dash, "dash", false, "watch several tasks on the dashboard")
	return s.WithNoOpenFlag(command)
}
