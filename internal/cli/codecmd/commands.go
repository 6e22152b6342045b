// Package codecmd has the commands that look at a project's code.
package codecmd

import "github.com/openswarm/openswarm/internal/cli/terminal"

// Commands builds and runs this package's commands.
type Commands struct {
	*terminal.Session
}

// New returns the commands for one session.
func New(s *terminal.Session) Commands { return Commands{s} }
