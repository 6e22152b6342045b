package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
)

func (s *session) databaseCommand() *cobra.Command {
	var to string
	command := &cobra.Command{
		Use: "copy --to URL", Short: "Copy the SQLite database to PostgreSQL, with every log and snapshot", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.copyDatabase(cmd.Context(), to) },
	}
	command.Flags().StringVar(&to, "to", "", "the `URL` of an empty PostgreSQL database (default: database.url)")
	return group("db", "Move to PostgreSQL", s.reports(command))
}

func (s *session) copyDatabase(ctx context.Context, to string) error {
	location, cfg, err := s.loadConfig()
	if err != nil {
		return err
	}
	target := config.Database{URL: cmp.Or(to, cfg.Database.URL)}
	copied, err := daemon.CopyDatabase(ctx, location, cfg, target)
	switch {
	case err != nil:
		return err
	case s.jsonFlag:
		return printJSON(s.out, copied)
	}
	s.out.printf("Copied. Tasks: %d, rows: %d, logs: %d, snapshots: %d. The SQLite database is unchanged.\n", copied.Tasks, copied.Rows, copied.Logs, copied.Snapshots)
	if cfg.Database != target {
		s.out.printf("Set database.url to that address in %s before you start the daemon again.\n", location.File)
	}
	return nil
}
