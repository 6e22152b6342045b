package codex

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

const (
	homeVariable = "CODEX_HOME"
	// keyVariable is the one that Codex reads. Most users have set only commonKeyVariable.
	keyVariable, commonKeyVariable = "CODEX_API_KEY", "OPENAI_API_KEY"
)

// user is what the user's own Codex is set up with.
type user struct {
	home   string
	choice choice
	login  login
}

// login has Tokens for a subscription, or the Key that `codex login --with-api-key` was given.
type login struct {
	Tokens *struct{} `json:"tokens"`
	Key    string    `json:"OPENAI_API_KEY"`
}

// choice is the part of the user's settings that a call takes over.
type choice struct {
	Model     string              `toml:"model,omitempty"`
	Effort    string              `toml:"model_reasoning_effort,omitempty"`
	BaseURL   string              `toml:"openai_base_url,omitempty"`
	Provider  string              `toml:"model_provider,omitempty"`
	Providers map[string]provider `toml:"model_providers,omitempty"`
}

// provider leaves out the settings that run a command.
type provider struct {
	Name           string            `toml:"name,omitempty"`
	BaseURL        string            `toml:"base_url,omitempty"`
	Query          map[string]string `toml:"query_params,omitempty"`
	KeyVariable    string            `toml:"env_key,omitempty"`
	HeaderVariable map[string]string `toml:"env_http_headers,omitempty"`
	// Bearer and Headers may hold secrets, so only the gateway gets them.
	Bearer         string         `toml:"experimental_bearer_token,omitempty"`
	Headers        config.Headers `toml:"http_headers,omitempty"`
	UsesOpenAIAuth bool           `toml:"requires_openai_auth,omitempty"`
	RequestRetries *int           `toml:"request_max_retries"`
	StreamRetries  *int           `toml:"stream_max_retries"`
}

// readUser fails on settings that cannot be read, or the call could go to the wrong provider.
func readUser(env config.Env) (user, error) {
	u := user{home: cmp.Or(env[homeVariable], filepath.Join(cmp.Or(env["HOME"], "/"), ".codex"))}
	path := filepath.Join(u.home, settingsFile)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return u, err
	}
	if err := toml.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &u.choice); err != nil {
		return u, fmt.Errorf("%s: %w", path, err)
	}
	u.choice.BaseURL = cmp.Or(u.choice.BaseURL, env["OPENAI_BASE_URL"])
	content, _ = os.ReadFile(filepath.Join(u.home, loginFile)) // what cannot be read is no login
	u.login = harness.Decode[login](content)
	return u, nil
}

// paysOpenAI reports whether the chosen provider takes OpenAI's login and keys.
func (c choice) paysOpenAI() bool {
	return c.Provider == "" || c.Provider == "openai" || c.Providers[c.Provider].UsesOpenAIAuth
}

// billing is decided for each call, so that a login takes effect without a restart.
func (r Runtime) billing(user user) string {
	switch {
	case r.Settings.Billing != "":
		return r.Settings.Billing
	case user.login.Tokens != nil && user.choice.paysOpenAI():
		return config.BillingSubscription
	}
	return config.BillingAPI
}

// keyVariables are all through which a key could pay for the call.
func (u user) keyVariables() []string {
	names := []string{keyVariable, commonKeyVariable}
	if own := u.choice.Providers[u.choice.Provider].KeyVariable; own != "" {
		names = append(names, own)
	}
	return names
}

// environment has no key, even if the settings name one.
func (r Runtime) environment(user user) []string {
	names := slices.DeleteFunc(slices.Clone(r.Settings.Env), func(name string) bool {
		return slices.Contains(user.keyVariables(), name)
	})
	return append(r.Site.Env.ForChild(names...), homeVariable+"="+r.Site.StateDir)
}

// named returns the value of a variable that the config lets through. Any other could hold any secret.
func (r Runtime) named(variable string) string {
	if variable == keyVariable || variable == commonKeyVariable || slices.Contains(r.Settings.Env, variable) {
		return r.Site.Env[variable]
	}
	return ""
}

// key returns the one that pays the chosen provider, or "".
func (r Runtime) key(user user) string {
	own := user.choice.Providers[user.choice.Provider]
	switch {
	case own.KeyVariable != "":
		return r.named(own.KeyVariable)
	case own.Bearer != "" || !user.choice.paysOpenAI():
		return own.Bearer
	}
	return cmp.Or(r.Site.Env[keyVariable], r.Site.Env[commonKeyVariable], user.login.Key)
}

// Account says what would pay for a call.
func (r Runtime) Account() (harness.Account, error) {
	user, err := readUser(r.Site.Env)
	account := harness.Account{Program: program, Remedy: "Run `codex login`, or set " + commonKeyVariable + "."}
	billing, own := r.billing(user), user.choice.Providers[user.choice.Provider].KeyVariable
	switch {
	case billing == config.BillingSubscription && user.login.Tokens != nil:
		account.Payer = harness.Login
	case billing == config.BillingSubscription:
	case own != "":
		account.Remedy = "Set " + own + ", and name it in adapters.codex.env."
		if r.key(user) != "" {
			account.Payer = own
		}
	case !user.choice.paysOpenAI():
		account.Payer = "the provider " + user.choice.Provider
	case r.key(user) != "":
		account.Payer = "your OpenAI key"
	}
	return account, err
}
