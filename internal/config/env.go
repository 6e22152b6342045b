package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/egress/registries"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Env is a set of environment variables.
// The variables of a .env file never enter the process's own environment, so no child can inherit them by accident.
type Env map[string]string

// everyChildGets names what agents, setup and tests need to find their tools.
var everyChildGets = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE
	GOROOT GOPATH GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOSUMDB GOTOOLCHAIN CGO_ENABLED CC CXX
	COREPACK_NPM_REGISTRY COREPACK_INTEGRITY_KEYS
	CARGO_HOME RUSTUP_HOME JAVA_HOME NVM_DIR PNPM_HOME PYENV_ROOT VIRTUAL_ENV`)

// gitAlsoGets names what the user's own git needs to reach a remote and to sign.
var gitAlsoGets = strings.Fields(`
	SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_SSH_VARIANT GNUPGHOME GIT_ASKPASS GIT_SSL_CAINFO GIT_EXEC_PATH
	GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM DBUS_SESSION_BUS_ADDRESS
	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL`)

// ForChild returns the allow-listed environment,
// together with the variables named in extra and the variables that name a mirror without its password.
func (e Env) ForChild(extra ...string) []string {
	var env []string
	for _, name := range slices.Concat(everyChildGets, extra) {
		if value, ok := e[name]; ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range registries.Variables {
		value, passed := e[name], slices.Contains(everyChildGets, name) || slices.Contains(extra, name)
		if value != "" && !passed && !registries.HasCredentials(value) {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// ForGit returns the environment for OpenSwarm's own git commands.
func (e Env) ForGit() []string { return e.ForChild(gitAlsoGets...) }

// under returns a copy of e with environ added. A variable in environ wins unless its value is empty.
func (e Env) under(environ []string) Env {
	e = maps.Clone(e)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if _, inFile := e[name]; value != "" || !inFile {
			e[name] = value
		}
	}
	return e
}

var reference = lazyregexp.New(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`)

// Escape returns text as a config must write it to be read literally, with no variable expanded.
func Escape(text string) string { return reference().ReplaceAllString(text, "$$$0") }

// expand replaces ${VAR} and ${VAR:-default}. $${VAR} stands for ${VAR} itself.
func (e Env) expand(text string) (string, error) {
	var err error
	expanded := reference().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		parts := reference().FindStringSubmatch(match)
		value, set := e[parts[1]]
		if fallback, has := strings.CutPrefix(parts[2], ":-"); has && value == "" {
			return fallback
		}
		if !set && err == nil {
			err = fmt.Errorf("the variable %s is not set; "+
				"export it, put it in the .env beside the config, or write ${%[1]s:-default}", parts[1])
		}
		return value
	})
	return expanded, err
}
