package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/channel"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
)

// SWATName is the name under which the program is only its MCP server.
const SWATName = "swat"

// SWATMain runs the swat command, and returns its exit status.
func SWATMain(args []string) int {
	s := newSession()
	root := s.mcpCommand()
	root.Use = SWATName
	root.SetVersionTemplate(SWATName + " {{.Version}}\n")
	return s.execute(root, args)
}

func (s *session) mcpCommand() *cobra.Command {
	var opts daemon.MCPOptions
	command := &cobra.Command{
		Use: "mcp", Short: "Serve MCP on standard input and output, so that any agent can hand work over", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, stop := untilSignalled(cmd.Context(), true)
			defer stop()
			if opts.Location, opts.Config, err = s.loadConfigFor(&opts.OperationChoices); err != nil {
				return err
			}
			opts.Name, opts.Version, opts.In, opts.Out, opts.Log = cmd.Root().Name(), currentVersion(), os.Stdin, os.Stdout, s.err
			return daemon.ServeMCP(ctx, opts)
		},
	}
	command.Flags().BoolVar(&opts.Only, "mcp-only", false, "only answer, and leave the work to the daemon or another server")
	addOperationFlags(command, &opts.OperationChoices)
	return command
}

func addOperationFlags(command *cobra.Command, choices *daemon.OperationChoices) {
	command.Flags().StringVar(&choices.Runtime, "runtime", "", "the `agent` for operations: copilot, gemini, claude, codex, openclaw or command")
	command.Flags().StringVar(&choices.Notify, "notify", "", "`where` notifications go: desktop, openclaw or discord")
}

// loadConfigFor takes the choices in any letter case, as SWAT does.
func (s *session) loadConfigFor(choices *daemon.OperationChoices) (config.Location, *config.Config, error) {
	choices.Runtime, choices.Notify = strings.ToLower(choices.Runtime), strings.ToLower(choices.Notify)
	location, cfg, err := s.loadConfig()
	if err != nil {
		return location, nil, err
	}
	for _, warning := range slices.Concat(cfg.Warnings, daemon.SquadWarnings(location, cfg)) {
		s.warn(warning)
	}
	return location, cfg, choices.Check(cfg)
}

// relay is all that the program does for the agent of an operation. It reads no config and opens no database.
func relay(file string) int {
	if err := channel.Relay(context.Background(), file, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, SWATName+":", err)
		return exitFailed
	}
	return exitDone
}
