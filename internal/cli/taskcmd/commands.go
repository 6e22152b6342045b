// Package taskcmd has the commands that add tasks, look at them and act on them, with schedules and workflows.
package taskcmd

import "github.com/openswarm/openswarm/internal/cli/terminal"

// Commands builds and runs this package's commands.
type Commands struct {
	*terminal.Session
}

// New returns the commands for one session.
func New(s *terminal.Session) Commands { return Commands{s} }
