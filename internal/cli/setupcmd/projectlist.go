package setupcmd

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/setup"
)

func (s Commands) addProjectCommand() *cobra.Command {
	add := &cobra.Command{
		Use: "add [PATH|URL]", Short: "Allow a repository, by default the current one", Args: cobra.MaximumNArgs(1),
	}
	name := add.Flags().String("name", "", "what to call it (default its folder's `name`)")
	add.RunE = func(_ *cobra.Command, args []string) error {
		location, err := s.Locate()
		if err != nil {
			return err
		}
		edit, err := setup.AddProject(location, cmp.Or(strings.Join(args, ""), "."), strings.TrimSpace(*name))
		switch {
		case err != nil:
			return err
		case s.JSONFlag:
			return terminal.PrintJSON(s.Out, edit)
		case edit.Changed:
			s.Out.Printf("Added %s (%s) to %s.\n`openswarm project show %[1]s` says how it will be tested.\n",
				edit.Name, edit.Path, edit.Config)
		default:
			s.Out.Printf("%s (%s) is allowed already.\n", edit.Name, edit.Path)
		}
		return nil
	}
	return add
}

func (s Commands) listProjectsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the allowed projects", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			location, cfg, err := s.LoadConfig()
			if err != nil {
				return err
			}
			return terminal.WithApp(cmd.Context(), location, cfg, func(app *daemon.App) error {
				projects, err := app.Control.Repos(cmd.Context())
				return terminal.PrintView(s.Session, projects, err)
			})
		},
	}
}

func (s Commands) removeProjectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME|PATH|URL",
		Short: "Take a project out of the config. Its files and its tasks stay", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			location, err := s.Locate()
			if err != nil {
				return err
			}
			edit, err := setup.RemoveProject(location, args[0])
			switch {
			case err != nil:
				return err
			case s.JSONFlag:
				return terminal.PrintJSON(s.Out, edit)
			}
			s.Out.Printf("Removed %s from %s. Its entry was:\n%s", edit.Name, edit.Config, terminal.Indent(edit.Removed, "  "))
			return nil
		},
	}
}
