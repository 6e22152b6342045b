package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Env is a set of variables. Those of a .env file never enter the process's own
// environment, so no child can inherit them by accident.
type Env map[string]string

// everyChildGets names what agents, setup and tests need to find their tools.
var everyChildGets = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE
	GOROOT GOPATH GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOSUMDB GOTOOLCHAIN CGO_ENABLED CC CXX
	CARGO_HOME RUSTUP_HOME JAVA_HOME NVM_DIR PNPM_HOME PYENV_ROOT VIRTUAL_ENV`)

// gitAlsoGets names what the user's own git needs to reach a remote and to sign.
var gitAlsoGets = strings.Fields(`
	SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_SSH_VARIANT GNUPGHOME GIT_ASKPASS GIT_SSL_CAINFO GIT_EXEC_PATH
	GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM DBUS_SESSION_BUS_ADDRESS
	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL`)

// serviceVariables hold service tokens by convention, whatever the config says.
var serviceVariables = []string{"LINEAR_API_KEY", "DISCORD_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "OPENSWARM_WEB_TOKEN"}

// modelKeys are the variables by which the runtimes pay.
var modelKeys = strings.Fields(`
	ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN
	OPENAI_API_KEY CODEX_API_KEY
	GEMINI_API_KEY GOOGLE_API_KEY
	COPILOT_GITHUB_TOKEN COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BEARER_TOKEN`)

var secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$`)

// ForChild returns the allow-listed environment, with the variables named in extra.
func (e Env) ForChild(extra ...string) []string {
	var env []string
	for _, name := range slices.Concat(everyChildGets, extra) {
		if value, ok := e[name]; ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// ForGit returns the environment for OpenSwarm's own git commands.
func (e Env) ForGit() []string { return e.ForChild(gitAlsoGets...) }

// AgentEnv returns the environment without OpenSwarm's own tokens, which a user may
// also have put in a variable that a runtime passes on, such as COPILOT_GITHUB_TOKEN.
func (c *Config) AgentEnv() Env {
	env, tokens := maps.Clone(c.Env), c.serviceTokens()
	maps.DeleteFunc(env, func(_, value string) bool { return slices.Contains(tokens, value) })
	return env
}

// Secrets returns every value that must never be stored or sent.
func (c *Config) Secrets() []string {
	secrets := append(c.serviceTokens(), c.grantedSecrets()...)
	for _, name := range c.secretVariables() {
		secrets = append(secrets, c.Env[name])
	}
	for _, server := range c.MCPServers {
		for _, values := range []map[string]string{server.Env, server.Headers} {
			for name, value := range values {
				if secretName.MatchString(name) {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return secrets
}

// plainWord is a value that code and prose may well have by chance.
var plainWord = regexp.MustCompile(`^[a-z]{6,12}$`)

func (c *Config) secretVariables() []string {
	names := slices.Concat(modelKeys, c.Adapters.Command.Env, c.referenced)
	for _, adapter := range c.Adapters.agents() {
		names = append(names, adapter.Env...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		// No provider issues such a key. It stands in for one at a local server, as "ollama" does.
		placeholder := slices.Contains(modelKeys, name) && plainWord.MatchString(c.Env[name])
		return placeholder || !secretName.MatchString(name)
	})
}

func (r *reader) warnOfPlainSecrets() {
	for _, name := range r.cfg.secretVariables() {
		if plainWord.MatchString(r.cfg.Env[name]) {
			r.warn(name, "its value looks like a plain word, which as a secret is hidden from agents and refused in any change; "+
				"give it another value or, if it is no secret, another name")
		}
	}
}

// configuredTokens are those with which OpenSwarm acts. Some may be empty.
func (c *Config) configuredTokens() []string {
	tokens := []string{
		c.Linear.APIKey, c.Discord.Token, c.GitHub.Token, c.Web.Token,
		c.Notifications.SlackWebhookURL, c.Notifications.WebhookURL, c.Webhooks.GitHubSecret, c.Webhooks.LinearSecret,
	}
	return append(tokens, c.Database.secrets()...)
}

func (c *Config) serviceTokens() []string {
	tokens := c.configuredTokens()
	for _, name := range serviceVariables {
		tokens = append(tokens, c.Env[name])
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return token == "" })
}

// readEnv lays environ over the .env file at path, which need not exist.
func readEnv(path string, environ []string) (Env, error) {
	env := Env{}
	file, err := os.Open(path)
	switch {
	case err == nil:
		defer file.Close()
		// The parser's own message would quote the file, secrets included.
		if env, err = godotenv.Parse(transform.NewReader(file, unicode.BOMOverride(transform.Nop))); err != nil {
			return nil, errors.New("it cannot be read; write each line as NAME=value, and close every quote")
		}
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	return env.under(environ), nil
}

// under adds environ to e, where it wins unless it is empty.
func (e Env) under(environ []string) Env {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if _, inFile := e[name]; value != "" || !inFile {
			e[name] = value
		}
	}
	return e
}

var reference = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`)

// Escape returns what a config must have for a value to be text itself, with no variable expanded.
func Escape(text string) string { return reference.ReplaceAllString(text, "$$$0") }

// expand replaces ${VAR} and ${VAR:-default}. $${VAR} stands for ${VAR} itself.
func (e Env) expand(text string) (string, error) {
	var err error
	expanded := reference.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		parts := reference.FindStringSubmatch(match)
		value, set := e[parts[1]]
		if fallback, has := strings.CutPrefix(parts[2], ":-"); has && value == "" {
			return fallback
		}
		if !set && err == nil {
			err = fmt.Errorf("the variable %s is not set; export it, put it in the .env beside the config, or write ${%[1]s:-default}", parts[1])
		}
		return value
	})
	return expanded, err
}
