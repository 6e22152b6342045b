package squadcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/squad"
)

func (s Commands) dispatchCommand() *cobra.Command {
	var request squad.Request
	var choices daemon.OperationChoices
	var wait bool
	command := &cobra.Command{
		Use: `dispatch "BRIEF"`, Short: "Start an operation, and print its id", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			brief, briefErr := terminal.ReadText(args[0])
			details, detailsErr := terminal.ReadText(request.Details)
			location, cfg, err := s.loadConfigFor(&choices)
			if err := cmp.Or(briefErr, detailsErr, err); err != nil {
				return err
			}
			request.Brief, request.Details = brief, details
			request.Runtime, request.Notify = choices.Runtime, choices.Notify
			request.ClientDir = "."
			return terminal.WithApp(cmd.Context(), location, cfg, func(app *daemon.App) error {
				return s.dispatch(cmd.Context(), app, request, wait)
			})
		},
	}
	command.Flags().StringVar(&request.Squad, "squad", "", "the squad's `name`; without it, one is chosen")
	command.Flags().StringVar(&request.Project, "project", "", "the `name` or folder of an allowed project to give it "+
		"a copy of, or none (default: the current one, for a squad that needs one)")
	command.Flags().StringVar(&request.Details, "details", "",
		"all else that the squad needs, or - to read the `text` from standard input")
	command.Flags().BoolVar(&wait, "wait", false,
		"wait until it and its hand-offs end, and do the work here if no daemon runs")
	s.addOperationFlags(command, &choices)
	return command
}

func (s Commands) dispatch(ctx context.Context, app *daemon.App, request squad.Request, wait bool) error {
	o, err := squads.For(app.Control).Dispatch(ctx, request)
	if err != nil {
		return err
	}
	if !s.JSONFlag {
		s.Out.Printf("%s\n", o.ID)
	}
	if wait {
		return s.awaitOperation(ctx, app, o.ID)
	}
	glance, err := overview.For(app.Control).Glance(ctx)
	if !glance.DaemonRuns {
		s.Warn("no daemon is running; unless an MCP server is, the operation waits for `openswarm start`")
	}
	if s.JSONFlag {
		return errors.Join(err, terminal.PrintJSON(s.Out, o))
	}
	return err
}

func (s Commands) awaitOperation(ctx context.Context, app *daemon.App, id string) error {
	waiting, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	progress := terminal.NewProgress(s.Err)
	err := app.AwaitOperation(waiting, id, progress.Show, s.Err)
	progress.Close()
	o, readErr := app.Control.Operation(ctx, id)
	err = errors.Join(err, readErr)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		err = terminal.PrintJSON(s.Out, o)
	case o.Status == squad.Completed:
		s.Err.Printf("\n`openswarm squad report %s` prints the report, and the dashboard shows it.\n", id)
	case o.Status != squad.Failed:
		s.Err.Printf("\nIt has not ended, and stays for the next node. `openswarm cancel %s` gives it up.\n", id)
	}
	if o.Status != squad.Completed {
		return errors.Join(terminal.ErrReported, err)
	}
	return err
}

func (s Commands) opsCommand() *cobra.Command {
	var search squads.OperationSearch
	command := &cobra.Command{
		Use: "ops", Short: "List the operations, the latest first", Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			found, err := squads.For(service).Operations(ctx, search)
			switch {
			case err != nil:
				return err
			case s.JSONFlag:
				return terminal.PrintJSON(s.Out, found)
			case len(found.Operations) == 0:
				s.Out.Printf("There are no operations. Start one with `openswarm squad dispatch`.\n")
				return nil
			}
			var rows strings.Builder
			rows.WriteString("ID\tSTATUS\tSQUAD\tBRIEF\n")
			for _, o := range found.Operations {
				fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\n", o.ID, o.Status, o.Squad,
					markdown.Line(o.Brief, terminal.MaxListedTitle))
			}
			return s.PrintTable(rows.String())
		}),
	}
	command.Flags().IntVar(&search.Limit, "limit", 0, "how `many` to list, up to 500 (default 50)")
	return command
}

// report is what `squad report --json` prints.
type report struct {
	HTML string `json:"html"`
}

func (s Commands) reportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "report ID", Short: "Print the HTML of an operation's report", Args: cobra.ExactArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			html, err := squads.For(service).Report(ctx, args[0])
			switch {
			case err != nil:
			case s.JSONFlag:
				err = terminal.PrintJSON(s.Out, report{HTML: html})
			case s.Out.Terminal:
				s.Out.Printf("%s\n", html)
			default:
				_, err = io.WriteString(s.Out.Raw, html)
			}
			return err
		}),
	}
}
