package squadcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/squad"
)

const maxListedDescription = 110

// SquadCommand returns `openswarm squad`.
func (s Commands) SquadCommand() *cobra.Command {
	return s.WithJSONFlag(terminal.Group("squad", "Hand work to specialist squads, and manage them",
		s.dispatchCommand(), s.opsCommand(), s.reportCommand(),
		&cobra.Command{
			Use: "list", Short: "List the installed squads", Args: cobra.NoArgs, RunE: s.OnTasks(s.listSquads),
		},
		s.marketCommand("browse", "List the squads of the marketplace", cobra.NoArgs, s.browse),
		s.marketCommand("install NAME", "Install a squad with its skills and MCP servers", cobra.ExactArgs(1),
			s.taking("Installed", squads.Service.InstallSquad)),
		s.marketCommand("update NAME", "Update a squad from where it came, keeping your edits", cobra.ExactArgs(1),
			s.taking("Updated", squads.Service.UpdateSquad)),
		s.uninstallCommand(),
		&cobra.Command{
			Use: "new NAME", Short: "Start a squad of your own, and print the path of its manifest",
			Args: cobra.ExactArgs(1), RunE: s.OnTasks(s.newSquad),
		},
		s.importCommand(),
	))
}

func (s Commands) listSquads(ctx context.Context, service *control.Service, _ []string) error {
	squads, err := squads.For(service).Squads(ctx)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, squads)
	case len(squads) == 0:
		s.Out.Printf("No squad is installed. `openswarm squad browse` shows those on offer.\n")
		return nil
	}
	var rows strings.Builder
	rows.WriteString("NAME\tCOMMIT\tDESCRIPTION\n")
	for _, installed := range squads {
		fmt.Fprintf(&rows, "%s\t%.12s\t%s\n", installed.Name, installed.Commit,
			markdown.Line(installed.Description, maxListedDescription))
		if installed.Problem != "" {
			s.Warn(installed.Name + " cannot work: " + installed.Problem)
		}
	}
	return s.PrintTable(rows.String())
}

// marketAction is an [action] on the marketplace that --marketplace names, if any.
type marketAction func(ctx context.Context, service *control.Service, marketplace string, args []string) error

// marketCommand needs the config, since without it a squad could come from another marketplace than the user's.
func (s Commands) marketCommand(use, short string, args cobra.PositionalArgs, act marketAction) *cobra.Command {
	var marketplace string
	command := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		location, cfg, err := s.LoadConfig()
		if err != nil {
			return err
		}
		return terminal.WithApp(cmd.Context(), location, cfg, func(app *daemon.App) error {
			return act(cmd.Context(), app.Control, marketplace, args)
		})
	}}
	command.Flags().StringVar(&marketplace, "marketplace", "",
		"a folder or git `address`, with an optional #branch, #tag or #commit")
	return command
}

func (s Commands) browse(ctx context.Context, service *control.Service, marketplace string, _ []string) error {
	offers, err := squads.For(service).BrowseSquads(ctx, marketplace)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, offers)
	case len(offers) == 0:
		s.Out.Printf("The marketplace has no squads. Each would be a squads/NAME/%s in it.\n", squad.ManifestFile)
		return nil
	}
	var rows strings.Builder
	rows.WriteString("NAME\tINSTALLED\tDESCRIPTION\n")
	for _, offer := range offers {
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", offer.Name, map[bool]string{true: "yes"}[offer.Installed],
			markdown.Line(offer.Description, maxListedDescription))
	}
	return s.PrintTable(rows.String())
}

func (s Commands) taking(
	done string, take func(squads.Service, context.Context, string, string) (squad.Receipt, error),
) marketAction {
	return func(ctx context.Context, service *control.Service, marketplace string, args []string) error {
		receipt, err := take(squads.For(service), ctx, args[0], marketplace)
		return printNoted(s.Session, done+" "+args[0], receipt, err)
	}
}

func printNoted[Result interface{ Notes() string }](s *terminal.Session, done string, result Result, err error) error {
	if err != nil {
		return err
	}
	if s.JSONFlag {
		return terminal.PrintJSON(s.Out, result)
	}
	s.Out.Printf("%s.\n%s", done, result.Notes())
	return nil
}

func (s Commands) uninstallCommand() *cobra.Command {
	var purge bool
	command := &cobra.Command{
		Use: "uninstall NAME", Short: "Remove a squad, with the installed skills that only it needs",
		Args: cobra.ExactArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			removal, err := squads.For(service).UninstallSquad(ctx, args[0], purge)
			return printNoted(s.Session, "Uninstalled "+args[0], removal, err)
		}),
	}
	command.Flags().BoolVar(&purge, "purge", false, "also delete its operations, with their reports and folders")
	return command
}

// created is what `squad new --json` prints.
type created struct {
	Manifest string `json:"manifest"`
}

func (c created) String() string { return c.Manifest }

func (s Commands) newSquad(ctx context.Context, service *control.Service, args []string) error {
	path, err := squads.For(service).NewSquad(ctx, args[0])
	return terminal.PrintView(s.Session, created{Manifest: path}, err)
}

func (s Commands) importCommand() *cobra.Command {
	var from string
	command := &cobra.Command{
		Use: "import", Short: "Copy SWAT's squads, skills, schedules and history, changing nothing of SWAT's",
		Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			if from == "" {
				from = filepath.Join(os.Getenv("HOME"), ".swat")
			}
			imported, err := squads.For(service).ImportSWAT(ctx, from)
			err = terminal.PrintView(s.Session, imported, err)
			if len(imported.Problems) > 0 {
				return errors.Join(terminal.ErrReported, err)
			}
			return err
		}),
	}
	command.Flags().StringVar(&from, "from", "", "SWAT's data `directory` (default ~/.swat)")
	return command
}
