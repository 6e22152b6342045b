// Package cli is the command line: a thin face over the control service.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/channel"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// The exit statuses.
const (
	exitDone     = 0
	exitFailed   = 1
	exitBadUsage = 2
)

// version is set by the Makefile.
var version string

// errReported ends a command with exitFailed when it has already said why.
var errReported = errors.New("reported")

// session is one use of the command line.
type session struct {
	out, err *screen

	configFlag string
	jsonFlag   bool
	noOpenFlag bool
	// parsed says that the command line was understood.
	parsed bool
}

// Main runs the openswarm command, and returns its exit status.
func Main(args []string) int {
	s := newSession()
	root := &cobra.Command{
		Use:   "openswarm",
		Short: "Turn a backlog into reviewed, tested pull requests",
		Long:  "OpenSwarm turns a backlog into reviewed, tested pull requests.\nTo see it work, with no account or agent: openswarm demo",
	}
	s.chatByDefault(root)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up:", []*cobra.Command{s.initCommand(), s.doctorCommand(), s.validateCommand(), s.schemaCommand()}},
		{"Get work done:", []*cobra.Command{s.demoCommand(), s.runCommand(), s.taskCommand(), s.workflowCommand(), s.scheduleCommand(), s.pullCommand()}},
		{"Squads:", []*cobra.Command{s.squadCommand(), s.mcpCommand()}},
		{"The daemon:", []*cobra.Command{s.startCommand(), s.stopCommand(), s.statusCommand(), s.dashCommand(), s.autoCommand(), s.turboCommand(), s.limitsCommand(), s.costCommand(), s.serviceCommand(), s.backupCommand(), s.databaseCommand()}},
		{"Look at tasks:", []*cobra.Command{s.tasksCommand(), s.showCommand(), s.logsCommand(), s.diffCommand(), s.whyCommand()}},
		{"Act on tasks:", s.orderCommands()},
		{"Talk to a team of agents:", []*cobra.Command{s.chatCommand(), s.upCommand(), s.downCommand()}},
		{"Look at code:", []*cobra.Command{s.impactCommand(), s.registryCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	s.addCompletions(root)
	return s.execute(root, args)
}

// DaemonMain runs the openswarmd command, and returns its exit status.
func DaemonMain(args []string) int {
	s := newSession()
	return s.execute(&cobra.Command{
		Use: "openswarmd", Short: "Run the OpenSwarm daemon in the foreground", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.serve(cmd.Context()) },
	}, args)
}

func newSession() *session { return &session{out: newScreen(os.Stdout), err: newScreen(os.Stderr)} }

func (s *session) execute(root *cobra.Command, args []string) int {
	if len(args) == 2 && args[0] == channel.Flag {
		return relay(args[1])
	}
	root.Version = currentVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringVar(&s.configFlag, "config", "", "the config `file` (default $OPENSWARM_CONFIG, else config.yaml in the data directory)")
	root.PersistentPreRun = func(*cobra.Command, []string) { s.parsed = true }
	root.SetArgs(protectText(root, args))
	command, err := root.ExecuteC()
	if err == nil {
		return exitDone
	}
	if !errors.Is(err, errReported) {
		s.err.printf("%s: %v\n", root.Name(), err)
	}
	if !s.parsed {
		s.err.printf("See `%s --help`. Text of several words needs quotes, and text that starts with a dash goes after `--`.\n", command.CommandPath())
	}
	_, badConfig := errors.AsType[*config.Error](err)
	_, invalid := errors.AsType[*control.InvalidError](err)
	_, badWorkflow := errors.AsType[*definition.Error](err)
	if !s.parsed || badConfig || invalid || badWorkflow {
		return exitBadUsage
	}
	return exitFailed
}

// untilSignalled is for the commands that have agents to stop. The rest can die at any moment.
func untilSignalled(ctx context.Context, stopOnHangUp bool) (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if stopOnHangUp && !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	// A reader that goes away, as `head` does, is no reason to abandon the work.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, signals...)
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return cmp.Or(version, "devel")
}

// reports gives a command the --json flag.
func (s *session) reports(command *cobra.Command) *cobra.Command {
	command.PersistentFlags().BoolVar(&s.jsonFlag, "json", false, "print JSON")
	return command
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return &control.InvalidError{Text: fmt.Sprintf("a subcommand is missing; see `%s --help`", cmd.CommandPath())}
	}}
	parent.AddCommand(commands...)
	return parent
}

func (s *session) warn(text string) { s.err.printf("warning: %s\n", text) }

func (s *session) loadConfig() (config.Location, *config.Config, error) {
	location, err := config.Locate(s.configFlag)
	if err != nil {
		return location, nil, err
	}
	cfg, err := location.Load()
	return location, cfg, err
}

// action is a command's work on the control service.
type action func(ctx context.Context, service *control.Service, args []string) error

// onTasks runs an action that needs only the database. A broken config must not
// keep a person from looking at a task or cancelling it, so it draws only a warning,
// unless the config is what names the database.
func (s *session) onTasks(act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		location, cfg, err := s.loadConfig()
		if err != nil && location.Home != "" && !presence.In(location.Home).IsSite() {
			s.warn("going on without the config: " + err.Error())
			cfg, err = location.WithoutFiles(), nil
		}
		if err != nil {
			return err
		}
		return withApp(cmd.Context(), location, cfg, func(app *daemon.App) error { return act(cmd.Context(), app.Control, args) })
	}
}

func withApp(ctx context.Context, location config.Location, cfg *config.Config, use func(*daemon.App) error) error {
	app, err := daemon.Open(ctx, location, cfg)
	if err != nil {
		return err
	}
	return errors.Join(use(app), app.Close())
}
