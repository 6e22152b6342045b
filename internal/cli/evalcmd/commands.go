// Package evalcmd has the commands that measure agents on a repository's past.
package evalcmd

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/control/evals"
	"github.com/openswarm/openswarm/internal/daemon"
)

// Commands builds and runs this package's commands.
type Commands struct {
	*terminal.Session
}

// New returns the commands for one session.
func New(s *terminal.Session) Commands { return Commands{s} }

// EvalCommand returns `openswarm eval`, which also holds the further commands.
func (s Commands) EvalCommand(further ...*cobra.Command) *cobra.Command {
	own := []*cobra.Command{s.mineCommand(), s.runCommand(), s.showCommand(), s.listCommand(), s.cancelCommand()}
	for _, command := range own {
		s.WithJSONFlag(command)
	}
	return terminal.Group("eval", "Measure what the pipeline and each model are worth on your repository", append(own, further...)...)
}

// place is a checkout, and the file of its cases.
type place struct {
	checkout, cases string
}

func addPlaceFlags(command *cobra.Command, casesUsage string) *place {
	var p place
	command.Flags().StringVar(&p.checkout, "path", ".", "any `directory` in the repository")
	command.Flags().StringVar(&p.cases, "cases", "", casesUsage+" (default: the repository's own, in the data directory)")
	return &p
}

// at calls use with the place resolved, until that returns or the person interrupts it.
func (s Commands) at(ctx context.Context, typed place, use func(context.Context, *daemon.App, place) error) error {
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	checkout, err := config.RepositoryAround(typed.checkout)
	if err := cmp.Or(err, confinement.Check(cfg)); err != nil {
		return err
	}
	cases, err := filepath.Abs(cmp.Or(typed.cases, evals.CasesFile(location.Home, checkout)))
	if err != nil {
		return err
	}
	return terminal.WithApp(ctx, location, cfg, func(app *daemon.App) error {
		return use(ctx, app, place{checkout: checkout, cases: cases})
	})
}
