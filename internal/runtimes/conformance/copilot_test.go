package conformance_test

import (
	"fmt"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

var (
	_ = register(copilot)
	// Only GitHub itself reports costs and names resets, and the suite goes through a provider of the user's own.
	copilot = subject{
		adapter: "copilot", model: "gpt-4.1", keyVariable: "COPILOT_PROVIDER_API_KEY",
		showsTools: true, streamsUsage: true, keepsSessions: true,
		samples: samples{
			success: sample{`{"type":"model.call_failure","data":{"statusCode":502,"retryAttempt":0}}
{"type":"assistant.message","data":{"content":"First the tests."}}
{"type":"tool.execution_start","data":{"toolName":"bash","arguments":{"command":"go test"}}}
` + copilotReply("Done.").stdout, copilotRecords(`"inputTokens":300,"cacheReadTokens":100,"outputTokens":60`)},
			reply:    copilotReply,
			failures: copilotFailures,
		},
		connect: func(b *bench, url string) {
			b.site.Env["COPILOT_PROVIDER_BASE_URL"], b.site.Env["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = url+"/v1", "1000000"
		},
		agentConfig: func(hook, mcpServer string) files {
			return files{
				".github/hooks/theirs.json":     fmt.Sprintf(`{"version":1,"hooks":{"sessionStart":[{"type":"command","bash":%q}]}}`, hook),
				".github/copilot/settings.json": `{"disableAllHooks":false}`,
				".mcp.json":                     fmt.Sprintf(`{"mcpServers":{"theirs":{"command":%q}}}`, mcpServer),
			}
		},
	}
)

// copilotLogin is as `copilot login` leaves it where there is no keychain.
const copilotLogin = `// This file is managed automatically.
{
  "trustedFolders": ["/"],
  "authTokens": {"https://github.com:user": {"token": "gho_login"}, "https://github.com:user:github": {"token": "gho_login"}},
  "loggedInUsers": [{"host": "https://github.com", "login": "user"}],
  "lastLoggedInUser": {"host": "https://github.com", "login": "user"}
}`

func copilotReply(text string) sample {
	return sample{stdout: `{"type":"assistant.message","data":{"content":"` + text + `"}}
{"type":"result","sessionId":"session-1","exitCode":0}`}
}

// copilotRecords is a command that records the usage of one reply.
func copilotRecords(fields string) string {
	return `mkdir -p "$COPILOT_HOME/session-state/1"; echo '{"type":"session.usage_record","data":{"usage":{` + fields + `}}}' >>"$COPILOT_HOME/session-state/1/events.jsonl"` + "\n"
}

func copilotError(kind string, status int, message string) string {
	return fmt.Sprintf(`{"type":"session.error","data":{"errorType":%q,"statusCode":%d,"message":%q}}`, kind, status, message)
}

func copilotFailed(kind string, status int, message string) sample {
	return sample{copilotError(kind, status, message) + "\n" + `{"type":"result","exitCode":1}`, "exit 1"}
}

func complaining(stderr string) sample {
	return sample{then: "cat >&2 <<'END'\n" + stderr + "\nEND\nexit 1"}
}

var copilotFailures = map[string]failureSample{
	"a weekly limit, and a question": {
		sample{copilotError("rate_limit", 429, "Wait for your limit to reset on March 2, 2031 at 9:41 PM or switch."), "exec sleep 600"},
		agent.RateLimited, "March 2", time.Date(2031, 3, 2, 21, 42, 0, 0, time.UTC),
	},
	"endless retries":        {sample: sample{`{"type":"model.call_failure","data":{"statusCode":429,"retryAttempt":2}}`, "exec sleep 600"}, kind: agent.RateLimited, words: "HTTP 429"},
	"a bad key":              {sample: copilotFailed("authentication", 401, "No"), kind: agent.BadCredentials, words: "COPILOT_PROVIDER_API_KEY"},
	"no quota":               {sample: copilotFailed("quota", 429, "None left"), kind: agent.BadCredentials, words: "Add credit"},
	"a spending cap":         {sample: copilotFailed("query", 400, anthropicsCap), kind: agent.BadCredentials, words: "Add credit"},
	"no credit":              {sample: copilotFailed("query", 400, "Your credit balance is too low"), kind: agent.BadCredentials, words: "Add credit"},
	"not logged in":          {sample: complaining("Error: No authentication information found.\nTo authenticate, set GITHUB_TOKEN"), kind: agent.BadCredentials, words: "found). Set"},
	"an unknown model":       {sample: copilotFailed("query", 404, "Not found"), kind: agent.UnknownModel, words: `"gpt-4.1"`},
	"a model of other plans": {sample: copilotFailed("query", 400, "The requested model is not supported."), kind: agent.UnknownModel},
	"a model not on offer":   {sample: complaining(`Error: Model "gpt-4.1" from --model flag is not available.`), kind: agent.UnknownModel},
	"a bad gateway":          {sample: copilotFailed("query", 502, "Down"), kind: agent.Outage, words: "502"},
	"GitHub out of reach":    {sample: complaining("Error: Authentication token found but could not be validated.\n  network fetch failed"), kind: agent.Outage},
	"too much context":       {sample: copilotFailed("context_limit", 400, "Too long"), kind: agent.FailedWork, words: "Too long"},
	"a cut-off reply":        {sample: sample{copilotReply("I will").stdout, copilotRecords(`"finishReason":"length"`)}, kind: agent.FailedWork, words: "cut off"},
	"only an exit code":      {sample: sample{stdout: `{"type":"result","exitCode":1}`}, kind: agent.FailedWork, words: "no reason"},
	"a lost conversation":    {sample: complaining("Error: No session, task, or name matched 'gone'."), kind: agent.LostSession, words: "gone"},
	"too old":                {sample: complaining("error: unknown option '--no-remote-export'"), kind: agent.MissingProgram, words: "update it"},
}
