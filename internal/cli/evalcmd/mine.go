package evalcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/eval/mining"
	"github.com/openswarm/openswarm/internal/markdown"
)

const defaultLimit = 30

func (s Commands) mineCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "mine", Short: "Find past changes whose tests fail before and pass after; calls no model", Args: cobra.NoArgs,
	}
	typed := addPlaceFlags(command, "the `file` to add the cases to")
	since := command.Flags().String("since", "", "look no further back than a `period` such as 90d, or a date")
	limit := command.Flags().Int("limit", defaultLimit, "stop once the file has this `many` cases")
	verbose := command.Flags().BoolP("verbose", "v", false, "show the output of the project's commands")
	command.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		search := mining.Search{Limit: *limit}
		if *limit < 1 {
			return control.Invalid("--limit must be 1 or more")
		}
		if *since != "" {
			if search.Since, err = control.ParseSince(*since, time.Now()); err != nil {
				return err
			}
		}
		return s.at(cmd.Context(), *typed, func(ctx context.Context, app *daemon.App, at place) error {
			search.File = at.cases
			return s.mine(ctx, app, at.checkout, search, *verbose)
		})
	}
	return command
}

func (s Commands) mine(ctx context.Context, app *daemon.App, checkout string, search mining.Search, verbose bool) error {
	ctx, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	miner, err := s.miner(ctx, app, checkout, verbose)
	if err != nil {
		return err
	}
	yield, err := miner.Mine(ctx, search)
	if err != nil && yield.Added == 0 {
		return err
	}
	err = errors.Join(err, s.printYield(yield))
	if err == nil && len(yield.Cases) == 0 {
		return control.Refuse("there is no case; `openswarm project show` says how the project is tested, and --verbose shows why that fails")
	}
	return err
}

func (s Commands) printYield(yield mining.Yield) error {
	if s.JSONFlag {
		return terminal.PrintJSON(s.Out, yield)
	}
	s.Out.Printf("Of %d commits, %d change both code and tests and were new: %d kept, %d dropped.\n",
		yield.Commits, yield.Added+len(yield.Dropped), yield.Added, len(yield.Dropped))
	if len(yield.Cases) > 0 {
		s.Out.Printf("Cases: %d, in %s\nRead and edit them, and then `openswarm eval run` replays them.\n", len(yield.Cases), yield.File)
	}
	return nil
}

// miner returns one that shows its progress.
func (s Commands) miner(ctx context.Context, app *daemon.App, checkout string, verbose bool) (mining.Miner, error) {
	log := io.Discard
	if verbose {
		log = s.Err
	}
	miner, err := app.Miner(ctx, checkout, log)
	var began time.Time
	miner.OnTry = func(c eval.Case) {
		began = time.Now()
		s.Err.Printf("%s %s\n", c.ID, markdown.Line(c.Title, terminal.MaxListedTitle))
	}
	miner.OnVerdict = func(c eval.Case, dropped string) {
		colour, verdict := terminal.Yellow, "dropped: "+dropped
		if dropped == "" {
			colour, verdict = terminal.Green, fmt.Sprintf("kept, with the text of its %s: the fix mends %s", c.TextFrom, eval.List(c.FailToPass))
		}
		s.Err.Paint(colour, fmt.Sprintf("  %s (%.0fs)\n", verdict, time.Since(began).Seconds()))
	}
	miner.Issues.OnError = func(err error) { s.Warn("an issue cannot be read: " + err.Error()) }
	return miner, err
}
