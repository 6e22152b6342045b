// Package daemoncmd has the commands that run the daemon, set its switches and look after its data.
package daemoncmd

import "github.com/openswarm/openswarm/internal/cli/terminal"

// Commands builds and runs this package's commands.
type Commands struct {
	*terminal.Session
}

// New returns the commands for one session.
func New(s *terminal.Session) Commands { return Commands{s} }
