package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// user is what the user's own Claude Code is set up with.
type user struct {
	configDir  string
	subscribed bool
	// consoleKey is the API key that logging in with a Console account leaves.
	consoleKey string
}

func readUser(env config.Env) user {
	home, moved := cmp.Or(env["HOME"], "/"), env[configDirVariable]
	u := user{configDir: cmp.Or(moved, filepath.Join(home, ".claude"))}

	// What cannot be read is no login.
	content, _ := os.ReadFile(filepath.Join(u.configDir, loginFile))
	hasLogin := harness.Decode[map[string]*struct{}](content)[loginEntry] != nil
	content, _ = os.ReadFile(filepath.Join(cmp.Or(moved, home), ".claude.json"))
	state := harness.Decode[struct {
		Account *struct{} `json:"oauthAccount"`
		Key     string    `json:"primaryApiKey"`
	}](content)

	// Where the credentials are in a keychain, only the account shows.
	u.subscribed, u.consoleKey = hasLogin || (state.Account != nil && state.Key == ""), state.Key
	return u
}

// settings are the parts of the user's settings that a call takes over.
type settings struct {
	Model string                     `json:"model,omitempty"`
	Env   map[string]json.RawMessage `json:"env,omitempty"`
	// SkipsPreflight has WebFetch not ask Anthropic about each site.
	SkipsPreflight bool `json:"skipWebFetchPreflight,omitempty"`
}

// providerVariable matches those that choose the provider, its address and the models.
var providerVariable = lazyregexp.New(
	`^(ANTHROPIC_(\w+_)?(BASE_URL|MODEL)|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)|(AWS|CLOUD_ML)_REGION|ANTHROPIC_(VERTEX_PROJECT_ID|FOUNDRY_RESOURCE))$`)

func (u user) settings() (settings, error) {
	taken, err := harness.ReadSettings[settings](filepath.Join(u.configDir, settingsFile))
	maps.DeleteFunc(taken.Env, func(name string, _ json.RawMessage) bool { return !providerVariable().MatchString(name) })
	return taken, err
}
