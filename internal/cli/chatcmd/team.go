package chatcmd

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/chat"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/control"
)

// teamFlags are the flags of the commands that start a team. Their --config is not the daemon's.
type teamFlags struct {
	config string
	trust  bool
}

func (f *teamFlags) addTo(command *cobra.Command) {
	f.addConfigTo(command)
	command.Flags().BoolVar(&f.trust, "trust", false,
		"agree to the gateways and adapters that the team's config starts")
}

func (f *teamFlags) addConfigTo(command *cobra.Command) {
	command.Flags().StringVarP(&f.config, "config", "c", "", "the team's config `file` (default "+team.FileName+")")
}

func (f *teamFlags) path() string { return cmp.Or(f.config, team.FileName) }

// here returns the place for a team in the current directory. If the user's own config is
// broken, the place has the defaults and the error comes second.
func (s Commands) here() (place chat.Place, brokenConfig, err error) {
	location, locateErr := config.Locate("", s.Integrations)
	dir, dirErr := os.Getwd()
	if err := cmp.Or(locateErr, dirErr); err != nil {
		return place, nil, err
	}
	place = chat.Place{Home: location.Home, Dir: dir, Repository: team.Locate(dir, "")}
	if repository, err := config.RepositoryAround(dir); err == nil {
		place.Repository = repository
	}
	place.Config, brokenConfig = location.Load()
	if brokenConfig != nil {
		place.Config = location.WithoutFiles()
	}
	return place, brokenConfig, nil
}

// loadTeam starts nothing.
func (s Commands) loadTeam(flags teamFlags) (*team.Team, chat.Place, error) {
	place, brokenConfig, err := s.here()
	if err != nil {
		return nil, place, err
	}
	t, err := team.Load(flags.path(), place.Dir, place.Config.Env)
	switch {
	case err != nil:
		return nil, place, err
	case brokenConfig != nil && len(t.OfKind(team.KindAdapter)) > 0: // it says how they are confined and paid for
		return nil, place, brokenConfig
	case brokenConfig != nil:
		s.Warn("going on without the config: " + brokenConfig.Error())
	}
	for _, warning := range t.Warnings {
		s.Warn(warning)
	}
	return t, place, t.CheckAdapters(place.Config)
}

// clearToRun returns an error unless adapters can be confined as the config demands, and the user has agreed to what
// the team starts.
func (s Commands) clearToRun(t *team.Team, place chat.Place, agreed bool) error {
	if len(t.OfKind(team.KindAdapter)) > 0 {
		if err := confinement.Check(place.Config); err != nil {
			return err
		}
	}
	if t.Trusted(place.Home, place.Repository) {
		return nil
	}
	s.Err.Printf("%s would run this on your machine:\n%s", t.Path,
		terminal.Indent(strings.Join(t.WouldRun(place.Repository), "\n"), "  "))
	if !agreed && !terminal.InputIsTyped() {
		return &control.InvalidError{
			Text: "nothing was started; if you trust this folder, run the command once with --trust",
		}
	}
	if !agreed {
		answer, _ := s.Ask("Do you trust this folder? [y/N] ") // no answer is a no
		answer = strings.ToLower(answer)
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was started; read the config, and run the command again if you trust it")
		}
	}
	return t.Trust(place.Home, place.Repository)
}
