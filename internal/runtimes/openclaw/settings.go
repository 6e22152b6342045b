package openclaw

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// retries is for the whole call. Its own default takes minutes, and the engine waits out anything longer.
const retries = `{"retry": {"provider": {"maxRetries": 2}}}`

// settingsFormat is in OpenClaw's JSON5.
const settingsFormat = `{
	agents: {defaults: {
		// Its bundled skills are for a personal assistant.
		skills: [],
		// A repository's own settings could name the shell.
		embeddedAgent: {projectSettingsPolicy: "ignore"},
	}},
	tools: {allow: %s, toolSearch: false, fs: {workspaceOnly: %t}},
	mcp: {servers: %s},
	models: {catalogRefresh: {enabled: false}, providers: %s},
	plugins: %s,
	// Only its diagnostics show progress.
	logging: {consoleLevel: "debug", level: "silent", file: %s},
	update: {checkOnStart: false},
	telemetry: {enabled: false},
}`

// mcpTools is the name that stands for the tools of every MCP server.
const mcpTools = "bundle-mcp"

var (
	readingTools = []string{"read", "ls", mcpTools}
	// Without the tool "process", no command is left to run in the background.
	shellTools   = append([]string{"exec"}, readingTools...)
	workingTools = append([]string{"write", "edit", "apply_patch"}, shellTools...)
)

type server struct {
	Command   string         `json:"command,omitempty"`
	Args      []string       `json:"args,omitempty"`
	Env       config.Env     `json:"env,omitempty"`
	Dir       string         `json:"cwd,omitempty"`
	URL       string         `json:"url,omitempty"`
	Transport string         `json:"transport,omitempty"`
	Headers   config.Headers `json:"headers,omitempty"`
}

type plugins struct {
	Enabled bool     `json:"enabled"`
	Allow   []string `json:"allow,omitempty"`
}

// reference is what OpenClaw would expand in its settings.
var reference = lazyregexp.New(`\$\{[A-Z_][A-Z0-9_]*\}`)

func (r Runtime) settings(req agent.Request, chosen choice) []byte {
	tools := workingTools
	if req.ReadOnly {
		tools = readingTools
	} else if req.NoEdits {
		tools = shellTools
	}
	if req.Web {
		tools = slices.Concat(tools, []string{"web_search", "web_fetch"})
	}
	servers := map[string]server{}
	for name, listed := range r.Site.MCPServers {
		if listed.URL != "" {
			servers[name] = server{URL: listed.URL, Transport: "streamable-http", Headers: listed.Headers}
		} else {
			servers[name] = server{Command: listed.Command, Args: listed.Args, Env: listed.Env, Dir: req.Dir}
		}
	}
	providers := map[string]provider{}
	if chosen.definition != nil {
		providers[chosen.provider] = *chosen.definition
	}
	workspaceOnly := len(r.Site.Opened) == 0 && req.AttachmentDir == "" // it cannot open just one more folder
	return fmt.Appendf(nil, settingsFormat, harness.Encode(tools), workspaceOnly,
		reference().ReplaceAll(harness.Encode(servers), []byte("$$$0")),
		harness.Encode(providers), harness.Encode(pluginsFor(chosen, req.Dir)),
		harness.Encode(filepath.Join(r.Site.StateDir, "log")))
}

// pluginsFor loads only the plugin of a provider whose models the user has not listed.
// Allowing a name that OpenClaw does not bring along would run a repository's plugin of that name.
func pluginsFor(chosen choice, worktree string) plugins {
	_, bundled := bundledProviders[chosen.provider]
	_, err := os.Lstat(filepath.Join(worktree, ".openclaw", "extensions"))
	if (chosen.definition != nil && len(chosen.definition.Models) > 0) || (!bundled && !errors.Is(err, fs.ErrNotExist)) {
		return plugins{}
	}
	return plugins{Enabled: true, Allow: []string{chosen.provider}}
}
