package daemoncmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
)

// DatabaseCommand returns `openswarm database`.
func (s Commands) DatabaseCommand() *cobra.Command {
	var to string
	command := &cobra.Command{
		Use: "copy --to URL", Short: "Copy the SQLite database to PostgreSQL, with every log and snapshot",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.copyDatabase(cmd.Context(), to) },
	}
	command.Flags().StringVar(&to, "to", "", "the `URL` of an empty PostgreSQL database (default: database.url)")
	return terminal.Group("db", "Move to PostgreSQL", s.WithJSONFlag(command))
}

func (s Commands) copyDatabase(ctx context.Context, to string) error {
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	target := config.Database{URL: cmp.Or(to, cfg.Database.URL)}
	copied, err := daemon.CopyDatabase(ctx, location, cfg, target)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return terminal.PrintJSON(s.Out, copied)
	}
	s.Out.Printf("Copied. Tasks: %d, rows: %d, logs: %d, snapshots: %d. The SQLite database is unchanged.\n",
		copied.Tasks, copied.Rows, copied.Logs, copied.Snapshots)
	if cfg.Database != target {
		s.Out.Printf("Set database.url to that address in %s before you start the daemon again.\n", location.File)
	}
	return nil
}
