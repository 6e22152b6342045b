package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/control"
)

func (s *session) costCommand() *cobra.Command {
	var since, by string
	command := &cobra.Command{
		Use: "cost", Short: "Show what agents have cost", Args: cobra.NoArgs,
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			cost, err := service.Cost(ctx, since, by)
			return printView(s, cost, err)
		}),
	}
	command.Flags().StringVar(&since, "since", "7d", "the `period`, such as 12h or 30d, or its first day")
	command.Flags().StringVar(&by, "by", "task", "the `grouping`: task, stage, model, project or day")
	return s.reports(command)
}

func (s *session) limitsCommand() *cobra.Command {
	return s.reports(&cobra.Command{
		Use: "limits", Short: "Show each limit, its use and when it next frees", Args: cobra.NoArgs,
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			limits, err := service.Limits(ctx)
			return printView(s, limits, err)
		}),
	})
}
