package conformance_test

import (
	"fmt"

	"github.com/openswarm/openswarm/pkg/agent"
)

var (
	_      = register(gemini)
	gemini = subject{
		adapter: "gemini", model: "gemini-2.5-pro", keyVariable: "GEMINI_API_KEY",
		showsTools: true, streamsUsage: true, keepsSessions: true, namesReset: true,
		samples: samples{
			success: sample{stdout: geminiInit + `
{"type":"message","role":"user","content":"Do the task."}
{"type":"message","role":"assistant","content":"First the tests.","delta":true}
{"type":"tool_use","tool_name":"run_shell_command","parameters":{"command":"go test"}}
{"type":"message","role":"assistant","content":"Do","delta":true}
` + geminiReply("ne.").stdout},
			reply:    geminiReply,
			failures: geminiFailures,
		},
		connect: func(b *bench, url string) { b.site.Env["GOOGLE_GEMINI_BASE_URL"] = url },
		agentConfig: func(hook, mcpServer string) files {
			return files{settingsOfGemini: fmt.Sprintf(
				`{"hooksConfig":{"enabled":true},"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]},"mcpServers":{"theirs":{"command":%q}}}`, hook, mcpServer)}
		},
	}
)

const (
	settingsOfGemini = ".gemini/settings.json"
	geminiInit       = `{"type":"init","session_id":"session-1","model":"gemini-2.5-pro"}`
)

// geminiReply spends a third of its output on thoughts, which only the total shows.
func geminiReply(text string) sample {
	return sample{stdout: `{"type":"message","role":"assistant","content":"` + text + `","delta":true}
{"type":"result","status":"success","stats":{"total_tokens":360,"input_tokens":300,"cached":100,"output_tokens":40}}`}
}

func geminiFailed(message string, exitCode int) sample {
	return sample{fmt.Sprintf(geminiInit+"\n"+`{"type":"result","status":"error","error":{"message":%q}}`, message), fmt.Sprint("exit ", exitCode)}
}

var geminiFailures = map[string]failureSample{
	"a daily quota":        {sample: geminiFailed("[API Error: You have exhausted your daily quota on this model.]", 173), kind: agent.RateLimited, words: "daily quota"},
	"a quota, in words":    {sample: geminiFailed("[API Error: Quota exceeded]", 1), kind: agent.RateLimited},
	"a spending cap":       {sample: geminiFailed("Your project has exceeded its spending cap.", 173), kind: agent.BadCredentials, words: "spending cap"},
	"a key as a bad input": {sample: geminiFailed("[API Error: API key not valid. Please pass a valid API key.]", 144), kind: agent.BadCredentials, words: "Set GEMINI_API_KEY"},
	"an individual's login": {
		sample: complaining("Error authenticating: IneligibleTierError: This client is no longer supported"),
		kind:   agent.BadCredentials, words: "Set GEMINI_API_KEY",
	},
	"forbidden":                {sample: geminiFailed("[API Error: No]", 147), kind: agent.BadCredentials},
	"not logged in":            {sample: sample{then: "exit 41"}, kind: agent.BadCredentials, words: "sign in"},
	"an unknown model":         {sample: geminiFailed("[API Error: models/x is not found]", 1), kind: agent.UnknownModel, words: `"gemini-2.5-pro"`},
	"overloaded":               {sample: geminiFailed("[API Error: Busy] To increase your limits, request a quota increase", 247), kind: agent.Outage, words: "Busy"},
	"no connection":            {sample: geminiFailed("[API Error: exception TypeError: fetch failed sending request]", 1), kind: agent.Outage},
	"endless retries":          {sample: sample{geminiInit, "echo 'Attempt 3 failed with status 429. Retrying with backoff...' >&2; exec sleep 600"}, kind: agent.RateLimited, words: "429"},
	"a bad request":            {sample: geminiFailed("[API Error: The quota field is malformed]", 144), kind: agent.FailedWork, words: "malformed"},
	"too many turns":           {sample: geminiFailed("Reached max session turns", 53), kind: agent.FailedWork, words: "300 turns"},
	"an empty reply":           {sample: sample{stdout: `{"type":"error","message":"An empty response."}` + "\n" + `{"type":"result","status":"error"}`}, kind: agent.FailedWork, words: "empty response"},
	"a loop, called a success": {sample: sample{stdout: `{"type":"error","message":"Loop detected"}` + "\n" + `{"type":"result","status":"success"}`}, kind: agent.FailedWork, words: "Loop detected"},
	"a lost conversation":      {sample: sample{then: "echo 'Error resuming session: None found.' >&2; exit 42"}, kind: agent.LostSession, words: "None found"},
	"too old":                  {sample: sample{then: "echo 'Unknown arguments: skip-trust' >&2; exit 1"}, kind: agent.MissingProgram, words: "update it"},
}
