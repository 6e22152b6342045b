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
	ctx, stop := untilSignalled(ctx, true)
	defer stop()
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

	return withApp(ctx, location, cfg, func(app *daemon.App) error {
		display := s.out
		if s.jsonFlag {
			display = s.err
		}
		progress := newProgress(display)
		order.Warn, order.Watch, order.Log = s.warn, progress.show, s.err
		id, err := app.Carry(ctx, order)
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
	})
}

// printOutcome says where a finished run's work is.
func (s *session) printOutcome(t task.Task) {
	switch {
	case t.PullRequestURL != "":
		s.out.printf("\nPull request: %s\n", t.PullRequestURL)
	case t.Branch != "":
		s.out.printf("\nBranch: %s (in %s)\nSee it with `openswarm diff %s`, and take it with `git merge %[1]s`.\n", t.Branch, t.Path, t.ID)
	default:
		s.out.printf("\nNothing was published. `openswarm logs %s` has the output. A task that you retry or\nresume is run by the daemon, which `openswarm start` starts.\n", t.ID)
	}
}
