package taskcmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/pkg/task"
)

const waitHelp = "do the work in this process, which needs no daemon"

// goOn is a method of the control service that lets a task go on.
type goOn func(service *control.Service, ctx context.Context, id string, word control.GoAhead) (task.Task, error)

// finder returns the id of the task that a person has named.
type finder func(ctx context.Context, service *control.Service, name string) (string, error)

func findTask(ctx context.Context, service *control.Service, name string) (string, error) {
	t, err := service.Task(ctx, name)
	return t.ID, err
}

func (s Commands) retryCommand() *cobra.Command {
	return s.goOnCommand(&cobra.Command{
		Use: "retry ID", Short: "Start a task that was given up again, from its kept work", Args: cobra.ExactArgs(1),
	}, findTask, (*control.Service).Retry)
}

func (s Commands) resumeCommand() *cobra.Command {
	return withQuestionFlag(s.goOnCommand(&cobra.Command{
		Use: `resume ID ["ANSWER"]`, Short: "Let a task that needs input go on", Args: cobra.RangeArgs(1, 2),
	}, findTask, (*control.Service).Resume))
}

func withQuestionFlag(command *cobra.Command) *cobra.Command {
	command.Flags().Int("question", 0, "refuse unless the task is still at the question with this `number`, as show gives it")
	return command
}

// goOnCommand completes a command whose arguments are a task and any text. With --wait, it does the task's work too.
func (s Commands) goOnCommand(command *cobra.Command, find finder, order goOn) *cobra.Command {
	wait := command.Flags().Bool("wait", false, waitHelp)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		question, _ := cmd.Flags().GetInt("question") // a command without the flag names no question
		word := control.GoAhead{By: terminal.CurrentUser(), Question: question, CouldName: true}
		if *wait {
			return s.goOnHere(cmd.Context(), args, word, find, order)
		}
		return s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			id, err := readGoAhead(ctx, service, args, &word, find)
			if err != nil {
				return err
			}
			t, err := order(service, ctx, id, word)
			return s.printAfterAction(ctx, service, t, err)
		})(cmd, args)
	}
	return s.WithJSONFlag(command)
}

// readGoAhead returns the task that args name, and adds their text to word.
// Text that is still to be typed is meant for the question at which the task is now.
func readGoAhead(
	ctx context.Context, service *control.Service, args []string, word *control.GoAhead, find finder,
) (id string, err error) {
	id, err = find(ctx, service, args[0])
	if err != nil {
		return "", err
	}
	before, err := service.Task(ctx, id)
	if err != nil {
		return "", err
	}
	word.Text, err = readWords(args[1:])
	if err != nil {
		return "", err
	}
	after, err := service.Task(ctx, id)
	if after.Question != before.Question {
		word.Question = cmp.Or(word.Question, before.Question)
	}
	return id, err
}

func (s Commands) goOnHere(ctx context.Context, args []string, word control.GoAhead, find finder, order goOn) error {
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	if err := s.offerConcession(cfg); err != nil {
		return err
	}
	return terminal.WithApp(ctx, location, cfg, func(app *daemon.App) error {
		id, err := readGoAhead(ctx, app.Control, args, &word, find)
		if err != nil {
			return err
		}
		return s.attend(ctx, app, func(ctx context.Context, watcher daemon.Watcher) (string, error) {
			return id, app.GoOnInForeground(ctx, id, watcher, func(foreground *engine.Foreground) error {
				word.Foreground = foreground
				_, err := order(app.Control, ctx, id, word)
				return err
			})
		})
	})
}
