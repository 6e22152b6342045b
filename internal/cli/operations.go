package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/squad"
)

func (s *session) dispatchCommand() *cobra.Command {
	var request squad.Request
	var choices daemon.OperationChoices
	var wait bool
	command := &cobra.Command{
		Use: `dispatch "BRIEF"`, Short: "Start an operation, and print its id", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			brief, briefErr := readText(args[0])
			details, detailsErr := readText(request.Details)
			location, cfg, err := s.loadConfigFor(&choices)
			if err := cmp.Or(briefErr, detailsErr, err); err != nil {
				return err
			}
			request.Brief, request.Details, request.Runtime, request.Notify = brief, details, choices.Runtime, choices.Notify
			return withApp(cmd.Context(), location, cfg, func(app *daemon.App) error { return s.dispatch(cmd.Context(), app, request, wait) })
		},
	}
	command.Flags().StringVar(&request.Squad, "squad", "", "the squad's `name`; without it, one is chosen")
	command.Flags().StringVar(&request.Details, "details", "", "all else that the squad needs, or - to read the `text` from standard input")
	command.Flags().BoolVar(&wait, "wait", false, "wait until it and its hand-offs end, and do the work here if no daemon runs")
	addOperationFlags(command, &choices)
	return command
}

func (s *session) dispatch(ctx context.Context, app *daemon.App, request squad.Request, wait bool) error {
	o, err := app.Control.Dispatch(ctx, request)
	if err != nil {
		return err
	}
	if !s.jsonFlag {
		s.out.printf("%s\n", o.ID)
	}
	if wait {
		return s.awaitOperation(ctx, app, o.ID)
	}
	glance, err := app.Control.Glance(ctx)
	if !glance.DaemonRuns {
		s.warn("no daemon is running; unless an MCP server is, the operation waits for `openswarm start`")
	}
	if s.jsonFlag {
		return errors.Join(err, printJSON(s.out, o))
	}
	return err
}

func (s *session) awaitOperation(ctx context.Context, app *daemon.App, id string) error {
	waiting, stop := untilSignalled(ctx, true)
	defer stop()
	progress := newProgress(s.err)
	err := app.AwaitOperation(waiting, id, progress.show, s.err)
	progress.close()
	o, readErr := app.Control.Operation(ctx, id)
	switch err = errors.Join(err, readErr); {
	case err != nil:
		return err
	case s.jsonFlag:
		err = printJSON(s.out, o)
	case o.Status == squad.Completed:
		s.err.printf("\n`openswarm squad report %s` prints the report, and the dashboard shows it.\n", id)
	case o.Status != squad.Failed:
		s.err.printf("\nIt has not ended, and stays for the next node. `openswarm cancel %s` gives it up.\n", id)
	}
	if o.Status != squad.Completed {
		return errors.Join(errReported, err)
	}
	return err
}

func (s *session) opsCommand() *cobra.Command {
	var search control.OperationSearch
	command := &cobra.Command{
		Use: "ops", Short: "List the operations, the latest first", Args: cobra.NoArgs,
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			found, err := service.Operations(ctx, search)
			switch {
			case err != nil:
				return err
			case s.jsonFlag:
				return printJSON(s.out, found)
			case len(found.Operations) == 0:
				s.out.printf("There are no operations. Start one with `openswarm squad dispatch`.\n")
				return nil
			}
			var rows strings.Builder
			rows.WriteString("ID\tSTATUS\tSQUAD\tBRIEF\n")
			for _, o := range found.Operations {
				fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\n", o.ID, o.Status, o.Squad, markdown.Line(o.Brief, maxListedTitle))
			}
			return s.printTable(rows.String())
		}),
	}
	command.Flags().IntVar(&search.Limit, "limit", 0, "how `many` to list, up to 500 (default 50)")
	return command
}

// report is what `squad report --json` prints.
type report struct {
	HTML string `json:"html"`
}

func (s *session) reportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "report ID", Short: "Print the HTML of an operation's report", Args: cobra.ExactArgs(1),
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
			html, err := service.Report(ctx, args[0])
			switch {
			case err != nil:
			case s.jsonFlag:
				err = printJSON(s.out, report{HTML: html})
			case s.out.terminal:
				s.out.printf("%s\n", html)
			default:
				_, err = io.WriteString(s.out.raw, html)
			}
			return err
		}),
	}
}
