package conformance_test

import (
	"encoding/base64"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

var codex = register(subject{
	adapter: "codex", model: "gpt-5.5", keyVariable: "OPENAI_API_KEY",
	showsTools: true, streamsUsage: true, keepsSessions: true, namesReset: true,
	samples: samples{
		success: sample{stdout: codexStart + `
{"type":"error","message":"Reconnecting... 1/5 (unexpected status 502 Bad Gateway)"}
{"type":"item.started","item":{"type":"command_execution","command":"/bin/sh -c 'go test'"}}
{"type":"item.completed","item":{"type":"agent_message","text":"Nearly there."}}
` + codexReply("Done.").stdout},
		reply:    codexReply,
		failures: codexFailures,
	},
	// Through a provider of the user's own, which fails sooner than OpenAI's.
	connect: func(b *bench, url string) {
		b.home.Write(files{".codex/config.toml": fmt.Sprintf(
			"model_provider = 'own'\n[model_providers.own]\nname = 'Own'\nbase_url = '%s/v1'\nrequires_openai_auth = true\n", url)})
	},
	logIn: func(b *bench) { b.home.Write(files{".codex/auth.json": codexLogin(time.Now())}) },
	agentConfig: func(hook, mcpServer string) files {
		return files{
			".codex/hooks.json":  fmt.Sprintf(`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}}`, hook),
			".codex/config.toml": fmt.Sprintf("[mcp_servers.theirs]\ncommand = %q\nrequired = true\n", mcpServer),
		}
	},
})

// codexLogin is an auth.json that also holds a key, as older ones do.
func codexLogin(refreshed time.Time) string {
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"1"}}`))
	return fmt.Sprintf(`{"auth_mode":"chatgpt","OPENAI_API_KEY":"sk-stored-key","last_refresh":%q,
		"tokens":{"id_token":"e30.%s.c2ln","access_token":%q,"refresh_token":"first-refresh-token","account_id":"1"}}`, refreshed.Format(time.RFC3339), claims, loginToken)
}

const codexStart = `{"type":"thread.started","thread_id":"thread-1"}`

func codexReply(text string) sample {
	return sample{stdout: `{"type":"item.completed","item":{"type":"agent_message","text":"` + text + `"}}
{"type":"turn.completed","usage":{"input_tokens":300,"cached_input_tokens":100,"output_tokens":60}}`}
}

func codexFailed(message string) sample {
	return sample{fmt.Sprintf(codexStart+"\n"+`{"type":"turn.failed","error":{"message":%q}}`, message), "exit 1"}
}

var codexFailures = map[string]failureSample{
	"a used-up allowance": {
		codexFailed("You’ve hit your usage limit. Try again at Mar 2nd, 2031 9:41 PM."), agent.RateLimited, "usage limit", time.Date(2031, 3, 2, 21, 42, 0, 0, time.Local),
	},
	"too many requests":      {sample: codexFailed("exceeded retry limit, last status: 429"), kind: agent.RateLimited, words: "429"},
	"a limit amid a stream":  {sample: codexFailed("stream disconnected before completion: Rate limit reached"), kind: agent.RateLimited},
	"a bad key":              {sample: codexFailed("unexpected status 401 Unauthorized: No"), kind: agent.BadCredentials, words: "Set OPENAI_API_KEY"},
	"a stale login":          {sample: codexFailed("Your access token could not be refreshed."), kind: agent.BadCredentials, words: "codex login"},
	"no credit":              {sample: codexFailed("Quota exceeded."), kind: agent.BadCredentials, words: "Add credit"},
	"a provider's key":       {sample: codexFailed("Missing environment variable: `OWN_KEY`."), kind: agent.BadCredentials, words: "Set OWN_KEY, name it in adapters.codex.env"},
	"an unknown model":       {sample: codexFailed("The model `gpt-5.5` does not exist"), kind: agent.UnknownModel, words: `"gpt-5.5"`},
	"a model of other plans": {sample: codexFailed(`{"detail":"The 'x' model is not supported with this account."}`), kind: agent.UnknownModel},
	"a bad gateway":          {sample: codexFailed("unexpected status 502 Bad Gateway: the rate limiter is down"), kind: agent.Outage, words: "502"},
	"an end amid retries":    {sample: sample{codexStart + "\n" + `{"type":"error","message":"Reconnecting... 1/5 (Connection failed)"}`, "exit 1"}, kind: agent.Outage},
	"a cut-off reply":        {sample: codexFailed("stream disconnected before completion: Incomplete response returned"), kind: agent.FailedWork, words: "cut off"},
	"an error of its own":    {sample: codexFailed("Broke"), kind: agent.FailedWork, words: "Broke"},
	"a lost conversation":    {sample: sample{then: `echo "Error: no rollout found for thread id gone" >&2; exit 1`}, kind: agent.LostSession, words: "no rollout"},
	"too old":                {sample: sample{then: `echo "error: unexpected argument '--json'" >&2; exit 2`}, kind: agent.MissingProgram, words: "update it"},
}
