package gemini

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	// maxTurns ends an agent that goes round in circles. Real work stays far below it.
	maxTurns = 300
	// maxAttempts is for each request. Its own default takes four minutes, and the engine waits out anything longer.
	maxAttempts = 3
)

// settingsFormat is in Gemini CLI's JSON with comments.
const settingsFormat = `{
	// Checking the credentials itself, it would load the repository's .gemini/.env.
	"security": {"auth": {"selectedType": %q, "useExternal": true}},
	// The search for a .env goes up from the worktree, and would come to OpenSwarm's own.
	"advanced": {"ignoreLocalEnv": true},
	"general": {"maxAttempts": %d, "enableAutoUpdate": false, "plan": {"enabled": false}},
	"model": {"maxSessionTurns": %d},
	"privacy": {"usageStatisticsEnabled": false},
	// Otherwise "@param" in an issue would attach every file with that in its name.
	"context": {"fileFiltering": {"enableRecursiveFileSearch": false, "customIgnoreFilePaths": [%[6]s]}},
	// A repository's subagents can bring MCP servers of their own.
	"experimental": {"enableAgents": %[4]t},
	"hooksConfig": {"enabled": %[4]t},
	"mcpServers": %s
}`

type server struct {
	Command string         `json:"command,omitempty"`
	Args    []string       `json:"args,omitempty"`
	Env     config.Env     `json:"env,omitempty"`
	URL     string         `json:"httpUrl,omitempty"`
	Headers config.Headers `json:"headers,omitempty"`
}

func (r Runtime) settings(authType, worktree string) []byte {
	servers := map[string]server{}
	for name, listed := range r.Site.MCPServers {
		servers[name] = server{
			Command: listed.Command, Args: listed.Args, Env: escaped(listed.Env), URL: listed.URL,
			Headers: escaped(listed.Headers),
		}
	}
	exceptions, _ := filepath.Rel(worktree, filepath.Join(r.Site.StateDir, exceptionsFile)) // both are absolute
	return fmt.Appendf(nil, settingsFormat, authType, maxAttempts, maxTurns, r.Site.TrustAgentConfig,
		harness.EncodeLiterally(servers), harness.EncodeLiterally(exceptions))
}

// exceptions lets the file tools read what is opened in the worktree. They refuse whatever git ignores.
func (r Runtime) exceptions(worktree string) (patterns []byte) {
	for _, path := range r.Site.Opened {
		if inside, ok := strings.CutPrefix(path, worktree+"/"); ok {
			patterns = fmt.Appendf(patterns, "!/%s\n", inside)
		}
	}
	return patterns
}

// escaped is for the values that Gemini CLI expands a second time.
func escaped[Values ~map[string]string](values Values) Values {
	safe := Values{}
	for name, value := range values {
		safe[name] = strings.ReplaceAll(value, "$", `\$`)
	}
	return safe
}

const (
	// No approval mode is read-only: with nobody to ask, leaving plan mode allows everything.
	readingPolicy = `
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950

[[rule]]
toolName = "*"
mcpName = "*"
decision = "allow"
priority = 950
`
	// These tools make requests of their own, which the meter does not see.
	workingPolicy = `
[[rule]]
toolName = ["google_web_search", "web_fetch"]
decision = "deny"
priority = 900
`
	noEditsPolicy = `
[[rule]]
toolName = ["write_file", "replace"]
decision = "deny"
priority = 900
`
)

func policy(req agent.Request) []byte {
	switch {
	case req.ReadOnly:
		return []byte(readingPolicy)
	case req.NoEdits:
		return []byte(workingPolicy + noEditsPolicy)
	}
	return []byte(workingPolicy)
}
