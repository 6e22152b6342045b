package harness

import (
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

const maxQuotedRunes = 500

// Refusal is the failed request that ended a call.
type Refusal struct {
	Kind agent.FailureKind
	// Words are the program's own, and Model is the one that was asked for.
	Words, Model string
	// Remedy says how to put credentials right.
	Remedy  string
	ResetAt time.Time
}

// Refused words a refusal.
func (p Program) Refused(r Refusal) *agent.Failure {
	quoted := fmt.Sprintf("%.*s", maxQuotedRunes, strings.TrimSuffix(strings.Join(strings.Fields(r.Words), " "), "."))
	switch r.Kind {
	case agent.RateLimited:
		failure := Fail(r.Kind, "%s has reached a rate limit (%s).", p.Name, quoted)
		failure.ResetAt = r.ResetAt
		return failure
	case agent.BadCredentials:
		return Fail(r.Kind, "%s cannot pay for the call (%s). %s", p.Name, quoted, r.Remedy)
	case agent.UnknownModel:
		return Fail(r.Kind, "%s has no access to a model named %q (%s). Give the role one that its provider offers.",
			p.Name, r.Model, quoted)
	case agent.Outage:
		return Fail(r.Kind,
			"%s's provider is failing or out of reach (%s). If this lasts, check the network and the provider's base URL.",
			p.Name, quoted)
	default:
		return Fail(r.Kind, "%s failed: %s.", p.Name, quoted)
	}
}
