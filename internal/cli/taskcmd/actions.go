package taskcmd

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/task"
)

const projectPathHelp = "the repository's `directory`, or the name of a project with a url (default: " +
	"the current one, or else the only project)"

const workflowHelp = "the `id` of a workflow to follow (default: the project's, or else the pair pipeline)"

// TaskCommand returns `openswarm task`.
func (s Commands) TaskCommand() *cobra.Command {
	var body string
	var work control.Work
	add := &cobra.Command{
		Use: `add "TITLE"`, Short: "Add a task to the built-in backlog, and print its id", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			title, titleErr := terminal.ReadText(args[0])
			description, bodyErr := terminal.ReadText(body)
			if err := errors.Join(titleErr, bodyErr); err != nil {
				return err
			}
			work.Text = task.Text{Title: title, Body: description}
			return s.add(cmd.Context(), work)
		},
	}
	add.Flags().StringVar(&body, "body", "", "the task's description, or - to read the `text` from standard input")
	add.Flags().StringVar(&work.Path, "path", "", projectPathHelp)
	add.Flags().StringVar(&work.Workflow, "workflow", "", workflowHelp)
	add.Flags().StringVar(&work.Base, "base", "", "the `branch` to build on and to merge into (default: the project's)")
	add.Flags().StringSliceVar(&work.After, "after", nil,
		"the `id` of a task whose work must be merged first, or is stacked on; may be repeated")
	addAttachFlag(add, &work.Files)
	return terminal.Group("task", "Add to the built-in backlog", s.WithJSONFlag(add))
}

func (s Commands) add(ctx context.Context, work control.Work) error {
	if err := control.CheckText(work.Text); err != nil {
		return err
	}
	return s.OnProject(ctx, work.Path, func(service *control.Service, repository string) error {
		work.Path = repository
		added, err := service.Add(ctx, work)
		switch {
		case err != nil:
			return err
		case s.JSONFlag:
			return terminal.PrintJSON(s.Out, added)
		}
		s.Out.Printf("%s\n", added.ID)
		if s.Err.Terminal {
			s.Err.Printf("%s\n", added.Advised())
		}
		return nil
	})
}

// taskAction is a method of the control service that acts on one task.
type taskAction func(service *control.Service, ctx context.Context, id, by string) (task.Task, error)

// ActionCommands returns the commands that act on one task, such as `approve` and `cancel`.
func (s Commands) ActionCommands() []*cobra.Command {
	command := func(use, short string, args cobra.PositionalArgs, give taskAction) *cobra.Command {
		return s.WithJSONFlag(&cobra.Command{
			Use: use, Short: short, Args: args,
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				t, err := give(service, ctx, append(args, "")[0], terminal.CurrentUser())
				return s.printAfterAction(ctx, service, t, err)
			}),
		})
	}
	return []*cobra.Command{
		s.WithJSONFlag(&cobra.Command{
			Use: "approve [ID|all]", Short: "Let a task start; without an id, the only one that waits",
			Args: cobra.MaximumNArgs(1), RunE: s.OnTasks(s.approve),
		}),
		command("reject [ID]", "Give a task up before it runs", cobra.MaximumNArgs(1), (*control.Service).Reject),
		command("cancel ID", "Give a task up and stop its agents", cobra.ExactArgs(1), (*control.Service).Cancel),
		s.retryCommand(), s.resumeCommand(),
		s.tellingCommand(`steer ID "TEXT"`, "Tell a task's Worker and Reviewer something more", cobra.ExactArgs(2),
			(*control.Service).Steer,
			"It will get that at the Worker's next turn.\n"),
		s.followUpCommand(), s.checkoutCommand(), s.submitCommand(),
	}
}

// tellingCommand is for an order that comes with text. It ends its report with assurance.
func (s Commands) tellingCommand(use, short string, args cobra.PositionalArgs,
	give func(service *control.Service, ctx context.Context, id, text, by string) (task.Task, error), assurance string,
) *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: use, Short: short, Args: args,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			text, err := terminal.ReadText(append(args, "")[1])
			if err != nil {
				return err
			}
			t, err := give(service, ctx, args[0], text, terminal.CurrentUser())
			err = s.printAfterAction(ctx, service, t, err)
			if err == nil && !s.JSONFlag {
				s.Out.Printf("%s", assurance)
			}
			return err
		}),
	})
}

func (s Commands) approve(ctx context.Context, service *control.Service, args []string) error {
	if id := append(args, "")[0]; !strings.EqualFold(id, "all") {
		t, err := service.Approve(ctx, id, terminal.CurrentUser())
		return s.printAfterAction(ctx, service, t, err)
	}
	approved, err := service.ApproveAll(ctx, terminal.CurrentUser())
	if err != nil {
		return err
	}
	return errors.Join(s.warnWithoutDaemon(ctx, service, "the work"), s.printTasks(approved))
}

func (s Commands) warnWithoutDaemon(ctx context.Context, service *control.Service, what string) error {
	status, err := service.Status(ctx)
	if err == nil && !status.DaemonRuns() {
		s.Warn("no daemon is running; " + what + " waits for `openswarm start`")
	}
	return err
}

// printAfterAction reports on an order.
func (s Commands) printAfterAction(ctx context.Context, service *control.Service, t task.Task, orderErr error) error {
	if ambiguous, ok := errors.AsType[*control.AmbiguousError](orderErr); ok {
		return errors.Join(s.printTasks(ambiguous.Pending), &control.InvalidError{Text: ambiguous.Error()})
	}
	if orderErr != nil {
		return orderErr
	}
	var err error
	if t.Status == task.Queued {
		err = s.warnWithoutDaemon(ctx, service, "the task")
	}
	if s.JSONFlag {
		return errors.Join(err, terminal.PrintJSON(s.Out, t))
	}
	s.Out.Printf("%s\n", task.WithAdvice(t.ID+" "+t.Status.Predicate()+". "+t.Text, t.Actions))
	return err
}
