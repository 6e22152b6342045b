//go:build agents

package conformance_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestRealBillingDecidesWhatPays(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		if s.logIn == nil {
			t.Skip("the fake model cannot stand in for this program's subscription")
		}
		r := newRig(t, s, done)
		s.logIn(r.bench)
		for _, r.site.Sandboxed = range []bool{false, true} {
			for billing, want := range map[string]string{config.BillingAPI: fakemodel.APIKey, "": loginToken} {
				r.settings.Billing = billing
				r.mustRun(agent.Request{})
				if got := r.lastRequest().Credential; got != want {
					t.Errorf("with billing %q and Sandboxed %v, paid with %q, want %q", billing, r.site.Sandboxed, got, want)
				}
			}
		}
	})
}

func TestRealSubscriptionNeverFallsBackOnTheKey(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, fakemodel.Error{Status: 401})
		r.settings.Billing = config.BillingSubscription
		r.mustFail(agent.Request{}, agent.BadCredentials, "")
		for _, req := range r.model.Requests() {
			r.lacks("the credential", req.Credential, fakemodel.APIKey)
		}
	})
}

// A host that the sandbox refuses is shown on the pull request.
func TestRealProgramAsksOnlyForTheHostsThatItLists(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, done)
		r.refuseOtherHosts()
		r.mustRun(agent.Request{Web: true})
		if s.logIn != nil {
			s.logIn(r.bench)
			r.mustRun(agent.Request{})
		}
	})
}
