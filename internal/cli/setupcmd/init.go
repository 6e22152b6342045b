package setupcmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/openswarm/openswarm/internal/chat/scaffold"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/cli/chatcmd"
	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/setup"
)

// InitCommand returns `openswarm init`.
func (s Commands) InitCommand() *cobra.Command {
	var forChat, forDaemon bool
	var members scaffold.Answers
	var answers setup.Answers
	services := setup.Services(s.Integrations)
	var tokenVariables []string
	for _, service := range services {
		tokenVariables = append(tokenVariables, service.TokenVariables[0])
	}
	ofChat, ofDaemon := chatcmd.InitChatFlags(&members), initDaemonFlags(&answers, services)
	ofChat.BoolVar(&forChat, "chat", false, "set up a team: write "+team.FileName+" and the agents' workspaces here")
	ofDaemon.BoolVar(&forDaemon, "daemon", false, "set up the daemon: write its config and .env")
	command := &cobra.Command{
		Use: "init", Short: "Set up the daemon, or a team for the chat", Args: cobra.NoArgs,
		Long: "Set up the daemon, or a team for the chat. It asks what the flags leave open, " +
			"and never overwrites a file.\n" +
			"With --yes it sets up the daemon, with each service whose token is in " +
			config.Alternatives(tokenVariables) + ".\n" +
			"For a team, a flag that takes [NAME=] can be repeated, and without a name it is for all agents.",
		Example: "  openswarm init --yes --path ~/dev/app --linear-team ENG\n" +
			"  openswarm init --chat --agents lead,critic --adapter claude --role 'critic=Finds the flaws.'",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			chatFlag, daemonFlag := firstGiven(ofChat), firstGiven(ofDaemon)
			forChat = chatFlag != ""
			switch {
			case chatFlag != "" && daemonFlag != "":
				return &control.InvalidError{
					Text: chatFlag + " is for a team and " + daemonFlag + " for the daemon; set up one at a time",
				}
			case !forChat && !answers.TakeDefaults && !terminal.InputIsTyped():
				return &control.InvalidError{
					Text: "there is no terminal to ask on; use `init --yes` for the daemon, " +
						"or `init --chat` for a team",
				}
			case !forChat && daemonFlag == "" && !answers.TakeDefaults && s.ConfigFlag == "":
				forChat, err = s.askWhetherChat()
				if err != nil {
					return err
				}
			}
			switch {
			case !forChat:
				answers.Adapter = strings.Join(members.Adapters, ",")
				return s.initDaemon(cmd.Context(), answers)
			case answers.TakeDefaults || !terminal.InputIsTyped():
				return chatcmd.New(s.Session).InitChat(members, nil)
			}
			return chatcmd.New(s.Session).InitChat(members, s)
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&answers.TakeDefaults, "yes", "y", false, "ask nothing, and take the defaults")
	flags.StringArrayVar(&members.Adapters, "adapter", nil,
		"`[NAME=]ADAPTER`: "+strings.Join(s.Catalog.AdapterNames(), ", "))
	flags.SortFlags = false
	flags.AddFlagSet(ofDaemon)
	flags.AddFlagSet(ofChat)
	return command
}

// initDaemonFlags returns the flags of `init` that only the daemon takes.
func initDaemonFlags(answers *setup.Answers, services []integration.Spec) *pflag.FlagSet {
	flags := pflag.NewFlagSet("daemon", pflag.ContinueOnError)
	flags.StringVar(&answers.Path, "path", "", "the `directory` of the repository to work on (default the current one)")
	add := func(value *string, flag integration.Flag) {
		if flag.Name != "" {
			flags.StringVar(value, flag.Name, "", flag.Usage)
		}
	}
	answers.Services = map[string]*setup.ServiceAnswers{}
	for _, service := range services {
		given := &setup.ServiceAnswers{}
		answers.Services[service.Name] = given
		add(&given.Choice, service.Setup.ChoiceFlag)
		add(&given.URL, service.Setup.URLFlag)
	}
	return flags
}

// firstGiven returns one of the flags that is on the command line, or "".
func firstGiven(flags *pflag.FlagSet) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Value.String() != "false" && name == "" {
			name = "--" + flag.Name
		}
	})
	return name
}

func (s Commands) askWhetherChat() (bool, error) {
	s.Tell("  1. The daemon, which turns a backlog into pull requests\n  2. A team of agents to chat with, " +
		"in this directory")
	for {
		answer, err := s.Ask("What to set up [1]: ")
		switch strings.ToLower(answer) {
		case "", "1", "daemon":
			return false, err
		case "2", "chat", "team":
			return true, err
		}
		s.Tell("  Type 1 or 2.")
	}
}

func (s Commands) initDaemon(ctx context.Context, answers setup.Answers) error {
	location, err := s.Locate()
	if err != nil {
		return err
	}
	plan, err := setup.Interview(ctx, location, answers, s)
	if err != nil {
		return err
	}
	text, paths, err := plan.Write()
	if err != nil {
		return err
	}
	s.Out.Printf("\nWrote:\n%s", terminal.Indent(strings.Join(paths, "\n"), "  "))
	if text != "" {
		s.Out.Printf("The config says:\n%s", terminal.Indent(text, "  "))
	}
	s.Out.Printf("Next, `openswarm doctor` checks it all, and `openswarm start` or `openswarm service install` runs " +
		"the daemon.\n")
	if s.ConfigFlag != "" {
		s.Out.Printf("Give each the same --config, or set OPENSWARM_CONFIG.\n")
	}
	return nil
}
