package daemoncmd

import (
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/backup"
	"github.com/openswarm/openswarm/internal/cli/terminal"
)

// BackupCommand returns `openswarm backup`.
func (s Commands) BackupCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "backup [FOLDER]", Short: "Copy the database and all unpublished work, also while the daemon runs",
		Args: cobra.MaximumNArgs(1),
		Long: "Copy the database and all unpublished work into a new folder, " +
			"also while the daemon runs.\nBy default that is beside the data directory, and named for the time.",
		RunE: func(cmd *cobra.Command, args []string) error { return s.backUp(cmd.Context(), args) },
	})
}

func (s Commands) backUp(ctx context.Context, args []string) error {
	ctx, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	to := filepath.Join(filepath.Dir(location.Home), time.Now().Format("openswarm-backup-20060102-150405"))
	if len(args) > 0 {
		to = args[0]
	}
	written, err := backup.Write(ctx, location.Home, cfg, to)
	if err != nil {
		return err
	}
	if filepath.Dir(location.File) != location.Home {
		s.Warn(location.File + " is outside the data directory, so copy it and its .env yourself")
	}
	if s.JSONFlag {
		return terminal.PrintJSON(s.Out, written)
	}
	s.Out.Printf("Wrote %s. It holds your code and tokens, so keep it private.\n", written.Path)
	return nil
}
