package claude_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

// failedRequest is how Claude Code ends on one: as a success with a flag.
func failedRequest(code string, status int, text string) string {
	return fmt.Sprintf(`{"type":"assistant","error":%q,"message":{"model":"<synthetic>","content":[{"type":"text","text":%[3]q}]}}
{"type":"result","subtype":"success","is_error":true,"api_error_status":%[2]d,"result":%[3]q,"total_cost_usd":0.5,"usage":{"input_tokens":7}}`, code, status, text)
}

func TestFailures(t *testing.T) {
	const flagged = `{"type":"result","subtype":"success","is_error":true,`
	for name, test := range map[string]struct {
		stream, then string
		kind         agent.FailureKind
		words        string
	}{
		"a rate limit that exits 0": {failedRequest("rate_limit", 429, "Slow down"), "", agent.RateLimited, "Slow down"},
		"only a status":             {flagged + `"api_error_status":429}`, "", agent.RateLimited, "HTTP 429"},
		"only words":                {flagged + `"result":"API Error: Rate limit reached"}`, "", agent.RateLimited, "limit reached"},
		"only the assistant's code": {`{"type":"assistant","error":"rate_limit","message":{"content":[{"type":"text","text":"Wait"}]}}` + "\n" + successLine, "", agent.RateLimited, "rate limit"},
		"a bad key":                 {failedRequest("authentication_failed", 401, "Invalid"), "exit 1", agent.BadCredentials, "Set ANTHROPIC_API_KEY"},
		"forbidden":                 {failedRequest("unknown", 403, "No"), "exit 1", agent.BadCredentials, "Set ANTHROPIC_API_KEY"},
		"no credit":                 {failedRequest("billing_error", 400, "Too low"), "exit 1", agent.BadCredentials, "Add credit"},
		"an unknown model":          {failedRequest("model_not_found", 404, "No"), "exit 1", agent.UnknownModel, `"sonet"`},
		"overloaded":                {failedRequest("unknown", 529, "Busy"), "exit 1", agent.Outage, "Busy"},
		"no connection":             {failedRequest("unknown", 0, "ECONNREFUSED"), "exit 1", agent.Outage, "check the network"},
		"a bad request":             {failedRequest("invalid_request", 400, "Prompt is too long"), "exit 1", agent.FailedWork, "too long"},
		"too much output":           {failedRequest("max_output_tokens", 0, "Exceeded"), "exit 1", agent.FailedWork, "cut off"},
		"a truncated success":       {`{"type":"result","subtype":"success","stop_reason":"max_tokens"}`, "", agent.FailedWork, "cut off"},
		"a truncated last message":  {`{"type":"assistant","message":{"stop_reason":"max_tokens"}}` + "\n" + successLine, "", agent.FailedWork, "cut off"},
		"a refusal":                 {`{"type":"result","subtype":"success","stop_reason":"refusal"}`, "", agent.FailedWork, "declined"},
		"too many turns":            {`{"type":"result","subtype":"error_max_turns","is_error":true}`, "exit 1", agent.FailedWork, "300 turns"},
		"never a valid structure":   {`{"type":"result","subtype":"error_max_structured_output_retries","errors":["rate limit is not allowed"]}`, "exit 1", agent.FailedWork, "required form"},
		"an error of its own":       {`{"type":"result","subtype":"error_during_execution","errors":["Broke"]}`, "", agent.FailedWork, "Broke"},
		"a success that exits 3":    {successLine, "exit 3", agent.FailedWork, "exit status 3"},
		"no result":                 {"", "", agent.FailedWork, "without a result"},
		"half a result":             {successLine[:60], "echo out of memory >&2; kill -9 $$", agent.FailedWork, "out of memory"},
		"an end amid retries":       {`{"type":"system","subtype":"api_retry","error":"unknown","error_status":null}`, "exit 1", agent.Outage, "no answer"},
		"too old":                   {"", `echo "error: unknown option '--tools'" >&2; exit 1`, agent.MissingProgram, "update it"},
		"a broken launcher":         {"", "exec ./gone", agent.MissingProgram, "update it"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := newFakeClaude(t, test.then, initLine, test.stream).run(t.Context(), agent.Request{Model: "sonet"})
			_ = wantFailure(t, err, test.kind, test.words)
		})
	}
}

func TestRateLimitHasItsResetAndUsage(t *testing.T) {
	const rejected = `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1900000000}}`
	got, err := newFakeClaude(t, "exit 1", initLine, rejected, failedRequest("rate_limit", 429, "Used up")).run(t.Context(), agent.Request{})
	if reset := wantFailure(t, err, agent.RateLimited, "Used up").ResetAt; reset.Unix() != 1900000000 {
		t.Errorf("ResetAt = %v, want the event's", reset)
	}
	if got.Model != "claude-sonnet-9" || got.Usage != (agent.Usage{InputTokens: 7, CostUSD: 0.5, CostKnown: true}) {
		t.Errorf("got %+v, want the model and what it cost", got)
	}

	// With paid extra usage, the call goes through all the same.
	if got := newFakeClaude(t, "", rejected, successLine).mustRun(agent.Request{}); got.Text != "Done." {
		t.Errorf("got %+v, want the result", got)
	}
}

func TestTimeouts(t *testing.T) {
	for words, req := range map[string]agent.Request{
		"raise the role's timeoutMs": {Timeout: 100 * time.Millisecond},
		"without output":             {Silence: 100 * time.Millisecond},
	} {
		got, err := newFakeClaude(t, "exec sleep 600", initLine).run(t.Context(), req)
		_ = wantFailure(t, err, agent.FailedWork, words)
		if got.Usage.CostKnown {
			t.Errorf("usage = %+v, want an unknown cost", got.Usage)
		}
	}
}

func TestMissingProgram(t *testing.T) {
	c := newFakeClaude(t, "")
	t.Setenv("PATH", t.TempDir())
	_, err := c.run(t.Context(), agent.Request{})
	_ = wantFailure(t, err, agent.MissingProgram, "npm install")
}
