package codex

import (
	"cmp"

	"github.com/pelletier/go-toml/v2"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// fixedSettings are the same for every call.
const fixedSettings = `approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
cli_auth_credentials_store = "file"
# A login shell would replace PATH, and with it the project's toolchain.
allow_login_shell = false
# As much of AGENTS.md as of the other instructions files.
project_doc_max_bytes = 65536
# The turn's end is the call's, so no work may be left to go on after it.
agents.enabled = false
features.goals = false
features.daemon_auto_start = false
# The account's apps and plugins act as the user, in mail and trackers.
features.apps = false
features.plugins = false
# Otherwise a provider that is out of reach is tried for ever.
features.unbounded_connection_retries = false
# A snapshot would put the environment on disk.
features.shell_snapshot = false
# The gateway must be able to read a request, and lets the provider run no tool but the search.
features.enable_request_compression = false
features.image_generation = false
`

// retries is how often Codex retries at a provider of the user's own; Codex lets nobody set this for OpenAI.
// The engine waits out any longer outage.
const retries = 1

// settings are the Codex settings that differ between calls.
type settings struct {
	choice
	Instructions string `toml:"developer_instructions,omitempty"`
	WebSearch    string `toml:"web_search"`
	Shell        struct {
		Withheld []string `toml:"exclude"`
	} `toml:"shell_environment_policy"`
	Servers  map[string]server  `toml:"mcp_servers,omitempty"`
	Projects map[string]project `toml:"projects,omitempty"`
}

type server struct {
	Command string         `toml:"command,omitempty"`
	Args    []string       `toml:"args,omitempty"`
	Env     config.Env     `toml:"env,omitempty"`
	URL     string         `toml:"url,omitempty"`
	Headers config.Headers `toml:"http_headers,omitempty"`
	// Required makes the call wait for the server, and Approval lets its tools run unasked.
	Required bool   `toml:"required"`
	Approval string `toml:"default_tools_approval_mode"`
}

type project struct {
	Trust string `toml:"trust_level"`
}

// settings returns the call's config.toml.
func (r Runtime) settings(req agent.Request, user user) ([]byte, error) {
	s := settings{
		choice: user.choice, Instructions: harness.Instructions(req.Dir, "AGENTS.md"), Servers: map[string]server{},
	}
	s.WebSearch = "disabled"
	if req.Web {
		s.WebSearch = "live"
	}
	s.Providers, s.Shell.Withheld = nil, user.keyVariables()
	if own, has := user.choice.Providers[s.Provider]; has {
		own.RequestRetries = cmp.Or(own.RequestRetries, new(retries))
		own.StreamRetries = cmp.Or(own.StreamRetries, new(retries))
		own.Bearer, own.Headers = "", nil
		s.Providers = map[string]provider{s.Provider: own}
	}
	for name, listed := range r.Site.MCPServers {
		s.Servers[name] = server{
			Command: listed.Command, Args: listed.Args, Env: listed.Env, URL: listed.URL, Headers: listed.Headers,
			Required: true, Approval: "approve",
		}
	}
	// Saying nothing keeps the repository's settings off. Saying "untrusted" would drop AGENTS.md too.
	if r.Site.TrustAgentConfig {
		s.Projects = map[string]project{req.Dir: {Trust: "trusted"}}
	}
	encoded, err := toml.Marshal(s)
	return append([]byte(fixedSettings), encoded...), err
}
