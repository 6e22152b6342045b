package setupcmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control/project"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/recipe"
)

// ProjectCommand returns `openswarm project`.
func (s Commands) ProjectCommand() *cobra.Command {
	return s.WithJSONFlag(terminal.Group("project", "Add, list and remove projects, and look at their recipes",
		s.addProjectCommand(), s.listProjectsCommand(), s.removeProjectCommand(), s.showProjectCommand()))
}

func (s Commands) showProjectCommand() *cobra.Command {
	show := &cobra.Command{
		Use:   "show [NAME]",
		Short: "Show how a project is set up, formatted, checked and tested, and where each part comes from",
		Args:  cobra.MaximumNArgs(1),
	}
	dir := show.Flags().String("path", ".", "the repository's `directory`, if no NAME is given")
	show.RunE = func(cmd *cobra.Command, args []string) error {
		location, cfg, err := s.LoadConfig()
		if err != nil {
			return err
		}
		return terminal.WithApp(cmd.Context(), location, cfg, func(app *daemon.App) error {
			path, err := config.RepositoryAround(*dir)
			if len(args) > 0 || (err != nil && !cmd.Flags().Changed("path")) {
				path, err = app.Control.ProjectPath(strings.Join(args, ""))
			}
			if err != nil {
				return err
			}
			return s.showProject(cmd.Context(), app, path)
		})
	}
	return show
}

func (s Commands) showProject(ctx context.Context, app *daemon.App, path string) error {
	project, err := app.Recipe(ctx, path)
	if err != nil {
		return err
	}
	if s.JSONFlag {
		return terminal.PrintJSON(s.Out, project)
	}
	s.printRecipe(project)
	return nil
}

func (s Commands) printRecipe(project project.Recipe) {
	s.Out.Printf("%s (%s)\n\n", project.Name, project.Path)
	s.printSteps("setup", project.Setups, "none")
	s.printSteps("format", project.Formatters, "none")
	s.printSteps("checks", project.Checks, "none")
	s.printSteps("test", project.Suites, "none, so every change is reported as not tested")
	for _, service := range project.Services {
		text := service.Name + ": " + service.Run
		if service.Ready != "" {
			text += "\nready: " + service.Ready
		}
		s.printPart("services", text, string(service.Origin))
	}
	s.printSetting("teardown", project.Teardown)
	s.printSetting("instructions", project.Instructions)
	s.printSetting("redBase", cmp.Or(project.RedBase, recipe.Setting{Value: config.RedBaseHold, Origin: "default"}))
	if len(project.Flakes) > 0 {
		s.printPart("flaky tests", strings.Join(project.Flakes, "\n"), "seen in earlier tasks")
	}
}

func (s Commands) printSteps(key string, steps []recipe.Step, ifNone string) {
	if len(steps) == 0 {
		s.printPart(key, ifNone, "")
	}
	for _, step := range steps {
		text, origin := step.Line(), string(step.Origin)
		if key == "checks" {
			text = step.Name + ": " + text
		}
		if step.Basis != "" {
			origin += " from " + step.Basis
		}
		if len(step.Paths) > 0 {
			origin += "; for changes to " + strings.Join(step.Paths, ", ")
		}
		s.printPart(key, text, origin)
	}
}

func (s Commands) printSetting(key string, setting recipe.Setting) {
	if setting.Value != "" {
		s.printPart(key, setting.Value, string(setting.Origin))
	}
}

func (s Commands) printPart(key, text, origin string) {
	const keyWidth = 14
	s.Out.Printf("%-*s%s", keyWidth, key,
		strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+strings.Repeat(" ", keyWidth)))
	if origin != "" {
		s.Out.Paint(terminal.Dim, "  ["+origin+"]")
	}
	s.Out.Printf("\n")
}
