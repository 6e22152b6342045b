package daemoncmd

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/service"
)

// ServiceCommand returns `openswarm service`.
func (s Commands) ServiceCommand() *cobra.Command {
	var system bool
	subcommand := func(use, short string, act func(context.Context, service.Service) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(
			cmd *cobra.Command, _ []string,
		) error {
			unit, err := service.Find(system)
			if err != nil {
				return err
			}
			return act(cmd.Context(), unit)
		}}
	}
	log := func(use, short string, query service.LogQuery) *cobra.Command {
		command := subcommand(use, short, func(ctx context.Context, unit service.Service) error {
			query.JSON = s.JSONFlag
			return unit.PrintLog(ctx, query)
		})
		command.Flags().UintVarP(&query.Lines, "lines", "n", 100, "how many of the last lines to print")
		command.Flags().BoolVarP(&query.Follow, "follow", "f", false, "keep printing new lines")
		return s.WithJSONFlag(command)
	}
	command := terminal.Group("service", "Run the daemon under systemd",
		subcommand("install", "Install and start the service, with this shell's PATH", s.installService),
		subcommand("uninstall", "Stop and remove the service; your data stays", s.uninstallService),
		s.WithJSONFlag(subcommand("status", "Say whether the service runs", s.serviceStatus)),
		log("logs", "Print the daemon's log", service.LogQuery{}),
		log("errors", "Print only its errors and alerts", service.LogQuery{OnlyErrors: true}),
	)
	command.PersistentFlags().BoolVar(&system, "system", false,
		"use the machine's systemd, through sudo, and not your own")
	return command
}

func (s Commands) installService(ctx context.Context, unit service.Service) error {
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	env := service.Environment(location, os.Getenv("PATH"))
	if err := s.checkWithoutShell(location, cfg, env); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := exec.LookPath(filepath.Join(filepath.Dir(self), "openswarmd"))
	if err != nil {
		return fmt.Errorf("openswarmd is not beside %s; install both, with `make install` or from a package", self)
	}
	status, err := unit.Status(ctx)
	if err != nil {
		return err
	}
	if running := presence.In(location.Home).Daemon(); running.PID != 0 && running.PID != status.PID {
		return fmt.Errorf("a daemon is already running outside this service (pid %d); stop it first, "+
			"with `openswarm stop` or `service uninstall`", running.PID)
	}
	if err := unit.Install(ctx, program, env); err != nil {
		return err
	}
	if unit.Linger(ctx) != nil {
		s.Warn("the service stops when you log out, until you run: sudo loginctl enable-linger $USER")
	}
	s.Out.Printf("OpenSwarm is running as %s, from %s.\n`%s` prints its log.\n", unit.Name, unit.File,
		unit.Command("logs"))
	return nil
}

// checkWithoutShell reads the config as the service will, which lacks all that only the shell exports.
func (s Commands) checkWithoutShell(location config.Location, inShell *config.Config, env []string) error {
	location.Environ = append([]string{"HOME=" + os.Getenv("HOME"), "USER=" + os.Getenv("USER")}, env...)
	inService, err := location.Load()
	if err != nil {
		return fmt.Errorf("a service does not get your shell's variables, so put them in the .env beside "+
			"the config: %w", err)
	}
	secrets := inShell.Secrets()
	for _, name := range slices.Sorted(maps.Keys(inShell.Env)) {
		if value := inShell.Env[name]; value != "" && value != inService.Env[name] && slices.Contains(secrets, value) {
			s.Warn(fmt.Sprintf("the service does not get %s from this shell; if it needs it, put it in %s", name,
				location.EnvFile()))
		}
	}
	return nil
}

func (s Commands) uninstallService(ctx context.Context, unit service.Service) error {
	status, err := unit.Status(ctx)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(unit.File); err == nil || !status.Absent() {
		if err := unit.Uninstall(ctx); err != nil {
			return err
		}
	}
	s.Out.Printf("%s is not installed any more. Your config and data are untouched.\n", unit.Name)
	return nil
}

func (s Commands) serviceStatus(ctx context.Context, unit service.Service) error {
	status, err := unit.Status(ctx)
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		err = terminal.PrintJSON(s.Out, status)
	case status.Running():
		s.Out.Printf("%s is running (pid %d). Restarts after a failure: %d.\n", status.Unit, status.PID,
			status.Restarts)
	case status.Absent():
		s.Out.Printf("%s is not installed. `%s` does that.\n", status.Unit, unit.Command("install"))
	default:
		s.Out.Printf("%s is %s. `%s` says why, and `%s` starts it again.\n", status.Unit, status.State,
			unit.Command("errors"), unit.Command("install"))
	}
	if err == nil && !status.Running() {
		return terminal.ErrReported
	}
	return err
}
