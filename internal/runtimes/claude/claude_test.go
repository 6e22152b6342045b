package claude_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/pkg/agent"
)

func TestArguments(t *testing.T) {
	for name, test := range map[string]struct {
		req          agent.Request
		want, absent []string
	}{
		"worker": {
			req:    agent.Request{Role: "worker"},
			want:   []string{"--permission-mode=acceptEdits", "--allowedTools=Bash", "--setting-sources=user", "--strict-mcp-config", "--max-turns=300"},
			absent: []string{"--model", "--json-schema"},
		},
		"reviewer": {
			req:    agent.Request{Role: "reviewer", ReadOnly: true, Schema: []byte(`{"type": "object"}`)},
			want:   []string{"--permission-mode=dontAsk", "--tools=Read,Grep,Glob", `--json-schema={"type": "object"}`},
			absent: []string{"--model", "--allowedTools"},
		},
		"draft":               {req: agent.Request{Role: "draft"}, want: []string{"--model=haiku"}},
		"draft with a model":  {req: agent.Request{Role: "draft", Model: "opus"}, want: []string{"--model=opus"}, absent: []string{"--model=haiku"}},
		"a model like a flag": {req: agent.Request{Model: "--bare x"}, want: []string{"--model=--bare x"}, absent: []string{"--bare"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newFakeClaude(t, "", successLine)
			c.mustRun(test.req)
			args := c.recorded("args")
			for _, want := range test.want {
				if !slices.Contains(args, want) {
					t.Errorf("%q lacks %q", args, want)
				}
			}
			for _, absent := range test.absent {
				if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, absent) }) {
					t.Errorf("%q has %q", args, absent)
				}
			}
		})
	}
}

func TestLargePromptArrivesWhole(t *testing.T) {
	c := newFakeClaude(t, "", successLine)
	prompt := strings.Repeat("naïve $(prompt) ", 1<<16)
	c.mustRun(agent.Request{Prompt: prompt})
	if got := c.recorded("prompt")[0]; got != prompt {
		t.Errorf("got %d bytes, want the %d that were sent", len(got), len(prompt))
	}
}

func TestResultAndProgress(t *testing.T) {
	c := newFakeClaude(t, "",
		"a warning that is not JSON", `{"type":"from_the_future","message":7}`, initLine,
		`{"type":"system","subtype":"api_retry","attempt":1,"max_retries":3,"error_status":529,"error":"server_error"}`,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"allowed_warning","resetsAt":1900000000}}`,
		`{"type":"assistant","message":{"model":"claude-opus-9","content":[{"type":"text","text":"The rate limit code is wrong."},`+
			`{"type":"tool_use","name":"Bash","input":{"pattern":7,"command":"go\ntest"}}]}}`,
		`{"type":"assistant","parent_tool_use_id":"t1","error":"server_error","message":{"model":"claude-haiku-9","content":[{"type":"text","text":"A subagent failed."}]}}`,
		`{"type":"result","subtype":"success","stop_reason":"tool_use","result":"Fixed the rate limit.","structured_output":{"ok":true},"total_cost_usd":1.5,`+
			`"permission_denials":[{"tool_name":"WebFetch"}],"usage":{"input_tokens":1,"output_tokens":2},"modelUsage":{`+
			`"claude-opus-9":{"inputTokens":1,"cacheReadInputTokens":10,"cacheCreationInputTokens":100,"outputTokens":2},"claude-haiku-9":{"inputTokens":1000,"outputTokens":20}}}`)
	got := c.mustRun(agent.Request{})

	usage := agent.Usage{InputTokens: 1111, CachedTokens: 10, OutputTokens: 22, CostUSD: 1.5, CostKnown: true}
	if got.Text != "Fixed the rate limit." || string(got.Structured) != `{"ok":true}` || got.Model != "claude-opus-9" || got.Usage != usage {
		t.Errorf("got %+v", got)
	}
	want := `Claude Code started with claude-sonnet-9.
A request failed (HTTP 529); retry 1 of 3.
The rate limit code is wrong.
> Bash go test
A subagent failed.
{"ok":true}
The agent was refused a use of WebFetch.
`
	if log := c.log.String(); log != want {
		t.Errorf("log:\n%s\nwant:\n%s", log, want)
	}
}

func TestUnansweredSchemaIsNoError(t *testing.T) {
	c := newFakeClaude(t, `printf '{"type":"result","subtype":"success","result":"No newline.","structured_output":null}'`)
	if got := c.mustRun(agent.Request{Schema: []byte(`{}`)}); got.Structured != nil || got.Text != "No newline." || got.Usage.CostKnown {
		t.Errorf("got %+v, want only the text", got)
	}
}

func TestHugeLines(t *testing.T) {
	huge := strings.Repeat("x", 10<<20)
	c := newFakeClaude(t, "", huge, `{"tool_input":"`+huge+`",`+successLine[1:])
	if got := c.mustRun(agent.Request{}); got.Text != "Done." || got.Usage.CostUSD != 0.25 {
		t.Errorf("got %+v, want the result", got)
	}
}

func TestLingeringProcessIsEndedAndItsResultKept(t *testing.T) {
	c := newFakeClaude(t, "sleep 600 & echo $! >child; wait", successLine)
	if got := c.mustRun(agent.Request{}); got.Text != "Done." {
		t.Errorf("got %+v, want the result", got)
	}
	child, err := strconv.Atoi(c.recorded("child")[0])
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(child, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("looking for its child gave %v, want no such process", err)
	}
}

// cancellingLog cancels a call as soon as it logs the words.
type cancellingLog struct {
	words  string
	cancel func()
}

func (l cancellingLog) Write(p []byte) (int, error) {
	if strings.Contains(string(p), l.words) {
		l.cancel()
	}
	return len(p), nil
}

func TestCancelledCallReportsItsTokens(t *testing.T) {
	message := func(id, text string) string {
		return `{"type":"assistant","message":{"id":"` + id + `","usage":{"input_tokens":5,"cache_read_input_tokens":95,"output_tokens":3},"content":[{"type":"text","text":"` + text + `"}]}}`
	}
	c := newFakeClaude(t, "exec sleep 600", initLine, message("m1", "a"), message("m1", "b"),
		`{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":40}}}`, message("m2", "last"))
	shutdown := errors.New("shutdown")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	got, err := c.run(ctx, agent.Request{Log: cancellingLog{"last", func() { cancel(shutdown) }}})
	if !errors.Is(err, shutdown) || got.Usage != (agent.Usage{InputTokens: 200, CachedTokens: 190, OutputTokens: 40}) || got.Model != "claude-sonnet-9" {
		t.Errorf("got %+v and %v, want two messages' tokens at an unknown cost, and the cause", got, err)
	}
}

func TestEscapedSecretIsHidden(t *testing.T) {
	const escaped = `pass\"wo\\rd`
	c := newFakeClaude(t, "",
		`{"type":"assistant","message":{"content":[{"type":"text","text":"It is `+escaped+`."}]}}`,
		`{"type":"result","subtype":"success","result":"It is `+escaped+`."}`)
	c.secrets.Add(`pass"wo\rd`)
	if got := c.mustRun(agent.Request{}); got.Text != "It is [redacted]." || c.log.String() != "It is [redacted].\n" {
		t.Errorf("got %q and the log %q, want the secret hidden in both", got.Text, c.log)
	}
}
