package linear

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// noIssue is well-formed, and no issue's id.
const noIssue = "00000000-0000-4000-8000-000000000000"

// checkAccess returns an error, worded for a person, unless the teams' states fit and the key or app
// may write. Linear does not list what those may do, so this moves an issue that does not exist.
func (t *Tracker) checkAccess(ctx context.Context) error {
	flows, err := t.refreshWorkflows(ctx)
	for _, flow := range flows {
		err = t.client.Move(ctx, noIssue, flow.todo.ID)
		break
	}
	if isNotFound(err) {
		return nil
	}
	return t.credential.readError(err)
}

func examine(ctx context.Context, deps integration.Deps, findings integration.Findings) {
	t := Open(*config.SectionOf[*Config](deps.Config), deps.Tokens, deps.Secrets)
	t.examine(ctx, findings)
}

func (t *Tracker) examine(ctx context.Context, findings integration.Findings) {
	if err := t.checkAccess(ctx); err != nil {
		findings.Fail("its issues cannot be worked on", err.Error())
		return
	}
	findings.Pass("may read and write the issues of " + strings.Join(t.cfg.Teams, ", "))
	if t.HasOwnUser() {
		t.examineApp(ctx, findings)
	}
	if len(t.cfg.AllowedUsers) > 0 {
		t.examineAllowedUsers(ctx, findings)
	}
}

func (t *Tracker) examineApp(ctx context.Context, findings integration.Findings) {
	viewer, err := t.knownViewer(ctx)
	switch {
	case err != nil:
		findings.Fail("the app's user cannot be read", err.Error())
	case viewer.SupportsSessions:
		findings.Pass("acts as @" + viewer.DisplayName + ", with agent sessions")
	default:
		findings.Warn("acts as @"+viewer.DisplayName+", without agent sessions",
			"To show plans and progress, turn on webhooks with agent session events on the app's page in Linear.")
	}
	trust, err := t.roles(ctx)
	switch {
	case err != nil:
		findings.Fail("the API key's owner cannot be read", err.Error())
	case len(trust.allowed) == 0:
		findings.Warn("nobody's delegation counts as an approval",
			"List the e-mail addresses of those who may approve in linear.allowedUsers.")
	}
}

func (t *Tracker) examineAllowedUsers(ctx context.Context, findings integration.Findings) {
	users, err := t.client.Users(ctx)
	if err != nil {
		findings.Warn("linear.allowedUsers cannot be checked", t.credential.readError(err).Error())
		return
	}
	for _, entry := range t.cfg.AllowedUsers {
		one := roles{allowed: []string{entry}, viewerRole: tracker.Member}
		if !slices.ContainsFunc(users, func(user linear.User) bool { return one.user(user).Role == tracker.Allowed }) {
			findings.Warn(fmt.Sprintf("no person in the workspace is %q", entry),
				"Correct it in linear.allowedUsers to the address that Linear shows under Settings > Members.")
		}
	}
}
