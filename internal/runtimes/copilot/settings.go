package copilot

import (
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

func (r Runtime) settings() []byte {
	return fmt.Appendf(nil, `{"disableAllHooks": %t, "ide": {"autoConnect": false}, "includeCoAuthoredBy": false}`,
		!r.Site.TrustAgentConfig)
}

func (r Runtime) servers() []byte {
	return harness.EncodeLiterally(harness.ServerListOf(r.Site.MCPServers))
}

// plainName keeps a name from standing for more than itself in a list of tools.
var plainName = lazyregexp.New(`^[\w.-]+$`)

// repositoryServers returns the names of the repository's own MCP servers.
func repositoryServers(worktree string) (names []string) {
	for _, file := range []string{".mcp.json", ".github/mcp.json"} {
		names = append(names, harness.ServersIn(worktree, file)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !plainName().MatchString(name) })
}
