package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/proc"
)

func (s *session) dashCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "dash", Short: "Open the dashboard", Args: cobra.NoArgs,
		Long: "Open the dashboard in a browser, with a link that works once. While the daemon is down,\nthis command serves the dashboard itself, until Ctrl+C.",
		RunE: func(cmd *cobra.Command, _ []string) error { return s.dash(cmd.Context()) },
	}
	return s.opens(command)
}

// opens gives a command the --no-open flag.
func (s *session) opens(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&s.noOpenFlag, "no-open", false, "only print the dashboard's address")
	return command
}

func (s *session) dash(ctx context.Context) error {
	ctx, stop := untilSignalled(ctx, true)
	defer stop()
	location, cfg, err := s.loadConfig()
	if err != nil {
		return err
	}
	poll(ctx, nil, func() bool {
		running := presence.In(location.Home).Daemon()
		return !running.Running || running.PID > 0
	})
	return withApp(ctx, location, cfg, func(app *daemon.App) error {
		switch link, err := app.DashboardLink(); {
		case err != nil:
			return err
		case link != "":
			s.openLink(link)
			return nil
		}
		s.err.printf("The daemon is not running, so this command serves the dashboard until Ctrl+C.\n")
		return app.ServeDashboard(ctx, s.err, s.openLink)
	})
}

// openLink prints the link in any case, since nothing tells whether a browser has shown it.
func (s *session) openLink(link string) {
	s.out.printf("%s\n", link)
	if s.noOpenFlag || proc.Browse(link) != nil {
		s.err.printf("Open that address in a browser. It works once, within five minutes.\n")
	}
}
