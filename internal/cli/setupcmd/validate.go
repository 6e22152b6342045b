package setupcmd

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/daemon"
)

// validation is what `validate --json` prints.
type validation struct {
	Valid bool `json:"valid"`
	// Config is empty if there is no config file.
	Config   string   `json:"config"`
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

// ValidateCommand returns `openswarm validate`.
func (s Commands) ValidateCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "validate", Short: "Check the config, without calling any service", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return s.validate() },
	})
}

// SchemaCommand returns `openswarm schema`.
func (s Commands) SchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the config's JSON Schema, for an editor", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { s.Out.Printf("%s", config.Schema(s.Integrations)) },
	}
}

func (s Commands) validate() error {
	location, cfg, err := s.LoadConfig()
	result := validation{Valid: err == nil, Errors: []string{}, Warnings: []string{}}
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		result.Config, result.Errors = invalid.Path, invalid.Problems
	} else if err == nil {
		result.Config, result.Warnings = cfg.Path, append(result.Warnings, daemon.Warnings(cfg)...)
		result.Warnings = append(result.Warnings, daemon.SquadWarnings(location, cfg)...)
		if refusal, ok := errors.AsType[*config.Error](confinement.Check(cfg)); ok {
			result.Warnings = append(result.Warnings, refusal.Problems...)
		}
	}
	if s.JSONFlag {
		return cmp.Or(terminal.PrintJSON(s.Out, result), err)
	}
	if err != nil {
		return err
	}

	for _, warning := range result.Warnings {
		s.Warn(warning)
	}
	if cfg.Path == "" {
		s.Out.Printf("There is no config at %s; the defaults are valid.\n", location.File)
		return nil
	}
	s.Out.Printf("%s is valid.\n", cfg.Path)
	for _, project := range cfg.AllowedProjects() {
		s.Out.Printf("  project %s: %s\n", project.Name, project.Path)
	}
	return nil
}
