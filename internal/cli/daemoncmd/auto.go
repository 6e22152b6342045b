package daemoncmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
)

// setting is a command's work on the settings, which ends in the new status.
type setting func(ctx context.Context, service *control.Service, args []string) (control.Status, error)

func readStatus(ctx context.Context, service *control.Service, _ []string) (control.Status, error) {
	return service.Status(ctx)
}

// showing returns a command that runs set, and prints the part of the status that part picks.
func showing[Part fmt.Stringer](
	s *terminal.Session, part func(control.Status) Part, use, short string, set setting,
) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			status, err := set(ctx, service, args)
			return terminal.PrintView(s, part(status), err)
		}),
	}
}

// StatusCommand returns `openswarm status`.
func (s Commands) StatusCommand() *cobra.Command {
	whole := func(status control.Status) control.Status { return status }
	return s.WithJSONFlag(showing(s.Session, whole, "status", "Show the daemon, the limits and what needs you",
		readStatus))
}

// AutoCommand returns `openswarm auto`.
func (s Commands) AutoCommand() *cobra.Command {
	command := func(use, short string, set setting) *cobra.Command {
		return showing(s.Session, func(status control.Status) control.Auto { return status.Auto }, use, short, set)
	}

	var pair bool
	start := command(`start ["CRON"]`, "Turn heartbeats on, with a new schedule if one is given",
		func(ctx context.Context, service *control.Service, args []string) (control.Status, error) {
			status, err := service.StartAuto(ctx, strings.Join(args, " "), pair)
			if err == nil && !status.DaemonRuns() {
				s.Warn("no daemon is running; this takes effect with `openswarm start`")
			}
			return status, err
		})
	start.Args = cobra.ArbitraryArgs
	start.Flags().BoolVar(&pair, "pair", false, "turn the Reviewer on")

	approve := command("approve on|off", "Say whether tasks start without approval",
		func(ctx context.Context, service *control.Service, args []string) (control.Status, error) {
			return service.SetAutoApprove(ctx, args[0] == "on")
		})
	approve.Args, approve.ValidArgs = cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs), []string{"on", "off"}

	pausing := func(
		use, short string, set func(*control.Service, context.Context, string) (control.Status, error),
	) *cobra.Command {
		pause := command(use, short,
			func(ctx context.Context, service *control.Service, args []string) (control.Status, error) {
				return set(service, ctx, strings.Join(args, " "))
			})
		pause.Args = cobra.ArbitraryArgs
		return pause
	}

	auto := command("auto", "Start, stop or show autonomous mode", readStatus)
	auto.AddCommand(start, approve, command("status", "Show autonomous mode", readStatus),
		pausing("pause [PROJECT]", "Hold every new start, or those of one project", (*control.Service).PauseAuto),
		pausing("resume [PROJECT]", "Lift every pause, or that of one project", (*control.Service).ResumeAuto),
		command("stop", "Stop heartbeats, and hold the tasks that have not begun",
			func(ctx context.Context, service *control.Service, _ []string) (control.Status, error) {
				return service.StopAuto(ctx)
			}),
		command("run", "Have the daemon look for work now",
			func(ctx context.Context, service *control.Service, _ []string) (control.Status, error) {
				status, err := service.RequestHeartbeat(ctx)
				if err == nil && !s.JSONFlag {
					s.Out.Printf("The daemon is looking for work.\n")
				}
				return status, err
			}))
	return s.WithJSONFlag(auto)
}

// TurboCommand returns `openswarm turbo`.
func (s Commands) TurboCommand() *cobra.Command {
	command := func(use, short string, set setting) *cobra.Command {
		return showing(s.Session, func(status control.Status) control.Turbo { return status.Turbo }, use, short, set)
	}
	turn := func(on bool) setting {
		return func(ctx context.Context, service *control.Service, _ []string) (control.Status, error) {
			return service.SetTurbo(ctx, on)
		}
	}
	turbo := command("turbo", "Lift the rolling windows for a while", readStatus)
	turbo.AddCommand(command("on", "Turn turbo on", turn(true)), command("off", "Turn turbo off", turn(false)),
		command("status", "Show turbo", readStatus))
	return s.WithJSONFlag(turbo)
}
