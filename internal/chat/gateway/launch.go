package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
)

// program is the one that serves a gateway.
const program = "openclaw"

// instance is a gateway that this process keeps.
type instance struct {
	state State
	stop  func()
	// exited is closed once it is gone and the lock is free. err is then set.
	exited chan struct{}
	err    error
}

// CheckProgram returns an error unless OpenClaw is installed.
func CheckProgram() error {
	if _, err := proc.Find(proc.Spec{Argv: []string{program}}); err != nil {
		return errors.New("agents with a workspace need the program openclaw, which is not on PATH; " +
			"install it with `npm install -g openclaw` on Node 24, or give them a url or an adapter instead")
	}
	return nil
}

// launch takes over lock, unless it fails.
func (g *Gateway) launch(lock *os.File) (*instance, error) {
	settingsFile := filepath.Join(g.agent.Workspace, team.OpenClawFile)
	settings, err := team.ReadGatewaySettings(settingsFile)
	if err != nil {
		return nil, fmt.Errorf("%w; correct that file", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	port, portErr := freePort(ctx)
	state := State{
		Agent: g.agent.Name, Config: g.opts.Team.Path, Background: g.opts.Background, Port: port,
		// OpenClaw prefers its settings' token to any but one on its command line, which all users can see.
		Token: cmp.Or(settings.Token(nil), g.agent.Token, rand.Text()),
	}
	g.opts.Secrets.Add(state.Token)
	log, logErr := os.OpenFile(g.dir.log(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err := cmp.Or(CheckProgram(), portErr, logErr, g.dir.record(state)); err != nil {
		stop()
		_ = log.Close() // it is empty, or was never opened
		return nil, err
	}

	own := &instance{state: state, stop: stop, exited: make(chan struct{})}
	go func() {
		defer close(own.exited)
		defer lock.Close()
		defer log.Close()
		defer g.dir.forget()
		own.err = g.opts.Runner.Run(ctx, proc.Spec{
			// The flags win over settings that would open it to other machines.
			Argv: []string{
				program, "gateway", "run", "--port", strconv.Itoa(port),
				"--bind", "loopback", "--auth", "token", "--tailscale", "off", "--allow-unconfigured",
			},
			Dir: g.agent.Workspace, Env: g.environment(settingsFile, state.Token), Stdout: log, Stderr: log,
		})
	}()
	return own, nil
}

// environment is how keys reach the gateway, so that none is copied into the project.
func (g *Gateway) environment(settingsFile, token string) []string {
	env := config.Env{}
	maps.Copy(env, g.opts.Env)
	maps.Copy(env, g.opts.Team.Keys)
	return append(env.ForChild(team.ProviderVariables()...),
		"OPENCLAW_STATE_DIR="+g.agent.Workspace, "OPENCLAW_CONFIG_PATH="+settingsFile, "OPENCLAW_GATEWAY_TOKEN="+token,
		"OPENCLAW_NO_RESPAWN=1", "OPENCLAW_NO_AUTO_UPDATE=1",
		// The gateway is to be reached from the chat alone: not from a messenger, and not announced on the network.
		"OPENCLAW_SKIP_CHANNELS=1", "OPENCLAW_DISABLE_BONJOUR=1",
	)
}

func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.Port, listener.Close()
}
