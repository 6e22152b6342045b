package openclaw

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// defaultProvider is OpenClaw's own.
const defaultProvider = "openai"

// choice is the model of a call, with what the user's own OpenClaw knows of its provider.
type choice struct {
	// model is empty for OpenClaw's own default.
	provider, model string
	// definition is nil for a provider that OpenClaw brings along.
	definition *provider
	// env lies over the user's .openclaw/.env, as it does for OpenClaw.
	env config.Env
}

// provider leaves out the settings that run a command.
type provider struct {
	BaseURL string            `json:"baseUrl,omitempty"`
	API     string            `json:"api,omitempty"`
	Key     key               `json:"apiKey,omitempty"`
	Models  []json.RawMessage `json:"models,omitempty"`
}

// key is a key itself, or ${NAME}.
type key string

// UnmarshalJSON also takes a reference to a variable, and drops one to a file or a command.
func (k *key) UnmarshalJSON(data []byte) error {
	*k = key(harness.Decode[string](data))
	if ref := harness.Decode[struct{ Source, ID string }](data); ref.Source == "env" {
		*k = key("${" + ref.ID + "}")
	}
	return nil
}

// readChoice takes model as provider/model, as a model of the user's provider, or as empty for the user's own.
func readChoice(env config.Env, model string) (choice, error) {
	dir := cmp.Or(env["OPENCLAW_STATE_DIR"], filepath.Join(cmp.Or(env["OPENCLAW_HOME"], env["HOME"], "/"), ".openclaw"))
	settings, settingsErr := harness.ReadSettings[struct {
		Agents struct {
			Defaults struct{ Model json.RawMessage }
		}
		Models struct{ Providers map[string]*provider }
	}](cmp.Or(env["OPENCLAW_CONFIG_PATH"], filepath.Join(dir, settingsFile)))
	env, envErr := harness.ReadEnvUnder(env, filepath.Join(dir, ".env"))

	c, own := choice{provider: defaultProvider, env: env}, settings.Agents.Defaults.Model
	c.choose(cmp.Or(harness.Decode[string](own), harness.Decode[struct{ Primary string }](own).Primary))
	c.choose(model)
	c.definition = settings.Models.Providers[c.provider]
	return c, errors.Join(settingsErr, envErr)
}

func (c *choice) choose(reference string) {
	if provider, model, found := strings.Cut(reference, "/"); found {
		c.provider, c.model = provider, model
	} else {
		c.model = cmp.Or(reference, c.model)
	}
}

func (c choice) reference() string { return c.provider + "/" + c.model }

var keyReference = lazyregexp.New(`^\$\{?(\w+)\}?$`)

// wantedKeyVariables returns the variables from which the provider takes its key, as far as is known.
func (c choice) wantedKeyVariables() []string {
	if c.definition == nil || c.definition.Key == "" {
		return bundledProviders[c.provider].keyVariables
	}
	if found := keyReference().FindStringSubmatch(string(c.definition.Key)); found != nil {
		return found[1:]
	}
	return nil
}

// knownKeyVariables leaves out a variable that could hold any secret.
func (c choice) knownKeyVariables() (names []string) {
	for _, known := range bundledProviders {
		for _, name := range known.keyVariables {
			if slices.Contains(c.wantedKeyVariables(), name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// keys returns the provider's keys, wherever the user keeps them.
func (c choice) keys() (keys []string) {
	for _, name := range c.wantedKeyVariables() {
		keys = append(keys, c.env[name])
	}
	if c.definition != nil && len(keys) == 0 {
		return []string{string(c.definition.Key)}
	}
	return keys
}

// Account says what would pay for a call to the user's default model.
func (r Runtime) Account() (harness.Account, error) {
	chosen, err := readChoice(r.Site.Env, "")
	account := harness.Account{Program: program, Payer: "the provider " + chosen.provider}
	if wanted := chosen.wantedKeyVariables(); len(wanted) > 0 && !chosen.mayLackKey() {
		account.Payer, account.Remedy = harness.FirstSet(r.environment(chosen), wanted...), "Set "+wanted[0]+"."
		if len(chosen.knownKeyVariables()) == 0 {
			account.Remedy = "Set " + wanted[0] + ", and name it in adapters.openclaw.env."
		}
	}
	return account, err
}
