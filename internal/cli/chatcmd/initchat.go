package chatcmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/openswarm/openswarm/internal/chat/gateway"
	"github.com/openswarm/openswarm/internal/chat/scaffold"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
)

// InitChatFlags returns the flags of `init` that only a team takes.
func InitChatFlags(answers *scaffold.Answers) *pflag.FlagSet {
	flags := pflag.NewFlagSet("chat", pflag.ContinueOnError)
	flags.StringVar(&answers.Agents, "agents", "",
		"how many there are, or their `names` with commas between them (default 3)")
	flags.StringVar(&answers.Master, "master", "", "the `name` of the agent that leads (default the first)")
	flags.StringArrayVar(&answers.Labels, "label", nil, "`[NAME=]TEXT` that its replies are shown under")
	flags.StringArrayVar(&answers.Colours, "color", nil, "`[NAME=]COLOUR`: "+team.ColourNames())
	flags.StringArrayVar(&answers.Roles, "role", nil, "`[NAME=]TEXT` that says what it does")
	flags.StringArrayVar(&answers.Kinds, "kind", nil,
		"`[NAME=]KIND`: workspace, url or adapter (default workspace, unless --url or --adapter is given)")
	flags.StringArrayVar(&answers.URLs, "url", nil, "`[NAME=]URL` of an OpenAI-compatible API")
	flags.StringArrayVar(&answers.Models, "model", nil, "`[NAME=]MODEL`, which --url needs")
	return flags
}

// InitChat writes the files of a new team, and asks the person what the answers leave open.
func (s Commands) InitChat(answers scaffold.Answers, person scaffold.Person) error {
	if s.ConfigFlag != "" {
		return &control.InvalidError{
			Text: "`init --chat` writes " + team.FileName + " in the current directory; leave --config out",
		}
	}
	place, brokenConfig, err := s.here()
	if err := cmp.Or(err, scaffold.CheckFree(place.Dir, team.FileName)); err != nil {
		return err
	}
	if brokenConfig != nil {
		s.Warn("going on without the config: " + brokenConfig.Error())
	}
	plan, err := scaffold.Interview(answers, person, place.Config)
	if err != nil {
		return err
	}
	paths, err := plan.Write(place.Dir)
	if err != nil {
		return err
	}
	s.Out.Printf("Wrote:\n%s", terminal.Indent(strings.Join(paths, "\n"), "  "))
	t, err := team.Load(team.FileName, place.Dir, place.Config.Env)
	if err != nil {
		return err
	}
	s.adviseOn(t)
	s.Out.Printf("`openswarm chat` opens the chat with @%s.\n", strings.Join(t.Names(), ", @"))
	return t.Trust(place.Home, place.Repository)
}

// adviseOn says what a new team still needs.
func (s Commands) adviseOn(t *team.Team) {
	var unset []string
	for _, agent := range t.Agents {
		if agent.KeyVariable != "" && agent.Token == "" && !slices.Contains(unset, agent.KeyVariable) {
			unset = append(unset, agent.KeyVariable)
			s.Out.Printf("Set %s in the environment, or in a .env file here.\n", agent.KeyVariable)
		}
	}
	if len(t.OfKind(team.KindWorkspace)) == 0 {
		return
	}
	s.Out.Printf("An agent with a workspace can run commands as you; its openclaw.json lists its tools and names " +
		"its model.\n" +
		"It gets the provider's key, such as OPENAI_API_KEY, from the environment or from a .env file here.\n")
	if err := gateway.CheckProgram(); err != nil {
		s.Warn(err.Error())
	}
}
