package taskcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/lessons"
	"github.com/openswarm/openswarm/pkg/task"
)

// LessonsCommand returns `openswarm lessons`, which lists them unless it is given a subcommand.
func (s Commands) LessonsCommand() *cobra.Command {
	root := s.listLessonsCommand("lessons", "List, accept and edit what was learnt from review")
	root.AddCommand(
		s.listLessonsCommand("list", "List the lessons, the proposed ones first"),
		&cobra.Command{
			Use: "accept ID", Short: "Give a lesson to the project's agents", Args: cobra.ExactArgs(1),
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				accepted, err := lessons.For(service).Accept(ctx, args[0], terminal.CurrentUser())
				return terminal.PrintView(s.Session, accepted, err)
			}),
		},
		s.editLessonCommand(),
		&cobra.Command{
			Use: "remove ID", Short: "Delete a lesson", Args: cobra.ExactArgs(1),
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				removed, err := lessons.For(service).Remove(ctx, args[0])
				if err == nil && !s.JSONFlag {
					s.Out.Printf("Removed ")
				}
				return terminal.PrintView(s.Session, removed, err)
			}),
		},
		s.exportLessonsCommand(),
	)
	return s.WithJSONFlag(root)
}

func (s Commands) listLessonsCommand(use, short string) *cobra.Command {
	var project string
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			all, err := lessons.For(service).Lessons(ctx, project)
			if err := terminal.PrintView(s.Session, all, err); err != nil {
				return err
			}
			s.printLessonAdvice(all.Actions())
			return nil
		}),
	}
	command.Flags().StringVar(&project, "project", "", "list only the lessons of the project with this `name`")
	return command
}

func (s Commands) printLessonAdvice(actions []task.Action) {
	if s.JSONFlag || len(actions) == 0 {
		return
	}
	s.Out.Printf("\n")
	for _, action := range actions {
		s.Out.Printf("%s\n", action.Advice("openswarm "))
	}
}

func (s Commands) editLessonCommand() *cobra.Command {
	var paths []string
	command := &cobra.Command{Use: `edit ID ["TEXT"]`, Short: "Change a lesson's text or paths", Args: cobra.RangeArgs(1, 2)}
	command.Flags().StringSliceVar(&paths, "paths", nil, "the `patterns` of its files, parted by commas; \"\" for the whole project")
	command.RunE = s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
		var edit lessons.Edit
		if command.Flags().Changed("paths") {
			edit.Paths = &paths
		}
		if len(args) == 2 {
			text, err := terminal.ReadText(args[1])
			if err != nil {
				return err
			}
			edit.Text = &text
		}
		edited, err := lessons.For(service).Edit(ctx, args[0], edit)
		if err := terminal.PrintView(s.Session, edited, err); err != nil {
			return err
		}
		s.printLessonAdvice(edited.Actions)
		return nil
	})
	return command
}

func (s Commands) exportLessonsCommand() *cobra.Command {
	var project string
	command := &cobra.Command{
		Use: "export", Short: "Print a project's accepted lessons, for its AGENTS.md", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if project == "" {
				return s.OnProject(cmd.Context(), "", func(service *control.Service, repository string) error {
					return s.printExport(lessons.For(service).ExportAt(cmd.Context(), repository))
				})
			}
			return s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
				return s.printExport(lessons.For(service).Export(ctx, project))
			})(cmd, args)
		},
	}
	command.Flags().StringVar(&project, "project", "", "the project's `name` (default: the one that you are in)")
	return command
}

func (s Commands) printExport(export lessons.Export, err error) error {
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, export)
	case export.Markdown == "":
		s.Tell(export.Project + " has no accepted lesson. `openswarm lessons` lists those that are proposed.")
	}
	s.Out.Printf("%s", export.Markdown)
	return nil
}
