package taskcmd

import (
	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/control"
)

// addAttachFlag gives a command --attach. Before the command runs, files is set to what the flag names.
func addAttachFlag(command *cobra.Command, files *[]attachment.Offer) {
	paths := command.Flags().StringArray("attach", nil, "a `file` for the agents, such as a screenshot; may be repeated")
	run := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		*files, err = control.FilesAt(*paths)
		if err != nil {
			return err
		}
		return run(cmd, args)
	}
}
