// Package chatcmd has the commands that talk to a team of agents, and run its gateways.
package chatcmd

import "github.com/openswarm/openswarm/internal/cli/terminal"

// Commands builds and runs this package's commands.
type Commands struct {
	*terminal.Session
}

// New returns the commands for one session.
func New(s *terminal.Session) Commands { return Commands{s} }
