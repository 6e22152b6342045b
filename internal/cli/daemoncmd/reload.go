package daemoncmd

import (
	"context"
	"errors"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/liveconfig"
	"github.com/openswarm/openswarm/internal/presence"
)

// ReloadCommand returns `openswarm reload`.
func (s Commands) ReloadCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "reload", Short: "Have the daemon read its config now, and say what came of it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			location, err := s.Locate()
			if err != nil {
				return err
			}
			reloaded, err := control.ReloadDaemon(cmd.Context(), location.Home)
			return terminal.PrintView(s.Session, reloaded, err)
		},
	})
}

// RestartCommand returns `openswarm restart`.
func (s Commands) RestartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: "Start the daemon afresh, with its config and program as they are now", Args: cobra.NoArgs,
		Long: "Start the daemon afresh where it runs: in its terminal, in the background or under systemd. Its runs resume.\n" +
			"If its config does not load, it goes on running. If there is no daemon, this is `start --detach`.",
		RunE: func(cmd *cobra.Command, _ []string) error { return s.restart(cmd.Context()) },
	}
}

func (s Commands) restart(ctx context.Context) error {
	location, err := s.Locate()
	if err != nil {
		return err
	}
	running := presence.In(location.Home).Daemon()
	if !running.Running {
		return s.detach(ctx)
	}
	before, answers := liveconfig.Read(location.Home)
	if !answers {
		return errors.New("the daemon takes no request just now; try again, or use `openswarm stop` and `openswarm start`")
	}
	if _, err := control.RestartDaemon(ctx, location.Home); err != nil {
		return err
	}
	var isBack bool
	poll(ctx, nil, func() bool {
		now, ready := liveconfig.Read(location.Home)
		isBack = ready && !now.StartedAt.Equal(before.StartedAt)
		return isBack || errors.Is(syscall.Kill(running.PID, 0), syscall.ESRCH)
	})
	if !isBack {
		return errors.New("the daemon has stopped, and has not started again; its log says why")
	}
	s.Out.Printf("OpenSwarm has restarted.\n")
	return nil
}
