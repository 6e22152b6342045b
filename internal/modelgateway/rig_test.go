package modelgateway_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/modelgateway"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	key = "sk-made-up-key-for-tests"

	messages    = "/v1/messages"
	completions = "/v1/chat/completions"
	question    = `{"model":"claude-opus-5"}`
	// wholeReply uses 100 tokens in and 20 out, which cost a tenth of a cent.
	wholeReply = `{"model":"claude-opus-5","usage":{"input_tokens":100,"output_tokens":20}}`
)

// rig is a gateway in front of a provider of the test's own.
type rig struct {
	*modelgateway.Gateway
	tb    testing.TB
	meter *modelgateway.Meter
}

// settings are all that a test may change before the gateway opens.
type settings struct {
	modelgateway.Options
	modelgateway.MeterOptions
}

func newRig(tb testing.TB, provider http.HandlerFunc, changes ...func(*settings)) rig {
	tb.Helper()
	server := httptest.NewServer(provider)
	tb.Cleanup(server.Close)
	var s settings
	s.Upstreams, s.Refused = []modelgateway.Upstream{{URL: server.URL, Key: key}}, func(string) {}
	for _, change := range changes {
		change(&s)
	}
	s.Meter = modelgateway.NewMeter(s.MeterOptions)
	gateway, err := modelgateway.Open(tb.Context(), s.Options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(gateway.Close)
	return rig{Gateway: gateway, tb: tb, meter: s.Meter}
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func flush(w http.ResponseWriter, text string) {
	fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

// request has the token of the first endpoint.
func (r rig) request(method, path, body string) *http.Request {
	r.tb.Helper()
	request, err := http.NewRequestWithContext(r.tb.Context(), method, r.Origin+path, strings.NewReader(body))
	if err != nil {
		r.tb.Fatal(err)
	}
	request.Header.Set("X-Api-Key", r.Endpoints[0].Token)
	return request
}

// open returns the body of the reply to a request, as soon as its header has come.
func (r rig) open(path, body string) io.ReadCloser {
	r.tb.Helper()
	reply, err := http.DefaultTransport.RoundTrip(r.request(http.MethodPost, path, body))
	if err != nil {
		r.tb.Fatal(err)
	}
	return reply.Body
}

// outcome is what the program gets.
type outcome struct {
	status       int
	header, body string
	err          error
}

func send(request *http.Request) outcome {
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return outcome{err: err}
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return outcome{status: reply.StatusCode, header: fmt.Sprint(reply.Header), body: string(body), err: err}
}

func (r rig) post(path, body string) outcome {
	r.tb.Helper()
	return send(r.request(http.MethodPost, path, body))
}

// usage ends the call, and words what it has used.
func (r rig) usage() string {
	r.Close()
	return describe(r.meter.Result().Usage)
}

func describe(u agent.Usage) string {
	text := fmt.Sprintf("%d in, %d cached, %d out, $%.6g", u.InputTokens, u.CachedTokens, u.OutputTokens, u.CostUSD)
	if u.CostEstimated {
		text += ", estimated"
	}
	return text
}

func equal[Value comparable](tb testing.TB, what string, got, want Value) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// troubleKind is empty if the provider has not failed.
func (r rig) troubleKind() agent.FailureKind {
	if trouble, _ := r.meter.Trouble(); trouble != nil {
		return trouble.Kind
	}
	return ""
}
