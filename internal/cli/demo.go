package cli

import (
	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/demo"
)

func (s *session) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Watch a bug get fixed, with no account or agent", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignalled(cmd.Context(), true)
			defer stop()
			s.out.paint(bold, "OpenSwarm demo\n\n")
			s.out.printf("%s\n", demo.Introduction)
			progress := newProgress(s.out)
			result, err := demo.Run(ctx, demo.Options{Watch: progress.show, Unhurried: s.out.terminal, Log: s.err})
			progress.close()
			if err != nil {
				return err
			}
			s.out.paint(bold, "\nThe change, on the branch "+result.Branch+"\n\n")
			s.printDiff(result.Diff)
			s.out.paint(bold, "\nNow with a real agent\n\n")
			s.out.printf("With Claude Code, Codex, Gemini CLI, Copilot CLI or OpenClaw installed, in any git repository:\n\n  openswarm run \"Describe the change that you want\"\n")
			return nil
		},
	}
}
