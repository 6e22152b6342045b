package chatcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/chat"
	"github.com/openswarm/openswarm/internal/chat/gateway"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/cli/terminal"
)

// UpCommand returns `openswarm up`.
func (s Commands) UpCommand() *cobra.Command {
	var flags teamFlags
	var keep string
	command := &cobra.Command{
		Use: "up [CONFIG]", Short: "Start a team's gateways in the background", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.config = append(args, flags.config)[0]
			if keep != "" {
				return s.keepGateway(cmd.Context(), flags, keep)
			}
			return s.up(cmd.Context(), flags)
		},
	}
	flags.addTo(command)
	command.Flags().StringVar(&keep, "keep", "", "stay as the keeper of this agent's gateway")
	command.Flags().Lookup("keep").Hidden = true
	return command
}

func (s Commands) up(ctx context.Context, flags teamFlags) error {
	t, place, err := s.loadTeam(flags)
	if err != nil {
		return err
	}
	if len(t.OfKind(team.KindWorkspace)) == 0 {
		s.Out.Printf("No agent of this team has a workspace, so there is nothing to start. " +
			"`openswarm chat` opens the chat.\n")
		return nil
	}
	if err := s.clearToRun(t, place, flags.trust); err != nil {
		return err
	}
	ctx, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	connections, earlier := chat.Connect(t, place), gateway.List(place.Home)
	err = startGateways(ctx, s.console(t, false), func(ctx context.Context, agent string) (gateway.State, error) {
		state, err := connections.Gateways[agent].Detach(ctx, []string{"up", "--keep=" + agent, "--config=" + t.Path})
		if err == nil && !state.Background {
			err = errors.New("a chat has started its gateway, and will stop it; quit that chat, " +
				"and run `openswarm up` again")
		}
		return state, err
	})
	if err != nil {
		started := slices.DeleteFunc(gateway.List(place.Home), func(r gateway.Running) bool {
			return r.Config != t.Path || !r.Background || slices.Contains(earlier, r)
		})
		return errors.Join(err, s.stopGateways(context.WithoutCancel(ctx), started))
	}
	s.Out.Printf("The gateways are running. `openswarm chat` uses them, and `openswarm down` stops them.\n")
	return nil
}

// keepGateway is the process that `up` leaves behind for each gateway.
func (s Commands) keepGateway(ctx context.Context, flags teamFlags, agent string) error {
	ctx, stop := terminal.UntilSignalled(ctx, false)
	defer stop()
	place, _, err := s.here() // `up` has warned of a broken config
	if err != nil {
		return err
	}
	t, err := team.Load(flags.path(), place.Dir, place.Config.Env)
	if err != nil {
		return err
	}
	place.Background = true
	own := chat.Connect(t, place).Gateways[agent]
	if own == nil || !t.Trusted(place.Home, place.Repository) {
		return errors.New("the config has changed meanwhile; run `openswarm up` again")
	}
	return own.Keep(ctx)
}

// DownCommand returns `openswarm down`.
func (s Commands) DownCommand() *cobra.Command {
	var flags teamFlags
	var all bool
	command := &cobra.Command{
		Use: "down [CONFIG]", Short: "Stop the gateways that `up` started", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.config = append(args, flags.config)[0]
			return s.down(cmd.Context(), flags, all)
		},
	}
	flags.addConfigTo(command)
	command.Flags().BoolVar(&all, "all", false, "stop those of every team")
	return command
}

// down does not read the config, which may be broken or gone by now.
func (s Commands) down(ctx context.Context, flags teamFlags, all bool) error {
	place, _, err := s.here()
	if err != nil {
		return err
	}
	path := team.Locate(flags.path(), place.Dir)
	var ours []gateway.Running
	var others int
	for _, running := range gateway.List(place.Home) {
		switch {
		case !all && running.Config != path:
			others++
		case running.Background:
			ours = append(ours, running)
		default:
			s.Out.Printf("The gateway of @%s belongs to an open chat, and stops with it.\n", running.Agent)
		}
	}
	if len(ours) == 0 {
		s.Out.Printf("There is nothing to stop.\n")
	}
	if len(ours) == 0 && others > 0 {
		s.Out.Printf("Other teams have gateways running. `openswarm down --all` stops those that `up` started.\n")
	}
	return s.stopGateways(ctx, ours)
}

func (s Commands) stopGateways(ctx context.Context, gateways []gateway.Running) error {
	errs := make([]error, len(gateways))
	var stopping sync.WaitGroup
	for i, running := range gateways {
		stopping.Go(func() {
			if err := running.Stop(ctx); err != nil {
				errs[i] = fmt.Errorf("@%s: %w", running.Agent, err)
			} else {
				s.Out.Printf("Stopped the gateway of @%s.\n", running.Agent)
			}
		})
	}
	stopping.Wait()
	return errors.Join(errs...)
}
