package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/openswarm/openswarm/internal/chat/gateway"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/modelgateway"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	maxErrorBytes  = 64 << 10
	maxErrorLength = 300
)

// Endpoint is an agent behind OpenAI's Chat Completions API.
type Endpoint struct {
	agent team.Agent
	// gateway is nil unless the agent has a workspace.
	gateway   *gateway.Gateway
	env       *Env
	transport *http.Transport
}

var _ Backend = (*Endpoint)(nil)

// NewEndpoint returns the backend of an agent at its URL or, if that is not nil, on its own gateway.
func NewEndpoint(member team.Agent, own *gateway.Gateway, env *Env) *Endpoint {
	transport := modelgateway.NewTransport(env.Config.Env)
	return &Endpoint{agent: member, gateway: own, env: env, transport: transport}
}

// Prepare implements [Backend].
func (e *Endpoint) Prepare(ctx context.Context) error {
	if e.gateway == nil {
		return nil
	}
	state, err := e.gateway.Ready(ctx)
	e.agent.URL, e.agent.Token, e.agent.TokenSource = state.URL(), state.Token, "the gateway's start"
	return err
}

type completionRequest struct {
	Model    string            `json:"model"`
	Messages []session.Message `json:"messages"`
	Stream   bool              `json:"stream"`
}

// Reply implements [Backend].
func (e *Endpoint) Reply(ctx context.Context, messages []session.Message, progress Progress) (string, error) {
	ask := func(ctx context.Context, req agent.Request) (agent.Result, error) {
		options := modelgateway.MeterOptions{Pricing: e.env.Config.Pricing, OnUsage: req.OnUsage}
		if e.agent.Target != "" { // OpenClaw's gateway is local, but its model is not
			options.ForwardsTo = cmp.Or(e.agent.Model, e.agent.Target)
		}
		meter := modelgateway.NewMeter(options)
		text, err := e.complete(ctx, meter.ChatTransport(e.transport), messages, progress)
		result := meter.Result()
		result.Text = text
		return result, err
	}
	result, err := e.env.Meter.Charge(ctx, e.agent, ask)
	return result.Text, err
}

func (e *Endpoint) complete(
	ctx context.Context, transport http.RoundTripper, messages []session.Message, progress Progress,
) (string, error) {
	request, err := e.request(ctx, messages)
	if err != nil {
		return "", err
	}
	client := http.Client{
		Transport: transport,
		// A redirect would take the key and the conversation to an address that the user never named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "", fmt.Errorf("cannot reach %s: %w. %s", request.URL.Host, failed.Err, e.adviceWhenUnreachable())
	} else if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", e.refusal(response)
	}
	return readCompletion(response.Body, progress)
}

func (e *Endpoint) request(ctx context.Context, messages []session.Message) (*http.Request, error) {
	body, encodeErr := json.Marshal(completionRequest{
		Model: cmp.Or(e.agent.Target, e.agent.Model, "default"), Messages: messages, Stream: true,
	})
	address, addressErr := url.JoinPath(strings.TrimSuffix(e.agent.URL, "/chat/completions"), "chat/completions")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err := errors.Join(encodeErr, addressErr, err); err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.agent.Token != "" {
		request.Header.Set("Authorization", "Bearer "+e.agent.Token)
	}
	if e.agent.Target != "" && e.agent.Model != "" {
		request.Header.Set("X-Openclaw-Model", e.agent.Model)
	}
	return request, nil
}

func (e *Endpoint) adviceWhenUnreachable() string {
	switch e.agent.Kind {
	case team.KindWorkspace:
		return "Ask again, which restarts its gateway if need be"
	case team.KindGateway:
		return "Start your gateway with `openclaw gateway run`, or give the agent a url, a workspace or an adapter"
	default:
		return "Check the agent's url, and that the server is running"
	}
}

func (e *Endpoint) refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status says enough without it
	said := errorIn(body)
	if e.agent.Token != "" {
		said = strings.ReplaceAll(said, e.agent.Token, "[redacted]")
	}
	said = markdown.Line(said, maxErrorLength)
	if said != "" {
		said = " (" + said + ")"
	}
	return fmt.Errorf("%s answered %d%s. %s", response.Request.URL.Host, response.StatusCode, said,
		e.adviceFor(response))
}

func (e *Endpoint) adviceFor(response *http.Response) string {
	switch status, a := response.StatusCode, e.agent; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return adviceOnToken(a)
	case status == http.StatusNotFound && a.Target != "":
		return gateway.AdviceWithoutAPI
	case status == http.StatusNotFound:
		return "Check the agent's model, and its url, which usually ends in /v1"
	case status == http.StatusTooManyRequests || status == http.StatusPaymentRequired:
		return "Wait and ask again, or check your quota with the provider"
	case status >= http.StatusInternalServerError:
		return "Ask again in a moment"
	case status >= http.StatusBadRequest:
		return "Check the agent's model; if the conversation is too long for it, lower maxHistoryChars"
	}
	return fmt.Sprintf("Redirects are not followed; if you trust %q, put it in the agent's url",
		response.Header.Get("Location"))
}

func adviceOnToken(a team.Agent) string {
	switch {
	case a.Token != "":
		return "It refused the key from " + a.TokenSource + "; correct that, and start the chat again"
	case a.KeyVariable != "":
		return "Set " + a.KeyVariable + " in the environment or in .env, or set the agent's token"
	}
	return "No key variable belongs to this address, so none was sent; set the agent's token in the config"
}
