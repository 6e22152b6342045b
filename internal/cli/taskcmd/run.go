package taskcmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/setup"
	"github.com/openswarm/openswarm/pkg/task"
)

// RunCommand returns `openswarm run`.
func (s Commands) RunCommand() *cobra.Command {
	var request daemon.RunRequest
	command := &cobra.Command{
		Use:   `run "TASK"`,
		Short: "Make one attempt at a task now; the result is a branch",
		Long: "Make one attempt at a task now, starting from the repository's HEAD. The result is a new\n" +
			"branch there; its files are not touched. A TASK of - is read from standard input.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := terminal.ReadText(args[0])
			if err != nil {
				return err
			}
			request.Text = control.ParseText(text)
			return s.run(cmd.Context(), request)
		},
	}
	command.Flags().StringVar(&request.Path, "path", ".", "the repository's `directory`")
	command.Flags().StringVar(&request.Choice.Adapter, "adapter", "",
		"the `agent` for every role: claude, codex, gemini, copilot, openclaw or command")
	command.Flags().StringVar(&request.Choice.Model, "model", "", "the Worker's `model`")
	command.Flags().StringVar(&request.Base, "base", "", "the `branch` to start from in place of HEAD, and to merge into")
	command.Flags().BoolVar(&request.PullRequest, "pr", false, "push the branch and open a pull request")
	addAttachFlag(command, &request.Files)
	return s.WithJSONFlag(command)
}

func (s Commands) run(ctx context.Context, request daemon.RunRequest) error {
	return s.withRunRequest(ctx, &request, func(app *daemon.App) error {
		return s.attend(ctx, app, func(ctx context.Context, watcher daemon.Watcher) (string, error) {
			return app.RunForeground(ctx, request, watcher)
		})
	})
}

// withRunRequest completes and checks an order, and only then opens the data directory.
func (s Commands) withRunRequest(ctx context.Context, request *daemon.RunRequest, use func(*daemon.App) error) error {
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	request.Path, err = config.RepositoryAround(request.Path)
	if err != nil {
		return err
	}
	if err := s.offerConcession(cfg); err != nil {
		return err
	}
	if err := request.Check(cfg); err != nil {
		return err
	}
	for _, warning := range cfg.Warnings {
		s.Warn(warning)
	}
	request.Warn = s.Warn
	return terminal.WithApp(ctx, location, cfg, use)
}

// attend shows the progress and the outcome of the task that carry does in this process.
func (s Commands) attend(
	ctx context.Context, app *daemon.App, carry func(context.Context, daemon.Watcher) (id string, err error),
) error {
	ctx, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	display := s.Out
	if s.JSONFlag {
		display = s.Err
	}
	progress := terminal.NewProgress(display)
	id, err := carry(ctx, daemon.Watcher{Warn: s.Warn, Watch: progress.Show, Log: s.Err})
	progress.Close()
	if err != nil {
		return err
	}

	detail, err := app.Control.Show(context.WithoutCancel(ctx), id)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		err = terminal.PrintJSON(s.Out, detail)
	default:
		s.printOutcome(detail)
	}
	if detail.Status != task.Succeeded {
		return errors.Join(terminal.ErrReported, err)
	}
	return err
}

// printOutcome says where a finished run's work is.
func (s Commands) printOutcome(detail control.Detail) {
	t := detail.Task
	switch {
	case detail.WasPublishing && t.Status.GivenUp():
		s.Out.Printf("\n%s\n", t.Advised())
	case detail.WasPublishing:
		s.Out.Printf("\nIt stopped while publishing, so its branch and a pull request may be on the code host.\n"+
			"`openswarm resume %s --wait` finishes that.\n", t.ID)
	case t.PullRequestURL != "":
		s.Out.Printf("\nPull request: %s\n", t.PullRequestURL)
	case t.Branch != "":
		s.Out.Printf("\nBranch: %s (in %s)\nSee it with `openswarm diff %s`, and take it with `git merge %[1]s`.\n",
			t.Branch, t.Path, t.ID)
	case t.Status == task.Succeeded: // its report has said that there was nothing to publish
	default:
		s.Out.Printf("\nNothing was published. `openswarm logs %s` has the output.\n"+
			"Add --wait to `resume`, `retry` or `submit`, and it goes on without a daemon.\n", t.ID)
	}
}

// offerConcession lets the person at a terminal accept, for this command, that the machine cannot confine all that
// cfg asks for.
func (s Commands) offerConcession(cfg *config.Config) error {
	shortfall := confinement.Lacking(cfg)
	if shortfall == nil || !terminal.InputIsTyped() {
		return nil
	}
	accepted, err := setup.OfferConcession(s, shortfall, "Go on this once")
	if err != nil {
		return err
	}
	if !accepted {
		return &control.InvalidError{Text: "nothing was started"}
	}
	shortfall.Concession.Apply(cfg)
	return nil
}
