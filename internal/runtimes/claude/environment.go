package claude

import (
	"cmp"
	"maps"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

//nolint:gosec // Names, not values.
const (
	keyVariable        = "ANTHROPIC_API_KEY"
	bearerVariable     = "ANTHROPIC_AUTH_TOKEN"
	oauthTokenVariable = "CLAUDE_CODE_OAUTH_TOKEN"
	baseURLVariable    = "ANTHROPIC_BASE_URL"
	configDirVariable  = "CLAUDE_CONFIG_DIR"
)

// credentialVariables has what pays for a call under each kind of billing.
var credentialVariables = map[string][]string{
	config.BillingAPI:          {keyVariable, bearerVariable},
	config.BillingSubscription: {oauthTokenVariable},
}

// cloudSwitches choose a provider that has credentials of its own.
var cloudSwitches = []string{bedrockSwitch, vertexSwitch, foundrySwitch}

// defaultSwitches hold unless the user has set them otherwise.
var defaultSwitches = config.Env{
	// Its own default spends three minutes even on a bad key. The engine waits out anything longer.
	"CLAUDE_CODE_MAX_RETRIES": "3",
	// The program must not be replaced under the calls that are running.
	"DISABLE_AUTOUPDATER": "1",
}

// fixedSwitches are the environment variables on which this package relies.
var fixedSwitches = []string{
	// The first result ends the call, so no work may be left to finish after it.
	"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	// This makes --add-dir bring in CLAUDE.md.
	"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1",
	// Otherwise "@/any/path" in an issue would put that file into the prompt.
	"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
	// The account's connectors act as the user, in mail and trackers.
	"ENABLE_CLAUDEAI_MCP_SERVERS=false",
	// Telemetry, error reports and update checks would only be refused by the sandbox.
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
}

// environment withholds the credentials of the other kind of billing, even if
// the settings name them: Claude Code prefers any API key to a login.
func (r Runtime) environment(user user, billing string) []string {
	env := config.Env{}
	maps.Copy(env, r.Site.Env)
	if user.consoleKey != "" && env[keyVariable]+env[bearerVariable] == "" {
		env[keyVariable] = user.consoleKey
	}
	names := slices.Concat(r.Settings.Env, []string{baseURLVariable}, credentialVariables[billing])
	for name, value := range defaultSwitches {
		env[name] = cmp.Or(env[name], value)
		names = append(names, name)
	}
	for kind, variables := range credentialVariables {
		if kind != billing {
			names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(variables, name) })
		}
	}
	child := slices.Concat(env.ForChild(names...), fixedSwitches, []string{configDirVariable + "=" + r.Site.StateDir})
	if billing == config.BillingSubscription && !r.Site.Sandboxed {
		// This leaves the login where it is, which on macOS is the keychain. There its
		// name depends on the config folder, and empty stands for the usual one.
		child = append(child, "CLAUDE_SECURESTORAGE_CONFIG_DIR="+env[configDirVariable])
	}
	return child
}

// billing is decided for each call, so that a login takes effect without a restart.
func (r Runtime) billing(user user) string {
	switch {
	case r.Settings.Billing != "":
		return r.Settings.Billing
	case user.subscribed, r.Site.Env[oauthTokenVariable] != "":
		return config.BillingSubscription
	}
	return config.BillingAPI
}

// Account says what would pay for a call.
func (r Runtime) Account() (harness.Account, error) {
	user := readUser(r.Site.Env)
	billing := r.billing(user)
	taken, err := user.settings()
	environ := call{taken: taken, environ: r.environment(user, billing)}.variables()
	account := harness.Account{Program: program, Remedy: "Run `claude` and log in, or set " + keyVariable + "."}
	account.Payer = harness.FirstSet(environ, slices.Concat(cloudSwitches, credentialVariables[billing])...)
	if account.Payer == "" && billing == config.BillingSubscription && user.subscribed {
		account.Payer = harness.Login
	}
	return account, err
}
