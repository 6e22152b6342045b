package doctor

import (
	"context"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
)

// withoutKind says how OpenSwarm does without each kind of service.
var withoutKind = []struct {
	kind config.Kind
	text string
}{
	{config.KindTracker, "tasks come from `openswarm task add`"},
	{config.KindChat, "approvals are on the command line and the dashboard"},
	{config.KindCodeHost, "each result is a branch"},
}

func (e *exam) deps(spec integration.Spec) integration.Deps {
	return spec.Deps(e.cfg, e.secrets, zap.NewNop())
}

func (e *exam) serviceChecks() (checks []check) {
	for _, spec := range integration.Specs(e.cfg) {
		if spec.Doctor != nil {
			checks = append(checks, check{spec.Title, func(ctx context.Context, n *notes) { e.checkService(ctx, n, spec) }})
		}
	}
	return checks
}

func (e *exam) checkService(ctx context.Context, n *notes, spec integration.Spec) {
	if !e.cfg.Service(spec.Name).On() {
		parts := []string{"not configured"}
		for _, without := range withoutKind {
			if e.cfg.Usual(without.kind).Name == spec.Name { // so no service of that kind is on
				parts = append(parts, without.text)
			}
		}
		n.Skip(strings.Join(parts, "; "))
		return
	}
	spec.Doctor(ctx, e.deps(spec), n)
	at := slices.IndexFunc(e.hosts, func(host codehost.Host) bool { return host.Info().Name == spec.Name })
	if at >= 0 && !hasFailure(n.findings) {
		checkWatched(ctx, n, e.hosts[at])
	}
}

// checkWatched leaves each project's repository to that project's check.
func checkWatched(ctx context.Context, n *notes, host codehost.Host) {
	for _, name := range host.Watched() {
		repository, named := host.Repo(name)
		if !named {
			n.Fail(name+" is no repository", "write it as owner/name in "+host.Info().ReposKey)
			continue
		}
		branch, err := repository.DefaultBranch(ctx)
		if err == nil {
			_, err = repository.Checks(ctx, branch.SHA, nil)
		}
		if err != nil {
			n.Fail("the CI of "+name+" cannot be watched", err.Error())
		}
	}
}
