package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/engine"
)

// validation is what `validate --json` prints.
type validation struct {
	Valid bool `json:"valid"`
	// Config is empty if there is no config file.
	Config   string   `json:"config"`
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

func (s *session) validateCommand() *cobra.Command {
	return s.reports(&cobra.Command{
		Use: "validate", Short: "Check the config, without calling any service", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return s.validate() },
	})
}

func (s *session) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the config's JSON Schema, for an editor", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { s.out.printf("%s", config.Schema()) },
	}
}

func (s *session) validate() error {
	location, cfg, err := s.loadConfig()
	result := validation{Valid: err == nil, Errors: []string{}, Warnings: []string{}}
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		result.Config, result.Errors = invalid.Path, invalid.Problems
	} else if err == nil {
		result.Config, result.Warnings = cfg.Path, append(result.Warnings, daemon.Warnings(cfg)...)
		result.Warnings = append(result.Warnings, daemon.SquadWarnings(location, cfg)...)
		if refusal, ok := errors.AsType[*config.Error](engine.CheckSandbox(cfg)); ok {
			result.Warnings = append(result.Warnings, refusal.Problems...)
		}
	}
	if s.jsonFlag {
		return cmp.Or(printJSON(s.out, result), err)
	}
	if err != nil {
		return err
	}

	for _, warning := range result.Warnings {
		s.warn(warning)
	}
	if cfg.Path == "" {
		s.out.printf("There is no config at %s; the defaults are valid.\n", location.File)
		return nil
	}
	s.out.printf("%s is valid.\n", cfg.Path)
	for _, project := range cfg.AllowedProjects() {
		s.out.printf("  project %s: %s\n", project.Name, project.Path)
	}
	return nil
}
