package copilot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

const (
	keyVariable    = "COPILOT_PROVIDER_API_KEY"
	bearerVariable = "COPILOT_PROVIDER_BEARER_TOKEN"
)

const publicGitHub = "github.com"

func (r Runtime) route(user user, billing string) harness.Route {
	env := r.Site.Env
	if billing != config.BillingSubscription {
		if env[baseURLVariable] == "" { // it will say that nothing pays
			return harness.Direct()
		}
		return harness.Through(env[baseURLVariable], cmp.Or(env[bearerVariable], env[keyVariable]))
	}
	chosen := hostOf(cmp.Or(env["COPILOT_GH_HOST"], env["GH_HOST"], publicGitHub))
	if env[tokenVariable] != "" || len(user.logins) == 0 {
		return harness.Direct(hostsOf(chosen)...)
	}
	var hosts []string
	for _, account := range user.logins {
		site := hostOf(cmp.Or(account.Host, chosen))
		hosts = slices.Concat(hosts, hostsOf(site), []string{site}) // a login is refreshed at the site itself
	}
	return harness.Direct(hosts...)
}

func hostOf(address string) string {
	return strings.TrimSuffix(strings.TrimPrefix(address, "https://"), "/")
}

// hostsOf returns the hosts that describe an account on a GitHub site, and serve its models.
func hostsOf(site string) []string {
	if site == publicGitHub {
		return []string{"api.github.com", "*.githubcopilot.com"}
	}
	return []string{site, "*." + site}
}

// connected points an environment at the gateway, if the call has one. No provider's key is left in it either way.
func connected(environ []string, conn harness.Connection) []string {
	changes := config.Env{keyVariable: "", bearerVariable: ""}
	if gateway, has := conn.Gateway(); has {
		changes[cmp.Or(harness.FirstSet(environ, bearerVariable), keyVariable)] = gateway.Token
		changes[baseURLVariable] = gateway.URL
		if !conn.Request.Web { // offline, it asks nothing of GitHub, but also has no tool for the web
			changes["COPILOT_OFFLINE"] = "true"
		}
	}
	return harness.With(environ, changes)
}
