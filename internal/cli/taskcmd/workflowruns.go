package taskcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s Commands) workflowRunCommands() []*cobra.Command {
	return []*cobra.Command{
		s.runWorkflowCommand(),
		{Use: "runs", Short: "List the runs, newest first", Args: cobra.NoArgs, RunE: s.OnTasks(s.listRuns)},
		{
			Use: "status [RUN|TEXT]", Short: "Show the steps and stories of a run, by default the newest",
			RunE: s.OnTasks(s.showRun),
		},
		s.resumeRunCommand(),
		{
			Use: "stop RUN", Short: "Cancel a run and stop its agents", Args: cobra.ExactArgs(1),
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				id, err := workflows.For(service).FindRun(ctx, args[0])
				if err != nil {
					return err
				}
				t, err := service.Cancel(ctx, id, terminal.CurrentUser())
				return s.printAfterAction(ctx, service, t, err)
			}),
		},
	}
}

func (s Commands) runWorkflowCommand() *cobra.Command {
	var wait bool
	request := daemon.RunRequest{PullRequest: true}
	command := &cobra.Command{
		Use: `run ID "TASK"`, Short: "Have a workflow do a task, from the repository's HEAD",
		Args: cobra.MinimumNArgs(2),
		Long: "Have a workflow do a task, starting from the repository's HEAD. The result is a pull request if\n" +
			"origin's code host has a token, and else a branch. A TASK of - is read from standard input.",
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readWords(args[1:])
			if err != nil {
				return err
			}
			request.Workflow, request.Text = args[0], control.ParseText(text)
			if request.Workflow == "" {
				return &control.InvalidError{Text: "the workflow's id is empty; `workflow list` shows them"}
			}
			if wait {
				return s.run(cmd.Context(), request)
			}
			return s.withRunRequest(cmd.Context(), &request, func(app *daemon.App) error {
				t, err := app.Queue(cmd.Context(), request)
				return s.printAfterAction(cmd.Context(), app.Control, t, err)
			})
		},
	}
	command.Flags().StringVar(&request.Path, "path", ".", "the repository's `directory`")
	command.Flags().StringVar(&request.NotifyURL, "notify-url", "",
		"post each event to this `address`, in place of the workflow's own")
	command.Flags().BoolVar(&wait, "wait", false, waitHelp)
	addAttachFlag(command, &request.Files)
	return command
}

// readWords is [readText] for text that may have been typed without quotes.
func readWords(args []string) (string, error) {
	return terminal.ReadText(strings.ReplaceAll(strings.Join(args, " "), " "+terminal.TextMark, " "))
}

func (s Commands) resumeRunCommand() *cobra.Command {
	find := func(ctx context.Context, service *control.Service, name string) (string, error) {
		return workflows.For(service).FindRun(ctx, name)
	}
	resume := func(service *control.Service, ctx context.Context, id string, word control.GoAhead) (task.Task, error) {
		return workflows.For(service).ResumeRun(ctx, id, word)
	}
	return withQuestionFlag(s.goOnCommand(&cobra.Command{
		Use: `resume RUN ["ANSWER"]`, Short: "Let a run go on that needs input, has failed or was stopped",
		Args: cobra.RangeArgs(1, 2),
	}, find, resume))
}

func (s Commands) listRuns(ctx context.Context, service *control.Service, _ []string) error {
	runs, err := workflows.For(service).WorkflowRuns(ctx)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, runs)
	case len(runs) == 0:
		s.Out.Printf("No workflow has been run. `openswarm workflow list` shows those that can be.\n")
		return nil
	}
	var rows strings.Builder
	rows.WriteString("ID\tSTATUS\tWORKFLOW\tDETAIL\tTITLE\n")
	for _, t := range runs {
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.Status, t.Workflow,
			cmp.Or(string(t.Code), t.Stage, t.PullRequestURL, t.Branch),
			markdown.Line(t.Title, terminal.MaxListedTitle))
	}
	return s.PrintTable(rows.String())
}

func (s Commands) showRun(ctx context.Context, service *control.Service, args []string) error {
	id, err := workflows.For(service).SearchRuns(ctx,
		strings.ReplaceAll(strings.Join(args, " "), terminal.TextMark, ""))
	if err != nil {
		return err
	}
	detail, err := service.Show(ctx, id)
	if err != nil {
		return err
	} else if s.JSONFlag {
		return terminal.PrintJSON(s.Out, detail)
	}
	s.printStanding(detail)
	if detail.Run != nil {
		s.PrintField("Last output", detail.Run.Result)
	}
	return nil
}
