// Package cli is the command line: a thin face over the control service. It lists the commands,
// and the packages below it have them by topic.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/channel"
	"github.com/openswarm/openswarm/internal/cli/chatcmd"
	"github.com/openswarm/openswarm/internal/cli/codecmd"
	"github.com/openswarm/openswarm/internal/cli/daemoncmd"
	"github.com/openswarm/openswarm/internal/cli/evalcmd"
	"github.com/openswarm/openswarm/internal/cli/setupcmd"
	"github.com/openswarm/openswarm/internal/cli/squadcmd"
	"github.com/openswarm/openswarm/internal/cli/taskcmd"
	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// The exit statuses.
const (
	exitDone     = 0
	exitFailed   = 1
	exitBadUsage = 2
)

// SWATName is the name under which the program is only its MCP server.
const SWATName = "swat"

// version is set by the Makefile.
var version string

// Main runs the openswarm command, and returns its exit status.
func Main(args []string) int {
	s := newRoot()
	root := &cobra.Command{
		Use:   "openswarm",
		Short: "Turn a backlog into reviewed, tested pull requests",
		Long: "OpenSwarm turns a backlog into reviewed, tested pull requests.\nTo see it work, " +
			"with no account or agent: openswarm demo",
	}
	setup, tasks, squads := setupcmd.New(s.Session), taskcmd.New(s.Session), squadcmd.New(s.Session)
	daemon, chat, code := daemoncmd.New(s.Session), chatcmd.New(s.Session), codecmd.New(s.Session)
	chat.ChatByDefault(root)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up:", []*cobra.Command{
			setup.InitCommand(), setup.DoctorCommand(), setup.ProjectCommand(), setup.ValidateCommand(),
			setup.SchemaCommand(),
		}},
		{"Get work done:", []*cobra.Command{
			tasks.DemoCommand(), tasks.RunCommand(), tasks.TaskCommand(), tasks.WorkflowCommand(),
			tasks.ScheduleCommand(), tasks.PullCommand(), tasks.LessonsCommand(),
		}},
		{"Squads:", []*cobra.Command{squads.SquadCommand(), squads.MCPCommand()}},
		{"The daemon:", []*cobra.Command{
			daemon.StartCommand(), daemon.StopCommand(), daemon.ReloadCommand(), daemon.RestartCommand(),
			daemon.StatusCommand(), daemon.DashCommand(),
			daemon.AutoCommand(), daemon.TurboCommand(), daemon.LimitsCommand(), daemon.CostCommand(),
			daemon.StatsCommand(), daemon.ServiceCommand(), daemon.BackupCommand(), daemon.DatabaseCommand(),
		}},
		{"Look at tasks:", []*cobra.Command{
			tasks.TasksCommand(), tasks.ShowCommand(), tasks.LogsCommand(), tasks.DiffCommand(), tasks.WhyCommand(),
		}},
		{"Act on tasks:", tasks.ActionCommands()},
		{"Measure:", []*cobra.Command{evalcmd.New(s.Session).EvalCommand(code.EvalImpactCommand())}},
		{"Talk to a team of agents:", []*cobra.Command{chat.ChatCommand(), chat.UpCommand(), chat.DownCommand()}},
		{"Look at code:", []*cobra.Command{code.ImpactCommand(), code.RegistryCommand()}},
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
	s := newRoot()
	return s.execute(&cobra.Command{
		Use: "openswarmd", Short: "Run the OpenSwarm daemon in the foreground", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return daemoncmd.New(s.Session).Serve(cmd.Context()) },
	}, args)
}

func (s rootCommands) execute(root *cobra.Command, args []string) int {
	if len(args) == 2 && args[0] == channel.Flag {
		return relay(args[1])
	}
	root.Version = s.Version
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringVar(&s.ConfigFlag, "config", "",
		"the config `file` (default $OPENSWARM_CONFIG, else config.yaml in the data directory)")
	root.PersistentPreRun = func(*cobra.Command, []string) { s.Parsed = true }
	root.SetArgs(terminal.ProtectText(root, args))
	command, err := root.ExecuteC()
	if err == nil {
		return exitDone
	}
	if !errors.Is(err, terminal.ErrReported) {
		s.Err.Printf("%s: %v\n", root.Name(), err)
	}
	if !s.Parsed {
		s.Err.Printf("See `%s --help`. Text of several words needs quotes, and text that starts with a dash goes "+
			"after `--`.\n", command.CommandPath())
	}
	_, badConfig := errors.AsType[*config.Error](err)
	_, invalid := errors.AsType[*control.InvalidError](err)
	_, badWorkflow := errors.AsType[*definition.Error](err)
	_, dataLost := errors.AsType[*store.LostError](err) // systemd must not start the daemon again
	if !s.Parsed || badConfig || invalid || badWorkflow || dataLost {
		return exitBadUsage
	}
	return exitFailed
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return cmp.Or(version, "devel")
}

// SWATMain runs the swat command, and returns its exit status.
func SWATMain(args []string) int {
	s := newRoot()
	root := squadcmd.New(s.Session).MCPCommand()
	root.Use = SWATName
	root.SetVersionTemplate(SWATName + " {{.Version}}\n")
	return s.execute(root, args)
}

// relay is all that the program does for the agent of an operation. It reads no config and opens no database.
func relay(file string) int {
	if err := channel.Relay(context.Background(), file, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, SWATName+":", err)
		return exitFailed
	}
	return exitDone
}

// rootCommands has what concerns the command line as a whole: running it, and completing it.
type rootCommands struct {
	*terminal.Session
}

func newRoot() rootCommands {
	return rootCommands{terminal.NewSession(builtin.Integrations(), currentVersion())}
}
