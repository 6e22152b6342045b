package terminal

import (
	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/proc"
)

// WithNoOpenFlag gives a command the --no-open flag.
func (s *Session) WithNoOpenFlag(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&s.noOpenFlag, "no-open", false, "only print the dashboard's address")
	return command
}

// OpenLink prints the link in any case, since nothing tells whether a browser has shown it.
func (s *Session) OpenLink(link string) {
	s.Out.Printf("%s\n", link)
	if s.noOpenFlag || proc.Browse(link) != nil {
		s.Err.Printf("Open that address in a browser. It works once, within five minutes.\n")
	}
}
