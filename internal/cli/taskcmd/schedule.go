package taskcmd

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/schedules"
)

// ScheduleCommand returns `openswarm schedule`.
func (s Commands) ScheduleCommand() *cobra.Command {
	change := func(
		use, short, done string, act func(schedules.Service, context.Context, string) (schedules.Schedule, error),
	) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: cobra.ExactArgs(1),
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				schedule, err := act(schedules.For(service), ctx, args[0])
				if err == nil && !s.JSONFlag {
					s.Out.Printf("%s ", done)
				}
				return terminal.PrintView(s.Session, schedule, err)
			}),
		}
	}
	return s.WithJSONFlag(terminal.Group("schedule", "Have a task done again and again",
		s.addScheduleCommand(),
		&cobra.Command{Use: "list", Short: "List the schedules", Args: cobra.NoArgs, RunE: s.OnTasks(s.listSchedules)},
		change("pause NAME", "Keep a schedule from firing", "Paused", schedules.Service.PauseSchedule),
		change("resume NAME", "Let a schedule fire again", "Resumed", schedules.Service.ResumeSchedule),
		change("remove NAME", "Remove a schedule; a task that it has made goes on", "Removed",
			schedules.Service.RemoveSchedule),
		&cobra.Command{
			Use: "run NAME", Short: "Fire a schedule now", Args: cobra.ExactArgs(1),
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				t, err := schedules.For(service).RunSchedule(ctx, args[0])
				return s.printAfterAction(ctx, service, t, err)
			}),
		},
	))
}

func (s Commands) addScheduleCommand() *cobra.Command {
	var wanted schedules.NewSchedule
	command := &cobra.Command{
		Use: `add NAME "CRON" "TASK"`, Short: "Add a schedule; its tasks need no approval", Args: cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := terminal.ReadText(args[2])
			if err != nil {
				return err
			}
			wanted.Name, wanted.Cron, wanted.Text = args[0], args[1], control.ParseText(text)
			if wanted.Timezone == "" && !strings.Contains(wanted.Cron, "TZ=") {
				wanted.Timezone = shellZone()
			}
			return s.OnProject(cmd.Context(), wanted.Path, func(service *control.Service, repository string) error {
				wanted.Path = repository
				schedule, err := schedules.For(service).AddSchedule(cmd.Context(), wanted)
				if err == nil {
					err = s.warnWithoutDaemon(cmd.Context(), service, "the schedule")
				}
				return terminal.PrintView(s.Session, schedule, err)
			})
		},
	}
	command.Flags().StringVar(&wanted.Path, "path", "", projectPathHelp)
	command.Flags().StringVar(&wanted.Workflow, "workflow", "", workflowHelp)
	command.Flags().StringVar(&wanted.Timezone, "timezone", "",
		"the `zone` of its times, such as Europe/Berlin (default: $TZ, else the daemon's)")
	command.Flags().BoolVar(&wanted.Now, "now", false, "also fire it at once")
	return command
}

// shellZone returns the zone that TZ names, if it does. The daemon may run with another.
func shellZone() string {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if _, err := time.LoadLocation(name); err != nil {
		return ""
	}
	return name
}

func (s Commands) listSchedules(ctx context.Context, service *control.Service, _ []string) error {
	schedules, err := schedules.For(service).Schedules(ctx)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, schedules)
	case len(schedules) == 0:
		s.Out.Printf("There are no schedules. Make one with `openswarm schedule add`.\n")
	}
	for _, schedule := range schedules {
		s.Out.Printf("%s\n", schedule)
	}
	return nil
}
