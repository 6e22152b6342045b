package squadcmd

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
)

// MCPCommand returns `openswarm mcp`.
func (s Commands) MCPCommand() *cobra.Command {
	var opts daemon.MCPOptions
	command := &cobra.Command{
		Use: "mcp", Short: "Serve MCP on standard input and output, so that any agent can hand work over",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, stop := terminal.UntilSignalled(cmd.Context(), true)
			defer stop()
			opts.Location, opts.Config, err = s.loadConfigFor(&opts.OperationChoices)
			if err != nil {
				return err
			}
			opts.Name, opts.Version = cmd.Root().Name(), s.Version
			opts.In, opts.Out, opts.Log = os.Stdin, os.Stdout, s.Err
			return daemon.ServeMCP(ctx, opts)
		},
	}
	command.Flags().BoolVar(&opts.Only, "mcp-only", false,
		"only answer, and leave the work to the daemon or another server")
	s.addOperationFlags(command, &opts.OperationChoices)
	return command
}

func (s Commands) addOperationFlags(command *cobra.Command, choices *daemon.OperationChoices) {
	adapters := config.Alternatives(s.Catalog.AdapterNames())
	command.Flags().StringVar(&choices.Runtime, "runtime", "", "the `agent` for operations: "+adapters)
	places := config.Alternatives(s.Catalog.NotifyChoices())
	command.Flags().StringVar(&choices.Notify, "notify", "", "`where` notifications go: "+places)
}

// loadConfigFor takes the choices in any letter case, as SWAT does.
func (s Commands) loadConfigFor(choices *daemon.OperationChoices) (config.Location, *config.Config, error) {
	choices.Runtime, choices.Notify = strings.ToLower(choices.Runtime), strings.ToLower(choices.Notify)
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return location, nil, err
	}
	for _, warning := range slices.Concat(cfg.Warnings, daemon.SquadWarnings(location, cfg)) {
		s.Warn(warning)
	}
	return location, cfg, choices.Check(cfg)
}
