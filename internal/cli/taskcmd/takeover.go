package taskcmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/takeover"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s Commands) checkoutCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "checkout ID", Short: "Stop a task's agents, and get its work as a branch", Args: cobra.ExactArgs(1),
		Long: "Stop a task's agents, and get its work as a new branch in the project's checkout. No file there changes.\n" +
			"Commit your edits to that branch, and hand them in with `openswarm submit`.",
	}
	path := command.Flags().String("path", "", "the `directory` of another clone, to get the branch there")
	command.RunE = s.OnTasks(func(ctx context.Context, service *control.Service, args []string) (err error) {
		var dir string
		if *path != "" {
			dir, err = config.RepositoryAround(*path)
			if err != nil {
				return err
			}
		}
		branch, err := takeover.For(service).Checkout(ctx, args[0], dir, terminal.CurrentUser())
		return terminal.PrintView(s.Session, branch, err)
	})
	return s.WithJSONFlag(command)
}

func (s Commands) submitCommand() *cobra.Command {
	submit := func(service *control.Service, ctx context.Context, id string, word control.GoAhead) (task.Task, error) {
		t, err := takeover.For(service).Submit(ctx, id, word)
		if err != nil {
			return t, err
		}
		if untracked, err := takeover.For(service).Untracked(ctx, id); err == nil && len(untracked) > 0 {
			const maxLength = 200
			s.Warn("git does not track these files, so they are not submitted: " +
				markdown.Line(strings.Join(untracked, ", "), maxLength))
		}
		return t, nil
	}
	return s.goOnCommand(&cobra.Command{
		Use: `submit ID ["DESCRIPTION"]`, Short: "Take your commits to a task through the gates, and publish them",
		Long: "Take your commits on the branch of `openswarm checkout` through the gates, and publish them. No agent edits\n" +
			"them: if a gate fails, the task comes back to you. A DESCRIPTION replaces the Worker's.",
		Args: cobra.RangeArgs(1, 2),
	}, findTask, submit)
}
