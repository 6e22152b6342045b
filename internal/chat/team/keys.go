package team

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
)

const gatewayTokenVariable = "OPENCLAW_GATEWAY_TOKEN"

// provider is the one host to which a variable's key may go.
type provider struct{ variable, host string }

var providers = []provider{
	{"GOOGLE_API_KEY", "generativelanguage.googleapis.com"},
	{"OPENAI_API_KEY", "api.openai.com"},
	{"GROQ_API_KEY", "api.groq.com"},
	{"ANTHROPIC_API_KEY", "api.anthropic.com"},
	{"TOGETHER_API_KEY", "api.together.xyz"},
	{"FIREWORKS_API_KEY", "api.fireworks.ai"},
	{"DEEPSEEK_API_KEY", "api.deepseek.com"},
	{"MISTRAL_API_KEY", "api.mistral.ai"},
}

// ProviderVariables returns the key variables of the model providers.
func ProviderVariables() []string {
	names := make([]string, len(providers))
	for i, p := range providers {
		names[i] = p.variable
	}
	return names
}

// keyVariableFor returns the variable whose key belongs at a valid URL, or "".
func keyVariableFor(base, model string) string {
	address, _ := url.Parse(base)
	local := strings.EqualFold(address.Hostname(), "localhost") || net.ParseIP(address.Hostname()).IsLoopback()
	// A gateway's token gives a shell, so not every local server may have it.
	if local && (address.Port() == strconv.Itoa(defaultGatewayPort) || isOpenClawTarget(model)) {
		return gatewayTokenVariable
	}
	return ProviderVariableFor(base)
}

// ProviderVariableFor returns the variable of the provider at a valid URL, or "".
func ProviderVariableFor(base string) string {
	address, _ := url.Parse(base)
	i := slices.IndexFunc(providers, func(p provider) bool {
		return p.host == strings.ToLower(strings.TrimSuffix(address.Host, ":443"))
	})
	if i < 0 || address.Scheme != "https" {
		return ""
	}
	return providers[i].variable
}

// readKeys takes the nine variables from env, and else from a .env file, whose other lines are some other program's.
func readKeys(path string, env config.Env) (config.Env, error) {
	wanted, keys := append(ProviderVariables(), gatewayTokenVariable), config.Env{}
	inFile, err := config.ReadEnv(path, wanted...)
	for _, name := range wanted {
		if key := cmp.Or(env[name], inFile[name]); key != "" {
			keys[name] = key
		}
	}
	return keys, err
}

// minSecretLength leaves out the words that stand in for a key at a local server, such as "ollama".
const minSecretLength = 12

// Secrets returns the keys and tokens that must not be stored, or passed to another agent.
func (t *Team) Secrets() []string {
	var secrets []string
	for _, key := range t.Keys {
		secrets = append(secrets, key)
	}
	for _, agent := range t.Agents {
		secrets = append(secrets, agent.Token)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretLength })
}
