package taskcmd

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// WorkflowCommand returns `openswarm workflow`.
func (s Commands) WorkflowCommand() *cobra.Command {
	return s.WithJSONFlag(terminal.Group("workflow", "Run your own team of agents, defined in YAML",
		append([]*cobra.Command{
			{
				Use: "list", Short: "List the workflows that can be run", Args: cobra.NoArgs,
				RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
					workflows, err := workflows.For(service).Workflows(ctx)
					return terminal.PrintView(s.Session, workflows, err)
				}),
			},
			{
				Use: "new NAME", Short: "Write an example into the new folder NAME", Args: cobra.ExactArgs(1),
				RunE: s.newWorkflow,
			},
			{
				Use: "validate DIR", Short: "Check a workflow, without installing it", Args: cobra.ExactArgs(1),
				RunE: s.validateWorkflow,
			},
			{
				Use: "install NAME|DIR|GIT-URL[#NAME]", Short: "Store a workflow, in place of any with its id",
				Args: cobra.ExactArgs(1), RunE: s.OnTasks(s.installWorkflow),
			},
			s.uninstallWorkflowCommand(),
		}, s.workflowRunCommands()...)...))
}

// newWorkflow is what `workflow new --json` prints.
type newWorkflow struct {
	ID  string `json:"id"`
	Dir string `json:"dir"`
}

func (s Commands) newWorkflow(_ *cobra.Command, args []string) error {
	made := newWorkflow{ID: args[0], Dir: "./" + args[0]}
	if err := definition.CheckID(made.ID); err != nil {
		return &control.InvalidError{Text: err.Error()}
	}
	if err := definition.Scaffold(made.Dir, made.ID); err != nil {
		return err
	}
	if s.JSONFlag {
		return terminal.PrintJSON(s.Out, made)
	}
	s.Out.Printf("Wrote %s/%s. Edit it, and then:\n  openswarm workflow install %[1]s\n  openswarm workflow run "+
		"%[3]s \"TASK\" --wait\n", made.Dir, definition.FileName, made.ID)
	return nil
}

// workflowValidation is what `workflow validate --json` prints.
type workflowValidation struct {
	Valid    bool                `json:"valid"`
	Errors   []definition.Remark `json:"errors"`
	Warnings []definition.Remark `json:"warnings"`
}

func (s Commands) validateWorkflow(_ *cobra.Command, args []string) error {
	location, _, _ := s.LoadConfig() // a workflow is valid or not whatever the config says
	report, err := workflows.ValidateWorkflow(location.WithoutFiles(), args[0])
	if s.JSONFlag {
		result := workflowValidation{
			Valid: err == nil, Errors: []definition.Remark{},
			Warnings: append([]definition.Remark{}, report.Warnings...),
		}
		if invalid, ok := errors.AsType[*definition.Error](err); ok {
			result.Errors = invalid.Problems
		}
		return cmp.Or(terminal.PrintJSON(s.Out, result), err)
	}
	if err == nil {
		s.printWorkflowReport(report, report.ID+" is valid")
	}
	return err
}

func (s Commands) installWorkflow(ctx context.Context, service *control.Service, args []string) error {
	report, err := workflows.For(service).InstallWorkflow(ctx, args[0])
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, report)
	}
	s.printWorkflowReport(report, "Installed "+report.ID+" ("+report.Source+")")
	s.Out.Printf("Run it with `openswarm workflow run %s \"TASK\" --wait`.\n", report.ID)
	return nil
}

func (s Commands) printWorkflowReport(report workflows.WorkflowReport, heading string) {
	for _, warning := range report.Warnings {
		s.Warn(warning.String())
	}
	s.Out.Paint(terminal.Bold, heading+"\n")
	s.PrintField("Steps", strings.Join(report.Steps, " → "))
	s.PrintField("Also takes", strings.Join(report.Outside, "\n"))
	s.PrintField("Runs", strings.Join(report.Commands, "\n"))
	s.PrintField("Events go to", report.NotifyHost)
}

func (s Commands) uninstallWorkflowCommand() *cobra.Command {
	var all, force bool
	command := &cobra.Command{
		Use: "uninstall ID|--all", Short: "Remove an installed workflow", Args: cobra.MaximumNArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			id := append(args, "")[0]
			if (id == "") != all {
				return &control.InvalidError{Text: "give either a workflow's id or --all"}
			}
			removed, err := workflows.For(service).UninstallWorkflow(ctx, id, force)
			switch {
			case err != nil:
				return err
			case s.JSONFlag:
				return terminal.PrintJSON(s.Out, removed)
			}
			s.Out.Printf("Uninstalled %s.\n", cmp.Or(strings.Join(removed, ", "), "nothing"))
			return nil
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "remove every installed workflow")
	command.Flags().BoolVar(&force, "force", false, "remove it even while tasks or schedules use it")
	return command
}
