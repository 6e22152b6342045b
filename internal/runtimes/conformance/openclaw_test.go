package conformance_test

import (
	"fmt"
	"os"

	"github.com/openswarm/openswarm/pkg/agent"
)

var (
	_ = register(openClaw)
	// It shows the names of tools, but not what they are used on.
	openClaw = subject{
		adapter: "openclaw", model: "openai/own-model", keyVariable: "OPENAI_API_KEY", reportsCost: true, namesReset: true,
		samples: samples{success: openClawReply("Done."), reply: openClawReply, failures: openClawFailures},
		connect: func(b *bench, url string) {
			b.home.Write(files{settingsOfOpenClaw: fmt.Sprintf(`{models: {providers: {openai: {baseUrl: '%s/v1', api: 'openai-completions', models: [
				{id: 'own-model', name: 'Own', contextWindow: 1000000, cost: {input: 1, output: 5, cacheRead: 0, cacheWrite: 0}}, // per million
			]}}}}`, url)})
		},
		agentConfig: func(string, string) files { return nil },
	}
)

const settingsOfOpenClaw = ".openclaw/openclaw.json"

func openClawReply(text string) sample {
	return sample{stdout: `{
  "status": "ok",
  "final": "` + text + `",
  "usage": {
    "input": 150, "cacheRead": 100, "cacheWrite": 50, "output": 60
  },
  "costUsd": 0.25,
  "model": "own-model"
}`}
}

func openClawFailed(message string) sample {
	return sample{fmt.Sprintf(`{"status":"error","model":null,"error":{"message":%q}}`, message), "exit 1"}
}

// openClawRefusal is a command that reports the provider's own words.
func openClawRefusal(words string) string {
	return "echo '[agent/embedded] embedded run agent end: runId=1 isError=true model=m provider=p error=It failed. rawError=" + words + "' >&2\n"
}

func openClawRefused(words string) sample {
	return sample{openClawFailed("It failed.").stdout, openClawRefusal(words) + "exit 1"}
}

var openClawFailures = map[string]failureSample{
	"a rate limit":      {sample: openClawRefused("429 Slow down"), kind: agent.RateLimited, words: "Slow down"},
	"no credit":         {sample: openClawRefused("429 You exceeded your current quota"), kind: agent.BadCredentials, words: "credit"},
	"a spending cap":    {sample: openClawRefused("400 " + anthropicsCap), kind: agent.BadCredentials, words: "2031-04-01"},
	"a bad key":         {sample: openClawRefused("401 No"), kind: agent.BadCredentials, words: "set OPENAI_API_KEY"},
	"only its summary":  {sample: openClawFailed("Authentication failed (provider returned HTTP 401)."), kind: agent.BadCredentials},
	"no key":            {sample: openClawFailed(`No API key found for provider "openai".`), kind: agent.BadCredentials},
	"an unknown model":  {sample: openClawFailed("Unknown model: openai/own-model"), kind: agent.UnknownModel, words: `"openai/own-model"`},
	"a bad gateway":     {sample: openClawRefused("502 The rate limiter is down"), kind: agent.Outage, words: "502"},
	"no connection":     {sample: openClawRefused("Connection error."), kind: agent.Outage},
	"a bad request":     {sample: openClawRefused("400 The network field is malformed"), kind: agent.FailedWork, words: "malformed"},
	"a cut-off reply":   {sample: sample{openClawReply("I will").stdout, "echo '[agents/agent-command] [agent] run 1 ended with stopReason=length' >&2"}, kind: agent.FailedWork, words: "cut off"},
	"no folder to lock": {sample: openClawFailed(fmt.Sprintf("EACCES: /tmp/openclaw-state-locks-%d", os.Getuid())), kind: agent.MissingProgram, words: "sandbox.write"},
	"no file to lock":   {sample: openClawFailed("failed to acquire gateway state ownership | unable to open database file | ERR_SQLITE_ERROR"), kind: agent.MissingProgram, words: "sandbox.write"},
	"too old":           {sample: complaining("error: unknown option '--code-mode=direct'"), kind: agent.MissingProgram, words: "update it"},
}
