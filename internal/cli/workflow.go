package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

func (s *session) workflowCommand() *cobra.Command {
	return s.reports(group("workflow", "Run your own team of agents, defined in YAML", append([]*cobra.Command{
		{
			Use: "list", Short: "List the workflows that can be run", Args: cobra.NoArgs,
			RunE: s.onTasks(func(ctx context.Context, service *control.Service, _ []string) error {
				workflows, err := service.Workflows(ctx)
				return printView(s, workflows, err)
			}),
		},
		{Use: "new NAME", Short: "Write an example into the new folder NAME", Args: cobra.ExactArgs(1), RunE: s.newWorkflow},
		{Use: "validate DIR", Short: "Check a workflow, without installing it", Args: cobra.ExactArgs(1), RunE: s.validateWorkflow},
		{Use: "install NAME|DIR|GIT-URL[#NAME]", Short: "Store a workflow, in place of any with its id", Args: cobra.ExactArgs(1), RunE: s.onTasks(s.installWorkflow)},
		s.uninstallWorkflowCommand(),
	}, s.workflowRunCommands()...)...))
}

// newWorkflow is what `workflow new --json` prints.
type newWorkflow struct {
	ID  string `json:"id"`
	Dir string `json:"dir"`
}

func (s *session) newWorkflow(_ *cobra.Command, args []string) error {
	made := newWorkflow{ID: args[0], Dir: "./" + args[0]}
	if err := definition.CheckID(made.ID); err != nil {
		return &control.InvalidError{Text: err.Error()}
	}
	if err := definition.Scaffold(made.Dir, made.ID); err != nil {
		return err
	}
	if s.jsonFlag {
		return printJSON(s.out, made)
	}
	s.out.printf("Wrote %s/%s. Edit it, and then:\n  openswarm workflow install %[1]s\n  openswarm workflow run %[3]s \"TASK\" --wait\n", made.Dir, definition.FileName, made.ID)
	return nil
}

// workflowValidation is what `workflow validate --json` prints.
type workflowValidation struct {
	Valid    bool                `json:"valid"`
	Errors   []definition.Remark `json:"errors"`
	Warnings []definition.Remark `json:"warnings"`
}

func (s *session) validateWorkflow(_ *cobra.Command, args []string) error {
	location, _, _ := s.loadConfig() // a workflow is valid or not whatever the config says
	report, err := control.ValidateWorkflow(location.WithoutFiles(), args[0])
	if s.jsonFlag {
		result := workflowValidation{Valid: err == nil, Errors: []definition.Remark{}, Warnings: append([]definition.Remark{}, report.Warnings...)}
		if invalid, ok := errors.AsType[*definition.Error](err); ok {
			result.Errors = invalid.Problems
		}
		return cmp.Or(printJSON(s.out, result), err)
	}
	if err == nil {
		s.printWorkflowReport(report, report.ID+" is valid")
	}
	return err
}

func (s *session) installWorkflow(ctx context.Context, service *control.Service, args []string) error {
	report, err := service.InstallWorkflow(ctx, args[0])
	switch {
	case err != nil:
		return err
	case s.jsonFlag:
		return printJSON(s.out, report)
	}
	s.printWorkflowReport(report, "Installed "+report.ID+" ("+report.Source+")")
	s.out.printf("Run it with `openswarm workflow run %s \"TASK\" --wait`.\n", report.ID)
	return nil
}

func (s *session) printWorkflowReport(report control.WorkflowReport, heading string) {
	for _, warning := range report.Warnings {
		s.warn(warning.String())
	}
	s.out.paint(bold, heading+"\n")
	s.field("Steps", strings.Join(report.Steps, " → "))
	s.field("Also takes", strings.Join(report.Outside, "\n"))
	s.field("Runs", strings.Join(report.Commands, "\n"))
	s.field("Events go to", report.NotifyHost)
}

func (s *session) uninstallWorkflowCommand() *cobra.Command {
	var all, force bool
	command := &cobra.Command{
		Use: "uninstall ID|--all", Short: "Remove an installed workflow", Args: cobra.MaximumNArgs(1),
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
			id := append(args, "")[0]
			if (id == "") != all {
				return &control.InvalidError{Text: "give either a workflow's id or --all"}
			}
			removed, err := service.UninstallWorkflow(ctx, id, force)
			switch {
			case err != nil:
				return err
			case s.jsonFlag:
				return printJSON(s.out, removed)
			}
			s.out.printf("Uninstalled %s.\n", cmp.Or(strings.Join(removed, ", "), "nothing"))
			return nil
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "remove every installed workflow")
	command.Flags().BoolVar(&force, "force", false, "remove it even while tasks or schedules use it")
	return command
}
