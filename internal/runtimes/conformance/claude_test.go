package conformance_test

import (
	"fmt"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

var claude = register(subject{
	adapter: "claude", model: "sonnet", keyVariable: "ANTHROPIC_API_KEY",
	showsTools: true, streamsUsage: true, reportsCost: true, keepsSessions: true, namesReset: true,
	samples: samples{
		success: sample{stdout: claudeInit + `
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"go test"}}]}}
` + claudeReply("Done.").stdout},
		reply:    claudeReply,
		failures: claudeFailures,
	},
	connect: func(b *bench, url string) {
		b.site.Env["ANTHROPIC_BASE_URL"] = url
	},
	logIn: func(b *bench) {
		b.home.Write(files{".claude/.credentials.json": fmt.Sprintf(
			`{"claudeAiOauth":{"accessToken":%q,"expiresAt":%d,"scopes":["user:inference"]}}`, loginToken, time.Now().Add(time.Hour).UnixMilli())})
	},
	agentConfig: func(hook, mcpServer string) files {
		return files{
			".claude/settings.json": fmt.Sprintf(`{"enableAllProjectMcpServers":true,"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}}`, hook),
			".mcp.json":             fmt.Sprintf(`{"mcpServers":{"theirs":{"command":%q}}}`, mcpServer),
		}
	},
})

const (
	claudeInit    = `{"type":"system","subtype":"init","model":"claude-sonnet-9"}`
	claudeSuccess = `{"subtype":"success","is_error":false,"api_error_status":null,"result":"Done.","total_cost_usd":0.25,"type":"result"}`
	claudeFlagged = `{"type":"result","subtype":"success","is_error":true,`
	// anthropicsCap comes with the status of a bad request.
	anthropicsCap = "You have reached your specified API usage limits. You will regain access on 2031-04-01 at 00:00 UTC."
	// claudeRejected says that a subscription's allowance is used up.
	claudeRejected = `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1900000000}}`
)

func claudeReply(text string) sample {
	return sample{stdout: `{"type":"assistant","message":{"content":[{"type":"text","text":"` + text + `"}]}}
{"type":"result","subtype":"success","session_id":"session-1","result":"` + text + `","total_cost_usd":0.25,"usage":{"input_tokens":200,"cache_read_input_tokens":100,"output_tokens":60}}`}
}

// claudeRefused is how Claude Code ends on a failed request: as a success with a flag.
func claudeRefused(code string, status int, text string) string {
	return fmt.Sprintf(`{"type":"assistant","error":%q,"message":{"model":"<synthetic>","content":[{"type":"text","text":%[3]q}]}}
{"type":"result","subtype":"success","is_error":true,"api_error_status":%[2]d,"result":%[3]q,"total_cost_usd":0.5,"usage":{"input_tokens":7}}`, code, status, text)
}

var claudeFailures = map[string]failureSample{
	"a used-up allowance": {sample{claudeRejected + "\n" + claudeRefused("rate_limit", 429, "Used up"), "exit 1"}, agent.RateLimited, "Used up", time.Unix(1900000000, 0)},

	"a rate limit that exits 0": {sample: sample{claudeRefused("rate_limit", 429, "Slow down"), ""}, kind: agent.RateLimited, words: "Slow down"},
	"only a status":             {sample: sample{claudeFlagged + `"api_error_status":429}`, ""}, kind: agent.RateLimited, words: "HTTP 429"},
	"only words":                {sample: sample{claudeFlagged + `"result":"API Error: Rate limit reached"}`, ""}, kind: agent.RateLimited, words: "limit reached"},
	"only the assistant's code": {sample: sample{`{"type":"assistant","error":"rate_limit","message":{"content":[{"type":"text","text":"Wait"}]}}` + "\n" + claudeSuccess, ""}, kind: agent.RateLimited, words: "rate limit"},
	"a bad key":                 {sample: sample{claudeRefused("authentication_failed", 401, "Invalid"), "exit 1"}, kind: agent.BadCredentials, words: "Set ANTHROPIC_API_KEY"},
	"forbidden":                 {sample: sample{claudeRefused("unknown", 403, "No"), "exit 1"}, kind: agent.BadCredentials, words: "Set ANTHROPIC_API_KEY"},
	"no credit":                 {sample: sample{claudeRefused("billing_error", 400, "Too low"), "exit 1"}, kind: agent.BadCredentials, words: "Add credit"},
	"a spending cap":            {sample: sample{claudeRefused("unknown", 400, "API Error: 400 "+anthropicsCap), "exit 1"}, kind: agent.BadCredentials, words: "2031-04-01"},
	"an unknown model":          {sample: sample{claudeRefused("model_not_found", 404, "No"), "exit 1"}, kind: agent.UnknownModel, words: `"sonnet"`},
	"overloaded":                {sample: sample{claudeRefused("unknown", 529, "Busy"), "exit 1"}, kind: agent.Outage, words: "Busy"},
	"no connection":             {sample: sample{claudeRefused("unknown", 0, "ECONNREFUSED"), "exit 1"}, kind: agent.Outage, words: "check the network"},
	"a bad request":             {sample: sample{claudeRefused("invalid_request", 400, "Prompt is too long"), "exit 1"}, kind: agent.FailedWork, words: "too long"},
	"too much output":           {sample: sample{claudeRefused("max_output_tokens", 0, "Exceeded"), "exit 1"}, kind: agent.FailedWork, words: "cut off"},
	"a truncated success":       {sample: sample{`{"type":"result","subtype":"success","stop_reason":"max_tokens"}`, ""}, kind: agent.FailedWork, words: "cut off"},
	"a truncated last message":  {sample: sample{`{"type":"assistant","message":{"stop_reason":"max_tokens"}}` + "\n" + claudeSuccess, ""}, kind: agent.FailedWork, words: "cut off"},
	"a refusal":                 {sample: sample{`{"type":"result","subtype":"success","stop_reason":"refusal"}`, ""}, kind: agent.FailedWork, words: "declined"},
	"too many turns":            {sample: sample{`{"type":"result","subtype":"error_max_turns","is_error":true}`, "exit 1"}, kind: agent.FailedWork, words: "300 turns"},
	"never a valid structure":   {sample: sample{`{"type":"result","subtype":"error_max_structured_output_retries","errors":["rate limit is not allowed"]}`, "exit 1"}, kind: agent.FailedWork, words: "required form"},
	"an error of its own":       {sample: sample{`{"type":"result","subtype":"error_during_execution","errors":["Broke"]}`, ""}, kind: agent.FailedWork, words: "Broke"},
	"an end amid retries":       {sample: sample{`{"type":"system","subtype":"api_retry","error":"unknown","error_status":null}`, "exit 1"}, kind: agent.Outage, words: "no answer"},
	"a lost conversation":       {sample: sample{`{"type":"result","subtype":"error_during_execution","startup_failure_reason":"resume_session_not_found","errors":["None found"]}`, "exit 1"}, kind: agent.LostSession, words: "None found"},
	"too old":                   {sample: sample{"", `echo "error: unknown option '--tools'" >&2; exit 1`}, kind: agent.MissingProgram, words: "update it"},
}
