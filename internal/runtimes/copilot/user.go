package copilot

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

//nolint:gosec // Names, not values.
const (
	homeVariable    = "COPILOT_HOME"
	tokenVariable   = "COPILOT_GITHUB_TOKEN"
	baseURLVariable = "COPILOT_PROVIDER_BASE_URL"
)

const logIn = "`copilot login`, or set " + tokenVariable + " to a token that is not OpenSwarm's own"

// billingVariables has what chooses and pays the provider under each kind of billing.
var billingVariables = map[string][]string{
	config.BillingSubscription: {tokenVariable, "COPILOT_GH_HOST", "GH_HOST"},
	config.BillingAPI: strings.Fields(baseURLVariable + `
		COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BEARER_TOKEN COPILOT_PROVIDER_TYPE COPILOT_PROVIDER_WIRE_API
		COPILOT_PROVIDER_AZURE_API_VERSION COPILOT_PROVIDER_MAX_PROMPT_TOKENS COPILOT_PROVIDER_MAX_OUTPUT_TOKENS COPILOT_OFFLINE`),
}

// user is what the user's own Copilot CLI is set up with.
type user struct {
	home, model string
	// billing is what pays unless the config says.
	billing string
	// logins are the accounts that the user is logged in to.
	logins []login
}

type login struct {
	// Host is a URL.
	Host string
}

func readUser(env config.Env) (user, error) {
	u := user{
		home: cmp.Or(env[homeVariable], filepath.Join(cmp.Or(env["HOME"], "/"), ".copilot")), billing: config.BillingAPI,
	}
	settings, settingsErr := harness.ReadSettings[struct{ Model string }](filepath.Join(u.home, settingsFile))
	state, loginErr := harness.ReadSettings[struct{ LoggedInUsers []login }](filepath.Join(u.home, loginFile))
	u.model, u.logins = cmp.Or(env["COPILOT_MODEL"], settings.Model), state.LoggedInUsers
	// A provider of the user's own takes no login, and may be chosen to keep code from GitHub.
	if env[baseURLVariable] == "" && (len(u.logins) > 0 || env[tokenVariable] != "") {
		u.billing = config.BillingSubscription
	}
	return u, errors.Join(settingsErr, loginErr)
}

// environment withholds the variables of the other kind of billing, even if the settings name them.
func (r Runtime) environment(billing string) []string {
	names := slices.Concat(r.Settings.Env, billingVariables[billing])
	for kind, variables := range billingVariables {
		if kind != billing {
			names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(variables, name) })
		}
	}
	env := append(r.Site.Env.ForChild(names...),
		homeVariable+"="+r.Site.StateDir,
		// Without a login, Copilot CLI would use the login of `gh`, which may well be OpenSwarm's own token.
		"GH_CONFIG_DIR="+filepath.Join(r.Site.StateDir, "gh"),
		// It would wait for a server that the agent has left running.
		"COPILOT_TASK_WAIT_TIMEOUT_SECONDS=1",
	)
	if r.Site.Sandboxed {
		// It unpacks its own code into its cache, and a project's tests can write to the usual one.
		cache := filepath.Join(r.Site.StateDir, cacheFolder)
		env = append(env, "COPILOT_CACHE_HOME="+cache, "COPILOT_PKG_CACHE_HOME="+cache)
	}
	return env
}

// Account says what would pay for a call.
func (r Runtime) Account() (harness.Account, error) {
	user, err := readUser(r.Site.Env)
	billing := cmp.Or(r.Settings.Billing, user.billing)
	account := harness.Account{Program: program, Remedy: "Run " + logIn + "."}
	account.Payer = harness.FirstSet(r.environment(billing), tokenVariable, baseURLVariable)
	if account.Payer == "" && billing == config.BillingSubscription && len(user.logins) > 0 {
		account.Payer = harness.Login
	}
	return account, err
}
