package daemoncmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/spend"
	"github.com/openswarm/openswarm/internal/control/stats"
)

// CostCommand returns `openswarm cost`.
func (s Commands) CostCommand() *cobra.Command {
	var since, by string
	command := &cobra.Command{
		Use: "cost", Short: "Show what agents have cost", Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			cost, err := spend.For(service).Cost(ctx, since, by)
			return terminal.PrintView(s.Session, cost, err)
		}),
	}
	command.Flags().StringVar(&since, "since", "7d", "the `period`, such as 12h or 30d, or its first day")
	command.Flags().StringVar(&by, "by", "task", "the `grouping`: task, stage, model, project or day")
	return s.WithJSONFlag(command)
}

// StatsCommand returns `openswarm stats`.
func (s Commands) StatsCommand() *cobra.Command {
	var since, project string
	command := &cobra.Command{
		Use: "stats", Short: "Show what became of the pull requests, and what each merge cost", Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			found, err := stats.For(service).Stats(ctx, since, project)
			return terminal.PrintView(s.Session, found, err)
		}),
	}
	command.Flags().StringVar(&since, "since", stats.DefaultPeriod, "the `period`, such as 7d or 90d, or its first day")
	command.Flags().StringVar(&project, "project", "", "count only the project with this `name`")
	return s.WithJSONFlag(command)
}

// LimitsCommand returns `openswarm limits`.
func (s Commands) LimitsCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "limits", Short: "Show each limit, its use and when it next frees", Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			limits, err := service.Limits(ctx)
			return terminal.PrintView(s.Session, limits, err)
		}),
	})
}
