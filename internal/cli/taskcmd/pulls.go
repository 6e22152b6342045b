package taskcmd

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
)

// PullCommand returns `openswarm pr`.
func (s Commands) PullCommand() *cobra.Command {
	return s.WithJSONFlag(terminal.Group("pr", "Look at pull requests, and have them repaired",
		&cobra.Command{
			Use: "list", Short: "List the open pull requests that are watched", Args: cobra.NoArgs,
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
				pulls, err := service.Pulls(ctx)
				return terminal.PrintView(s.Session, pulls, err)
			}),
		},
		&cobra.Command{
			Use: "status [NUMBER|URL]", Short: "Show what a pull request waits for", Args: cobra.MaximumNArgs(1),
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				pull, err := service.Pull(ctx, pullName(args))
				return terminal.PrintView(s.Session, pull, err)
			}),
		},
		&cobra.Command{
			Use: "fix [NUMBER|URL]", Short: "Have a pull request repaired from now on, and end its cooldown",
			Args: cobra.MaximumNArgs(1),
			RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
				pull, err := service.FixPull(ctx, pullName(args), terminal.CurrentUser())
				if err == nil {
					err = s.warnWithoutDaemon(ctx, service, "the repair")
				}
				return terminal.PrintView(s.Session, pull, err)
			}),
		},
	))
}

func pullName(args []string) control.PullName {
	here, _ := filepath.Abs(".") // without it, a bare number must be clear by itself
	here, _ = filepath.EvalSymlinks(here)
	return control.PullName{Text: append(args, "")[0], Path: here}
}
