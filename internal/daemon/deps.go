package daemon

import (
	"cmp"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
)

// tokenSource returns the token of a code host in a config.
type tokenSource func(cfg *config.Config, host config.Service) string

func configuredToken(_ *config.Config, host config.Service) string {
	return string(host.CodeHost().Token)
}

// tokenAtHand falls back on the variables that hold the host's token by convention.
func tokenAtHand(cfg *config.Config, host config.Service) string {
	token := configuredToken(cfg, host)
	for _, name := range host.TokenVariables {
		token = cmp.Or(token, cfg.Env[name])
	}
	return token
}

// deps returns what opens a service with the config of the start. A code host's watched repositories follow reloads.
func (a *App) deps(spec integration.Spec, logger *zap.Logger) integration.Deps {
	deps := spec.Deps(a.config, a.secrets, logger)
	deps.Tokens = a.store
	if spec.OpenHost != nil {
		deps.Repos = func() []string { return a.inForce.Load().Service(spec.Name).CodeHost().Repos }
	}
	return deps
}

// liveDeps is [App.deps] with a code host's token read from the files for each use, so that one which
// expires during a run can be replaced without a restart.
func (a *App) liveDeps(spec integration.Spec, logger *zap.Logger, source tokenSource) integration.Deps {
	deps := a.deps(spec, logger)
	if spec.OpenHost == nil {
		return deps
	}
	atStart := a.config.Service(spec.Name)
	deps.Token = func() string {
		token := source(a.config, atStart)
		if cfg, err := a.location.Load(); err == nil && atStart.SameHost(cfg.Service(spec.Name)) {
			token = cmp.Or(source(cfg, cfg.Service(spec.Name)), token)
		}
		a.secrets.Add(token)
		return token
	}
	return deps
}
