// Package terminal has what all commands share: the screens, the common flags, the config, and questions to the person.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/presence"
)

// ErrReported ends a command with exitFailed when it has already said why.
var ErrReported = errors.New("reported")

// Session is one use of the command line.
type Session struct {
	Out, Err *Screen
	// Integrations is the program's list, and catalog has what they declare.
	Integrations []config.Integration
	Catalog      config.Catalog

	Version string

	ConfigFlag string
	JSONFlag   bool
	noOpenFlag bool
	// Parsed says that the command line was understood.
	Parsed bool
}

// Action is a command's work on the control service.
type Action func(ctx context.Context, service *control.Service, args []string) error

// NewSession returns a session on the standard streams.
func NewSession(integrations []config.Integration, version string) *Session {
	return &Session{
		Out: newScreen(os.Stdout), Err: newScreen(os.Stderr),
		Integrations: integrations, Catalog: config.NewCatalog(integrations), Version: version,
	}
}

// UntilSignalled is for the commands that have agents to stop. The rest can die at any moment.
func UntilSignalled(ctx context.Context, stopOnHangUp bool) (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if stopOnHangUp && !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	// A reader that goes away, as `head` does, is no reason to abandon the work.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, signals...)
}

// WithJSONFlag gives a command the --json flag.
func (s *Session) WithJSONFlag(command *cobra.Command) *cobra.Command {
	command.PersistentFlags().BoolVar(&s.JSONFlag, "json", false, "print JSON")
	return command
}

// Group returns a command that only holds others.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(
		cmd *cobra.Command, _ []string,
	) error {
		return &control.InvalidError{Text: fmt.Sprintf("a subcommand is missing; see `%s --help`", cmd.CommandPath())}
	}}
	parent.AddCommand(commands...)
	return parent
}

// Warn prints a warning on standard error.
func (s *Session) Warn(text string) { s.Err.Printf("warning: %s\n", text) }

// Locate returns where the data directory and the config are, by --config and the environment.
func (s *Session) Locate() (config.Location, error) {
	return config.Locate(s.ConfigFlag, s.Integrations)
}

// LoadConfig reads the config. The location is also set if only the config is at fault.
func (s *Session) LoadConfig() (config.Location, *config.Config, error) {
	location, err := s.Locate()
	if err != nil {
		return location, nil, err
	}
	cfg, err := location.Load()
	return location, cfg, err
}

// OnTasks runs an action that needs only the database. A broken config must not
// keep a person from looking at a task or cancelling it, so it draws only a warning,
// unless the config is what names the database.
func (s *Session) OnTasks(act Action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		location, cfg, err := s.LoadConfig()
		if err != nil && location.Home != "" && !presence.In(location.Home).IsSite() {
			s.Warn("going on without the config: " + err.Error())
			cfg, err = location.WithoutFiles(), nil
		}
		if err != nil {
			return err
		}
		return WithApp(cmd.Context(), location, cfg, func(app *daemon.App) error {
			return act(cmd.Context(), app.Control, args)
		})
	}
}

// WithApp opens the data directory for the length of a call.
func WithApp(ctx context.Context, location config.Location, cfg *config.Config, use func(*daemon.App) error) error {
	app, err := daemon.Open(ctx, location, cfg)
	if err != nil {
		return err
	}
	return errors.Join(use(app), app.Close())
}

// OnProject acts on the repository that a --path flag means. Unlike [session.onTasks], it needs the config.
func (s *Session) OnProject(
	ctx context.Context, path string, act func(service *control.Service, repository string) error,
) error {
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	repository, err := cfg.FindProject(path)
	if projects := cfg.AllowedProjects(); err != nil && path == "" && len(projects) == 1 {
		repository, err = projects[0].Path, nil
	}
	if err != nil {
		return err
	}
	return WithApp(ctx, location, cfg, func(app *daemon.App) error { return act(app.Control, repository) })
}

// WithoutFlags returns a session like this one, as if no flag had been given.
func (s *Session) WithoutFlags() *Session { return NewSession(s.Integrations, s.Version) }
