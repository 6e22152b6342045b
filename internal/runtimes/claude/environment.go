package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
)

const oauthTokenVariable = "CLAUDE_CODE_OAUTH_TOKEN" //nolint:gosec // A name, not a value.

// credentialVariables has what pays for a call under each kind of billing.
var credentialVariables = map[string][]string{
	config.BillingAPI:          {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
	config.BillingSubscription: {oauthTokenVariable},
}

// userSwitches reach Claude Code if the user has set them.
var userSwitches = []string{
	"ANTHROPIC_BASE_URL", "CLAUDE_CONFIG_DIR",
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DO_NOT_TRACK",
}

// defaultSwitches hold unless the user has set them otherwise.
var defaultSwitches = config.Env{
	// Its own default spends three minutes even on a bad key. The engine waits out anything longer.
	"CLAUDE_CODE_MAX_RETRIES": "3",
	// The program must not be replaced under the calls that are running.
	"DISABLE_AUTOUPDATER": "1",
}

// fixedSwitches are those on which this package relies.
var fixedSwitches = []string{
	// The first result ends the call, so no work may be left to finish after it.
	"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	// This makes --add-dir bring in CLAUDE.md.
	"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1",
	// Otherwise "@/any/path" in an issue would put that file into the prompt.
	"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
}

// environment withholds the credentials of the other kind of billing, even if
// the settings name them: Claude Code prefers any API key to a login.
func (r Runtime) environment(billing string) []string {
	env := config.Env{}
	maps.Copy(env, r.Site.Env)
	names := slices.Concat(r.Settings.Env, userSwitches, credentialVariables[billing])
	for name, value := range defaultSwitches {
		env[name] = cmp.Or(env[name], value)
		names = append(names, name)
	}
	for kind, variables := range credentialVariables {
		if kind != billing {
			names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(variables, name) })
		}
	}
	return append(env.ForChild(names...), fixedSwitches...)
}

// billing is decided for each call, so that a login takes effect without a restart.
func (r Runtime) billing() string {
	switch {
	case r.Settings.Billing != "":
		return r.Settings.Billing
	case r.loggedIn():
		return config.BillingSubscription
	}
	return config.BillingAPI
}

func (r Runtime) loggedIn() bool {
	if r.Site.Env[oauthTokenVariable] != "" {
		return true
	}
	home, moved := r.Site.Env["HOME"], r.Site.Env["CLAUDE_CONFIG_DIR"]
	if home == "" && moved == "" {
		return false
	}
	if _, err := os.Stat(filepath.Join(cmp.Or(moved, filepath.Join(home, ".claude")), ".credentials.json")); err == nil {
		return true
	}
	// Where the credentials are in a keychain, only the account shows.
	var state struct {
		Account *struct{} `json:"oauthAccount"`
	}
	content, err := os.ReadFile(filepath.Join(cmp.Or(moved, home), ".claude.json"))
	return err == nil && json.Unmarshal(content, &state) == nil && state.Account != nil
}
