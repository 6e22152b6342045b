package builtin_test

import (
	"slices"
	"testing"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/redact"
)

func TestTheListHasNoMistake(t *testing.T) {
	t.Parallel()
	if err := integration.Check(builtin.Integrations()); err != nil {
		t.Error(err)
	}
}

// A condition under a subject that no Spec lists would be shown by itself, and would outlive its service.
func TestEachAdapterGoesByTheNamesInItsSpec(t *testing.T) {
	t.Parallel()
	cfg := config.Location{Integrations: builtin.Integrations()}.WithoutFiles()
	for _, spec := range integration.Specs(cfg) {
		agree := func(name, title, subject string) {
			if name != spec.Name || title != spec.Title || !slices.Contains(cfg.Service(name).Subjects, subject) {
				t.Errorf("the Spec of %s does not agree with %q, %q and the subject %q", spec.Name, name, title, subject)
			}
		}
		deps := spec.Deps(cfg, redact.New(), zap.NewNop())
		if spec.OpenTracker != nil {
			adapter, err := spec.OpenTracker(deps)
			must(t, err)
			agree(adapter.Info().Name, adapter.Info().Title, adapter.Info().ReadSubject)
		}
		if spec.OpenHost != nil {
			host, err := spec.OpenHost(deps)
			must(t, err)
			agree(host.Info().Name, host.Info().Title, host.Info().WatchSubject)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
