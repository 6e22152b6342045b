package taskcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s Commands) followUpCommand() *cobra.Command {
	var files []attachment.Offer
	add := func(service *control.Service, ctx context.Context, id, text, by string) (task.Task, error) {
		return service.FollowUp(ctx, id, text, by, files...)
	}
	command := s.tellingCommand(`followup ID "TEXT"`, "Go on from a task that has succeeded, as a new task",
		cobra.ExactArgs(2), add, "")
	command.Long = "Go on from a task that has succeeded, as a new task. Its commit goes onto that task's branch while\n" +
		"the branch is unmerged, and else onto a new one. A TEXT of - is read from standard input."
	wait := command.Flags().Bool("wait", false, "do it now and without a daemon, for a task that the command run made")
	queue := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if *wait {
			return s.followUpNow(cmd.Context(), args[0], args[1], files)
		}
		return queue(cmd, args)
	}
	addAttachFlag(command, &files)
	return command
}

func (s Commands) followUpNow(ctx context.Context, id, typed string, files []attachment.Offer) error {
	text, err := terminal.ReadText(typed)
	if err != nil {
		return err
	}
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	if err := s.offerConcession(cfg); err != nil {
		return err
	}
	order := engine.FollowUp{Of: id, Text: control.ParseText(text), By: terminal.CurrentUser()}
	return terminal.WithApp(ctx, location, cfg, func(app *daemon.App) error {
		order.Text, err = app.Control.Attach(ctx, order.Text, files)
		if err != nil {
			return err
		}
		return s.attend(ctx, app, func(ctx context.Context, watcher daemon.Watcher) (string, error) {
			return app.FollowUpForeground(ctx, order, watcher)
		})
	})
}
