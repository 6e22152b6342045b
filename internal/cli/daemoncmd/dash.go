package daemoncmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/presence"
)

// DashCommand returns `openswarm dash`.
func (s Commands) DashCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "dash", Short: "Open the dashboard", Args: cobra.NoArgs,
		Long: "Open the dashboard in a browser, with a link that works once. " +
			"While the daemon is down,\nthis command serves the dashboard itself, until Ctrl+C.",
		RunE: func(cmd *cobra.Command, _ []string) error { return s.dash(cmd.Context()) },
	}
	return s.WithNoOpenFlag(command)
}

func (s Commands) dash(ctx context.Context) error {
	ctx, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	poll(ctx, nil, func() bool {
		running := presence.In(location.Home).Daemon()
		return !running.Running || running.PID > 0
	})
	return terminal.WithApp(ctx, location, cfg, func(app *daemon.App) error {
		switch link, err := app.DashboardLink(); {
		case err != nil:
			return err
		case link != "":
			s.OpenLink(link)
			return nil
		}
		s.Err.Printf("The daemon is not running, so this command serves the dashboard until Ctrl+C.\n")
		return app.ServeDashboard(ctx, s.Err, s.OpenLink)
	})
}
