package harness

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
)

const maxServerListBytes = 1 << 20

// ServerList is a file of MCP servers, in the form that Claude Code and Copilot CLI share.
type ServerList[Entry Server | json.RawMessage] struct {
	Servers map[string]Entry `json:"mcpServers"`
}

// Server is an entry of a [ServerList].
type Server struct {
	Type    string         `json:"type"`
	Command string         `json:"command,omitempty"`
	Args    []string       `json:"args,omitempty"`
	Env     config.Env     `json:"env,omitempty"`
	URL     string         `json:"url,omitempty"`
	Headers config.Headers `json:"headers,omitempty"`
}

// ServerListOf returns the list of the config's servers.
func ServerListOf(listed map[string]config.MCPServer) ServerList[Server] {
	list := ServerList[Server]{Servers: map[string]Server{}}
	for name, s := range listed {
		if s.URL != "" {
			list.Servers[name] = Server{Type: "http", URL: s.URL, Headers: s.Headers}
		} else {
			list.Servers[name] = Server{Type: "stdio", Command: s.Command, Args: s.Args, Env: s.Env}
		}
	}
	return list
}

// ServersIn returns the names in a [ServerList] of the worktree's.
func ServersIn(worktree, file string) []string {
	list := Decode[ServerList[json.RawMessage]](ReadInside(worktree, file, maxServerListBytes))
	return slices.Sorted(maps.Keys(list.Servers))
}
