package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/control"
)

func (s *session) scheduleCommand() *cobra.Command {
	change := func(use, short, done string, act func(*control.Service, context.Context, string) (control.Schedule, error)) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: cobra.ExactArgs(1),
			RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
				schedule, err := act(service, ctx, args[0])
				if err == nil && !s.jsonFlag {
					s.out.printf("%s ", done)
				}
				return printView(s, schedule, err)
			}),
		}
	}
	return s.reports(group("schedule", "Have a task done again and again",
		s.addScheduleCommand(),
		&cobra.Command{Use: "list", Short: "List the schedules", Args: cobra.NoArgs, RunE: s.onTasks(s.listSchedules)},
		change("pause NAME", "Keep a schedule from firing", "Paused", (*control.Service).PauseSchedule),
		change("resume NAME", "Let a schedule fire again", "Resumed", (*control.Service).ResumeSchedule),
		change("remove NAME", "Remove a schedule; a task that it has made goes on", "Removed", (*control.Service).RemoveSchedule),
		&cobra.Command{
			Use: "run NAME", Short: "Fire a schedule now", Args: cobra.ExactArgs(1),
			RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
				t, err := service.RunSchedule(ctx, args[0])
				return s.printOrdered(ctx, service, t, err)
			}),
		},
	))
}

func (s *session) addScheduleCommand() *cobra.Command {
	var wanted control.NewSchedule
	command := &cobra.Command{
		Use: `add NAME "CRON" "TASK"`, Short: "Add a schedule; its tasks need no approval", Args: cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readText(args[2])
			if err != nil {
				return err
			}
			wanted.Name, wanted.Cron, wanted.Text = args[0], args[1], control.Titled(text)
			if wanted.Timezone == "" && !strings.Contains(wanted.Cron, "TZ=") {
				wanted.Timezone = shellZone()
			}
			return s.onProject(cmd.Context(), wanted.Path, func(service *control.Service, repository string) error {
				wanted.Path = repository
				schedule, err := service.AddSchedule(cmd.Context(), wanted)
				if err == nil {
					err = s.warnWithoutDaemon(cmd.Context(), service, "the schedule")
				}
				return printView(s, schedule, err)
			})
		},
	}
	command.Flags().StringVar(&wanted.Path, "path", "", projectPathHelp)
	command.Flags().StringVar(&wanted.Workflow, "workflow", "", workflowHelp)
	command.Flags().StringVar(&wanted.Timezone, "timezone", "", "the `zone` of its times, such as Europe/Berlin (default: $TZ, else the daemon's)")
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

func (s *session) listSchedules(ctx context.Context, service *control.Service, _ []string) error {
	schedules, err := service.Schedules(ctx)
	switch {
	case err != nil:
		return err
	case s.jsonFlag:
		return printJSON(s.out, schedules)
	case len(schedules) == 0:
		s.out.printf("There are no schedules. Make one with `openswarm schedule add`.\n")
	}
	for _, schedule := range schedules {
		s.out.printf("%s\n", schedule)
	}
	return nil
}
