// Package squadcmd has the commands for squads and their operations, and the MCP server.
package squadcmd

import "github.com/openswarm/openswarm/internal/cli/terminal"

// Commands builds and runs this package's commands.
type Commands struct {
	*terminal.Session
}

// New returns the commands for one session.
func New(s *terminal.Session) Commands { return Commands{s} }
