package setup

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/confinement"
)

// OfferConcession tells a person what the machine cannot confine, and asks whether to go on without it.
// The question begins with action. Only a yes accepts.
func OfferConcession(person Person, shortfall *confinement.Shortfall, action string) (accepted bool, err error) {
	concession := shortfall.Concession
	person.Tell(fmt.Sprintf("On this machine, %s\nWith `%s` in the config it runs, but %s.",
		shortfall.Problem(), concession.Line(), concession.Risk))
	answer, err := person.Ask(action + " with that setting? [y/N]: ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// checkSandbox accepts less protection only from a person, never as a default.
func (iv *interview) checkSandbox(context.Context) {
	shortfall := confinement.Lacking(iv.cfg)
	if shortfall == nil {
		return
	}
	if iv.TakeDefaults {
		iv.tell("On this machine, %v", shortfall)
		return
	}
	var accepted bool
	accepted, iv.err = OfferConcession(iv.person, shortfall, "Write the config")
	if accepted {
		iv.plan.config.Sandbox = sandboxBlock{Mode: shortfall.Concession.Mode, Network: shortfall.Concession.Network}
	}
}
