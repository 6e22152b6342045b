package chatcmd

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/chat"
	"github.com/openswarm/openswarm/internal/chat/console"
	"github.com/openswarm/openswarm/internal/chat/gateway"
	chatsession "github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/task"
)

// chatFlags are the flags of `chat`, and of `openswarm` alone.
type chatFlags struct {
	teamFlags
	session string
	verbose bool
}

func (f *chatFlags) addTo(command *cobra.Command) {
	f.teamFlags.addTo(command)
	command.Flags().StringVarP(&f.session, "session", "s", "", "resume the conversation with this `id`")
	command.Flags().BoolVarP(&f.verbose, "verbose", "v", false,
		"show what the agents ask each other, and how long they take")
}

// ChatCommand returns `openswarm chat`.
func (s Commands) ChatCommand() *cobra.Command {
	var flags chatFlags
	command := &cobra.Command{
		Use: "chat", Short: "Talk to a team of agents that @mention each other", Args: cobra.NoArgs,
		Long: "Talk to the team of agents in " + team.FileName + ", which `openswarm init --chat` writes.\n" +
			"With piped input, each line is a turn.",
		RunE: func(cmd *cobra.Command, _ []string) error { return s.chat(cmd.Context(), flags) },
	}
	flags.addTo(command)
	return command
}

// ChatByDefault has root open the chat, where there is a team or a flag of the chat's.
func (s Commands) ChatByDefault(root *cobra.Command) {
	var flags chatFlags
	flags.addTo(root)
	root.Flags().Lookup("config").Usage = "the config `file`: for the chat " + team.FileName +
		", else $OPENSWARM_CONFIG or config.yaml in the data directory"
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := os.Stat(team.FileName); err != nil && cmd.Flags().NFlag() == 0 {
			return cmd.Help()
		}
		return s.chat(cmd.Context(), flags)
	}
}

func (s Commands) chat(ctx context.Context, flags chatFlags) error {
	t, place, err := s.loadTeam(flags.teamFlags)
	if err != nil {
		return err
	}
	sessions := chatsession.In(place.Home, t.SessionPrefix)
	file := sessions.New()
	if flags.session != "" {
		file, err = sessions.Open(flags.session)
		if err != nil {
			return err
		}
	}
	defer file.Close()
	if err := s.clearToRun(t, place, flags.trust); err != nil {
		return err
	}

	// In the conversation, Ctrl+C stops only a turn. It must not cut the gateways' stop short either.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)
	endings := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, endings...)
	defer stop()
	connections, face := chat.Connect(t, place), s.console(t, flags.verbose)
	defer connections.Close()
	err = startGateways(ctx, face, func(ctx context.Context, agent string) (gateway.State, error) {
		return connections.Gateways[agent].Ready(ctx)
	})
	if err != nil {
		return err
	}
	err = face.Chat(ctx, console.Options{
		Connections: connections, Sessions: sessions, Session: file, Dir: place.Dir, AddTask: s.addFromChat,
	})
	if errors.Is(err, console.ErrUnanswered) {
		return terminal.ErrReported
	}
	return err
}

func (s Commands) console(t *team.Team, verbose bool) *console.Console {
	return console.New(t, console.Terminal{
		In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Typed: terminal.InputIsTyped(), Redrawn: s.Out.Terminal,
		Coloured: s.Out.Coloured, Verbose: verbose,
	})
}

func startGateways(ctx context.Context, face *console.Console, start console.StartGateway) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT)
	defer stop()
	err := face.StartGateways(ctx, start)
	if err != nil && ctx.Err() != nil {
		return errors.New("stopped before the gateways were ready")
	}
	return err
}

// addFromChat reads the config anew, which the user may have corrected since the last try.
// The chat's own --config names a team, and not that config.
func (s Commands) addFromChat(ctx context.Context, text task.Text) (added task.Task, err error) {
	inProject := false
	err = s.WithoutFlags().OnProject(ctx, "", func(service *control.Service, repository string) error {
		inProject = true
		added, err = service.Add(ctx, control.Work{Text: text, Path: repository})
		return err
	})
	// Its advice is --path.
	if problem, ok := errors.AsType[*config.Error](err); ok && !inProject && problem.Path == "" {
		err = errors.New("this folder is in no git repository; run `git init` here, " +
			"or resume the session in your project")
	}
	return added, err
}
