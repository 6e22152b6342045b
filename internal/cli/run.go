package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s *session) runCommand() *cobra.Command {
	var order daemon.Order
	command := &cobra.Command{
		Use:   `run "TASK"`,
		Short: "Make one attempt at a task now; the result is a branch",
		Long: "Make one attempt at a task now, starting from the repository's HEAD. The result is a new\n" +
			"branch there; its files are not touched. A TASK of - is read from standard input.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readText(args[0])
			if err != nil {
				return err
			}
			order.Text = control.Titled(text)
			return s.run(cmd.Context(), order)
		},
	}
	command.Flags().StringVar(&order.Path, "path", ".", "the repository's `directory`")
	command.Flags().StringVar(&order.Choice.Adapter, "adapter", "", "the `agent` for every role: claude, codex, gemini, copilot, openclaw or command")
	command.Flags().StringVar(&order.Choice.Model, "model", "", "the Worker's `model`")
	command.Flags().BoolVar(&order.PullRequest, "pr", false, "push the branch to GitHub and open a pull request")
	return s.reports(command)
}

func (s *session) run(ctx context.Context, order daemon.Order) error {
	return s.withOrder(ctx, &order, func(app *daemon.App) error {
		return s.attend(ctx, app, func(ctx context.Context, watcher daemon.Watcher) (string, error) {
			return app.Carry(ctx, order, watcher)
		})
	})
}

// withOrder completes and checks an order, and only then opens the data directory.
func (s *session) withOrder(ctx context.Context, order *daemon.Order, use func(*daemon.App) error) error {
	location, cfg, err := s.loadConfig()
	if err != nil {
		return err
	}
	if order.Path, err = config.RepositoryAround(order.Path); err != nil {
		return err
	}
	if err := order.Check(cfg); err != nil {
		return err
	}
	for _, warning := range cfg.Warnings {
		s.warn(warning)
	}
	order.Warn = s.warn
	return withApp(ctx, location, cfg, use)
}

// attend shows the progress and the outcome of the task that carry does in this process.
func (s *session) attend(ctx context.Context, app *daemon.App, carry func(context.Context, daemon.Watcher) (id string, err error)) error {
	ctx, stop := untilSignalled(ctx, true)
	defer stop()
	display := s.out
	if s.jsonFlag {
		display = s.err
	}
	progress := newProgress(display)
	id, err := carry(ctx, daemon.Watcher{Warn: s.warn, Watch: progress.show, Log: s.err})
	progress.close()
	if err != nil {
		return err
	}

	detail, err := app.Control.Show(context.WithoutCancel(ctx), id)
	switch {
	case err != nil:
		return err
	case s.jsonFlag:
		err = printJSON(s.out, detail)
	default:
		s.printOutcome(detail.Task)
	}
	if detail.Status != task.Succeeded {
		return errors.Join(errReported, err)
	}
	return err
}

// printOutcome says where a finished run's work is.
func (s *session) printOutcome(t task.Task) {
	switch {
	case t.PullRequestURL != "":
		s.out.printf("\nPull request: %s\n", t.PullRequestURL)
	case t.Branch != "":
		s.out.printf("\nBranch: %s (in %s)\nSee it with `openswarm diff %s`, and take it with `git merge %[1]s`.\n", t.Branch, t.Path, t.ID)
	case t.Status == task.Succeeded: // its report has said that there was nothing to publish
	case t.Workflow != "":
		s.out.printf("\nNothing was published. `openswarm logs %s` has the output, and\n`openswarm workflow resume %[1]s --wait` goes on without a daemon.\n", t.ID)
	default:
		s.out.printf("\nNothing was published. `openswarm logs %s` has the output. A task that you retry or\nresume is run by the daemon, which `openswarm start` starts.\n", t.ID)
	}
}
