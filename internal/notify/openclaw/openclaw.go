// Package openclaw is the notifier for the user's own OpenClaw gateway.
package openclaw

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	targetVariable  = "OPENCLAW_NOTIFY_TARGET"
	channelVariable = "OPENCLAW_NOTIFY_CHANNEL"
	maxReplyBytes   = 64 << 10
	timeout         = 10 * time.Second
)

// Spec returns the entry for OpenClaw's gateway in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{Name: "openclaw", Title: "OpenClaw", OpenNotifier: open, CheckNotifier: checkSettings}
}

// gateway is the user's own OpenClaw, and whom it is to tell.
type gateway struct {
	port                   int
	token, target, channel string
}

// readGateway also looks in SWAT's .env, so that its users need to set nothing anew.
func readGateway(env config.Env) (gateway, error) {
	path := filepath.Join(env["HOME"], ".openclaw", "openclaw.json")
	settings, settingsErr := harness.ReadSettings[struct {
		Gateway struct {
			Port int
			Auth struct{ Token string }
		}
	}](path)
	env, envErr := harness.ReadEnvUnder(env, filepath.Join(env["HOME"], ".swat", ".env"))
	g := gateway{
		port: settings.Gateway.Port, token: env.Expand(settings.Gateway.Auth.Token),
		target: env[targetVariable], channel: env[channelVariable],
	}
	switch err := errors.Join(settingsErr, envErr); {
	case err != nil:
		return g, fmt.Errorf("OpenClaw cannot be notified: %w", err)
	case g.port == 0 || g.token == "":
		return g, fmt.Errorf("OpenClaw cannot be notified; set gateway.port and gateway.auth.token in %s", path)
	case g.target == "" || g.channel == "":
		return g, fmt.Errorf("OpenClaw cannot be notified; set %s and %s in the .env beside the config",
			targetVariable, channelVariable)
	}
	return g, nil
}

func checkSettings(cfg *config.Config) error {
	_, err := readGateway(cfg.Env)
	return err
}

type invocation struct {
	Tool string  `json:"tool"`
	Args sending `json:"args"`
}

type sending struct {
	Action  string `json:"action"`
	Target  string `json:"target"`
	Channel string `json:"channel"`
	Message string `json:"message"`
}

// open returns the sender for the gateway on this machine. It reads the settings for each message.
func open(deps integration.Deps) outbox.Sender {
	return func(ctx context.Context, delivery outbox.Delivery) error {
		g, err := readGateway(deps.Config.Env)
		if err != nil {
			return &outbox.Error{Reason: task.Reason{Code: task.ReasonCredentials, Text: err.Error()}}
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		args := sending{Action: "send", Target: g.target, Channel: g.channel, Message: delivery.Body}
		body := bytes.NewReader(harness.Encode(invocation{Tool: "message", Args: args}))
		address := fmt.Sprintf("http://127.0.0.1:%d/tools/invoke", g.port)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, body)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+g.token)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultTransport.RoundTrip(request) // no redirect may take the token elsewhere
		if err != nil {
			return fmt.Errorf("OpenClaw's gateway cannot be reached: %w", err)
		}
		defer response.Body.Close()
		return classify(response)
	}
}

func classify(response *http.Response) error {
	var reply struct {
		OK    bool
		Error struct{ Message string }
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&reply) // any other reply is not ok
	answered := fmt.Sprintf("OpenClaw's gateway answered %s: %.200s",
		response.Status, cmp.Or(reply.Error.Message, "the message was not sent"))
	switch status := response.StatusCode; {
	case reply.OK:
		return nil
	case status == http.StatusUnauthorized:
		text := answered + ". Check gateway.auth.token in openclaw.json."
		return &outbox.Error{Reason: task.Reason{Code: task.ReasonCredentials, Text: text}}
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return errors.New(answered)
	}
	return &outbox.Error{Reason: task.Reason{Text: answered}, Final: true}
}
