package daemon

import (
	"maps"
	"os/exec"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/squad"
)

// withoutKind says what it means that no service of a kind is on.
var withoutKind = []struct {
	kind config.Kind
	text string
}{
	{config.KindTracker, "tasks come only from `openswarm task add`"},
	{config.KindChat, "approvals and reports are on the command line and the dashboard only"},
	{config.KindCodeHost, "each result is a branch in the project's checkout"},
}

// Warnings lists all that would keep a daemon with this config from doing what
// its user may expect. It asks no service, and starts no agent.
func Warnings(cfg *config.Config) []string {
	warnings := slices.Clone(cfg.Warnings)
	if len(cfg.AllowedProjects()) == 0 {
		warnings = append(warnings, "no project is allowed, so the daemon has nothing to work on; "+
			"allow one with `openswarm project add PATH`")
	}
	warnings = append(warnings, confinement.Warnings(cfg)...)
	for _, adapter := range cfg.AdaptersInUse() {
		if problem := agentProblem(cfg, adapter); problem != "" {
			warnings = append(warnings, problem)
		}
	}

	if _, err := exec.LookPath("git"); err != nil {
		warnings = append(warnings, "git is not on PATH; install it")
	}
	for _, without := range withoutKind {
		if service := cfg.Usual(without.kind); !service.On() {
			warnings = append(warnings, service.Title+" is not configured, so "+without.text)
		}
	}
	return warnings
}

func agentProblem(cfg *config.Config, adapter string) string {
	if err := cfg.CheckAdapter(adapter); err != nil {
		return err.Error()
	}
	program := adapter
	if adapter == config.AdapterCommand {
		program = cfg.Adapters.Command.Argv[0]
	}
	if _, err := exec.LookPath(program); err != nil {
		return "the agent " + program + " was not found, or is not executable; tasks wait until it is installed"
	}
	return ""
}

// SquadWarnings names the squads that cfg has settings for in vain, as after a slip of the pen.
func SquadWarnings(location config.Location, cfg *config.Config) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Squads)) {
		if !squad.In(location.Home).Knows(name) {
			warnings = append(warnings, "squads."+name+" has no effect, since no such squad is installed; "+
				"`openswarm squad list` has their names")
		}
	}
	return warnings
}
