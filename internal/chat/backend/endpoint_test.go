package backend_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/chat/backend"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/pkg/agent"
)

type steps struct{ strings.Builder }

func (s *steps) Wrote(piece string) { s.WriteString("<" + piece + ">") }
func (s *steps) Used(tool string)   { s.WriteString("[" + tool + "]") }

// ask returns the steps and the reply, or else the error. The agent's URL is a path on the server.
func ask(t *testing.T, member team.Agent, serve http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(serve)
	defer server.Close()
	member.URL = server.URL + member.URL
	var seen steps
	endpoint := backend.NewEndpoint(member, nil, &backend.Env{Config: &config.Config{}, Meter: &recordingMeter{}})
	reply, err := endpoint.Reply(t.Context(), []session.Message{{Role: session.User, Content: "Hi"}}, &seen)
	if err != nil {
		return "error: " + err.Error()
	}
	return seen.String() + " " + reply
}

func TestOnlyAWholeStreamIsAReply(t *testing.T) {
	const (
		piece = `data: {"choices":[{"delta":{"content":"Hi"}}]}` + "\n\n"
		tool  = `data: {"choices":[{"delta":{"content":null,"tool_calls":[{"function":{"name":"exec"}},{"function":{"arguments":"{}"}}]}}]}` + "\n\n"
		done  = "data: [DONE]\n\n"
	)
	finish := func(reason string) string {
		return `data: {"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}` + "\n\n"
	}
	for body, want := range map[string]string{
		piece + tool + piece + done: "<Hi>[exec]<Hi> HiHi",
		piece + finish("stop"):      "<Hi> Hi",
		": ping\r\n\r\n" +
			strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(piece+"data: {\"choices\":[]}\n\n"+
				done): "<Hi> Hi",
		"{\n\"choices\": [{\"message\": {\"content\": \"Hi\"}}]\n}": "<Hi> Hi",

		"":                              "error: the reply was cut off",
		piece:                           "error: the reply was cut off",
		piece + `data: {"choi`:          "error: the reply was cut off",
		piece + finish("length") + done: "error: the reply was cut off at the model's token limit",
		piece + `data: {"error":{"message":"Overloaded"}}` + "\n\n" +
			done: "error: the server reported an error (Overloaded)",
		piece + "event: error\n" + `data: {"message":"Overloaded"}` + "\n\n" +
			done: "error: the server reported an error (Overloaded)",
		`{"error":"No such model"}`: "error: the server reported an error (No such model)",
		"<html>Welcome</html>":      "error: the answer is not a chat completion",
		strings.Replace(piece, "Hi", strings.Repeat("x", 1<<20+1), 1): "error: the reply is longer than 1 MiB",
	} {
		got := ask(t, team.Agent{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		if !strings.HasPrefix(got, want) {
			t.Errorf("%.200q: got %.200q, want %q", body, got, want)
		}
	}
}

func TestTheRequest(t *testing.T) {
	const rest = `","messages":[{"role":"user","content":"Hi"}],"stream":true,"stream_options":{"include_usage":true}}`
	for want, agent := range map[string]team.Agent{
		`/v1/chat/completions||{"model":"default` + rest: {URL: "/v1/"},
		`/v1/chat/completions|Bearer key|{"model":"m` + rest: {
			URL: "/v1/chat/completions", Model: "m", Token: "key",
		},
		`/v1/chat/completions?v=1||{"model":"default` + rest:      {URL: "/v1?v=1"},
		`/v1/chat/completions||x/y{"model":"openclaw/main` + rest: {URL: "/v1", Target: "openclaw/main", Model: "x/y"},
	} {
		got := make(chan string, 1)
		ask(t, agent, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got <- fmt.Sprintf("%s|%s|%s%s", r.URL, r.Header.Get("Authorization"), r.Header.Get("X-Openclaw-Model"),
				body)
		})
		if got := <-got; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARefusalSaysWhatToDo(t *testing.T) {
	for _, c := range []struct {
		status int
		agent  team.Agent
		want   string
	}{
		{
			401,
			team.Agent{Token: "the-key", TokenSource: "GROQ_API_KEY"},
			"([redacted] is wrong). It refused the key from GROQ_API_KEY",
		},
		{401, team.Agent{KeyVariable: "GROQ_API_KEY"}, "Set GROQ_API_KEY"},
		{401, team.Agent{}, "set the agent's token"},
		{404, team.Agent{}, "usually ends in /v1"},
		{404, team.Agent{Target: "openclaw"}, "chatCompletions.enabled"},
		{400, team.Agent{}, "maxHistoryChars"},
		{429, team.Agent{}, "Wait and ask again"},
		{307, team.Agent{}, `Redirects are not followed; if you trust "/elsewhere"`},
	} {
		got := ask(t, c.agent, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, `{"error": {"message": "the-key is wrong"}}`)
		})
		if !strings.Contains(got, c.want) {
			t.Errorf("%d: got %q, want %q", c.status, got, c.want)
		}
	}
}

// recordingMeter notes what the last call used.
type recordingMeter struct{ usage agent.Usage }

func (b *recordingMeter) Charge(ctx context.Context, _ team.Agent, call backend.Call) (agent.Result, error) {
	result, err := call(ctx, agent.Request{})
	b.usage = result.Usage
	return result, err
}

func TestALocalModelIsFreeButNotOneBehindOpenClaw(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"choices":[],"usage":{"prompt_tokens":100000}}`+"\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	for member, want := range map[team.Agent]string{
		{Model: "llama"}: "$0.00",
		{Target: "openclaw/main", Model: "anthropic/claude-opus-5"}: "$0.50",
		{Target: "openclaw/main"}:                                   "an estimated $1.00",
	} {
		var meter recordingMeter
		member.URL = server.URL
		endpoint := backend.NewEndpoint(member, nil, &backend.Env{Config: &config.Config{}, Meter: &meter})
		_, err := endpoint.Reply(t.Context(), []session.Message{{Role: session.User, Content: "Hi"}}, &steps{})
		if err != nil || meter.usage.Cost() != want {
			t.Errorf("%+v cost %s (%v), want %s", member, meter.usage, err, want)
		}
	}
}
