package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/markdown"
)

const waitHelp = "do the work in this process, which needs no daemon"

func (s *session) workflowRunCommands() []*cobra.Command {
	return []*cobra.Command{
		s.runWorkflowCommand(),
		{Use: "runs", Short: "List the runs, newest first", Args: cobra.NoArgs, RunE: s.onTasks(s.listRuns)},
		{Use: "status [RUN|TEXT]", Short: "Show the steps and stories of a run, by default the newest", RunE: s.onTasks(s.showRun)},
		s.resumeRunCommand(),
		{
			Use: "stop RUN", Short: "Cancel a run and stop its agents", Args: cobra.ExactArgs(1),
			RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
				id, err := service.FindRun(ctx, args[0])
				if err != nil {
					return err
				}
				t, err := service.Cancel(ctx, id, person())
				return s.printOrdered(ctx, service, t, err)
			}),
		},
	}
}

func (s *session) runWorkflowCommand() *cobra.Command {
	var wait bool
	order := daemon.Order{PullRequest: true}
	command := &cobra.Command{
		Use: `run ID "TASK"`, Short: "Have a workflow do a task, from the repository's HEAD", Args: cobra.MinimumNArgs(2),
		Long: "Have a workflow do a task, starting from the repository's HEAD. The result is a pull request if\n" +
			"origin is on GitHub and github.token is set, and else a branch. A TASK of - is read from standard input.",
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readWords(args[1:])
			if err != nil {
				return err
			}
			if order.Workflow, order.Text = args[0], control.Titled(text); order.Workflow == "" {
				return &control.InvalidError{Text: "the workflow's id is empty; `workflow list` shows them"}
			}
			if wait {
				return s.run(cmd.Context(), order)
			}
			return s.withOrder(cmd.Context(), &order, func(app *daemon.App) error {
				t, err := app.Queue(cmd.Context(), order)
				return s.printOrdered(cmd.Context(), app.Control, t, err)
			})
		},
	}
	command.Flags().StringVar(&order.Path, "path", ".", "the repository's `directory`")
	command.Flags().StringVar(&order.NotifyURL, "notify-url", "", "post each event to this `address`, in place of the workflow's own")
	command.Flags().BoolVar(&wait, "wait", false, waitHelp)
	return command
}

// readWords is [readText] for text that may have been typed without quotes.
func readWords(args []string) (string, error) {
	return readText(strings.ReplaceAll(strings.Join(args, " "), " "+textMark, " "))
}

func (s *session) resumeRunCommand() *cobra.Command {
	var wait bool
	command := &cobra.Command{
		Use: `resume RUN ["ANSWER"]`, Short: "Let a run go on that needs input, has failed or was stopped", Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			answer, err := readWords(args[1:])
			if err != nil {
				return err
			}
			location, cfg, err := s.loadConfig()
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			return withApp(ctx, location, cfg, func(app *daemon.App) error {
				id, err := app.Control.FindRun(ctx, args[0])
				if err != nil {
					return err
				} else if wait {
					return s.attend(ctx, app, func(ctx context.Context, watcher daemon.Watcher) (string, error) {
						return id, app.CarryOn(ctx, id, answer, person(), watcher)
					})
				}
				t, err := app.Control.GoOn(ctx, id, answer, person())
				return s.printOrdered(ctx, app.Control, t, err)
			})
		},
	}
	command.Flags().BoolVar(&wait, "wait", false, waitHelp)
	return command
}

func (s *session) listRuns(ctx context.Context, service *control.Service, _ []string) error {
	runs, err := service.WorkflowRuns(ctx)
	switch {
	case err != nil:
		return err
	case s.jsonFlag:
		return printJSON(s.out, runs)
	case len(runs) == 0:
		s.out.printf("No workflow has been run. `openswarm workflow list` shows those that can be.\n")
		return nil
	}
	var rows strings.Builder
	rows.WriteString("ID\tSTATUS\tWORKFLOW\tDETAIL\tTITLE\n")
	for _, t := range runs {
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.Status, t.Workflow, cmp.Or(string(t.Code), t.Stage, t.PullRequestURL, t.Branch), markdown.Line(t.Title, maxListedTitle))
	}
	return s.printTable(rows.String())
}

func (s *session) showRun(ctx context.Context, service *control.Service, args []string) error {
	id, err := service.SearchRuns(ctx, strings.ReplaceAll(strings.Join(args, " "), textMark, ""))
	if err != nil {
		return err
	}
	detail, err := service.Show(ctx, id)
	if err != nil {
		return err
	} else if s.jsonFlag {
		return printJSON(s.out, detail)
	}
	s.printStanding(detail)
	if detail.Run != nil {
		s.field("Last output", detail.Run.Result)
	}
	return nil
}
