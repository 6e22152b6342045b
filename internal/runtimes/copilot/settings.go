package copilot

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

const maxRepositoryFileBytes = 1 << 20

func (r Runtime) settings() []byte {
	return fmt.Appendf(nil, `{"disableAllHooks": %t, "ide": {"autoConnect": false}, "includeCoAuthoredBy": false}`, !r.Site.TrustAgentConfig)
}

type serverList struct {
	Servers map[string]server `json:"mcpServers"`
}

type server struct {
	Type    string         `json:"type"`
	Command string         `json:"command,omitempty"`
	Args    []string       `json:"args,omitempty"`
	Env     config.Env     `json:"env,omitempty"`
	URL     string         `json:"url,omitempty"`
	Headers config.Headers `json:"headers,omitempty"`
}

func (r Runtime) servers() []byte {
	list := serverList{Servers: map[string]server{}}
	for name, listed := range r.Site.MCPServers {
		if listed.URL != "" {
			list.Servers[name] = server{Type: "http", URL: listed.URL, Headers: listed.Headers}
		} else {
			list.Servers[name] = server{Type: "stdio", Command: listed.Command, Args: listed.Args, Env: listed.Env}
		}
	}
	return harness.EncodeLiterally(list)
}

// plainName keeps a name from standing for more than itself in a list of tools.
var plainName = regexp.MustCompile(`^[\w.-]+$`)

// repositoryServers returns the names of the repository's own MCP servers.
func repositoryServers(worktree string) (names []string) {
	for _, file := range []string{".mcp.json", ".github/mcp.json"} {
		list := harness.Decode[serverList](harness.ReadInside(worktree, file, maxRepositoryFileBytes))
		names = append(names, slices.Sorted(maps.Keys(list.Servers))...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !plainName.MatchString(name) })
}
