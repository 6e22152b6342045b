package daemon

import (
	"maps"
	"os/exec"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/squad"
)

// Warnings lists all that would keep a daemon with this config from doing what
// its user may expect. It asks no service, and starts no agent.
func Warnings(cfg *config.Config) []string {
	warnings := slices.Clone(cfg.Warnings)
	if len(cfg.AllowedProjects()) == 0 {
		warnings = append(warnings, "no project is allowed, so the daemon has nothing to work on; list repositories in autonomous.allowedProjects")
	}
	if warning := engine.Confinement(cfg).Warning; warning != "" && cfg.Sandbox.Demand() == "" {
		warnings = append(warnings, warning)
	}
	if unmetered := cfg.Unmetered(); unmetered != "" {
		warnings = append(warnings, unmetered)
	}
	for _, adapter := range cfg.AdaptersInUse() {
		if problem := agentProblem(cfg, adapter); problem != "" {
			warnings = append(warnings, problem)
		}
	}

	if _, err := exec.LookPath("git"); err != nil {
		warnings = append(warnings, "git is not on PATH; install it")
	}
	if cfg.Linear.APIKey == "" {
		warnings = append(warnings, "Linear is not configured, so tasks come only from `openswarm task add`")
	}
	if cfg.Discord.Token == "" {
		warnings = append(warnings, "Discord is not configured, so approvals and reports are on the command line and the dashboard only")
	}
	if cfg.GitHub.Token == "" {
		warnings = append(warnings, "GitHub is not configured, so each result is a branch in the project's checkout")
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
			warnings = append(warnings, "squads."+name+" has no effect, since no such squad is installed; `openswarm squad list` has their names")
		}
	}
	return warnings
}
