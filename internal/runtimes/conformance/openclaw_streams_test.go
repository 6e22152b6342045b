package conformance_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestOpenClawLogsItsToolsButNotItsDiagnostics(t *testing.T) {
	b := newStandIn(t, openClaw, sample{openClaw.samples.success.stdout, `echo '[diagnostic] lane enqueue: lane=main
[agent/embedded] embedded run tool start: runId=1 tool=exec toolCallId=c0' >&2`})
	b.mustRun(agent.Request{})
	b.contains("the log", b.log.String(), "> exec\n")
	b.lacks("the log", b.log.String(), "lane")
}

func TestOpenClawDoesNotWaitOutARateLimit(t *testing.T) {
	for _, played := range []sample{
		{then: openClawRefusal("429 Wait") + "echo '[agent/embedded] transient same-model retry 1/2 for p/m reason=rate_limit: delayMs=7200000' >&2; exec sleep 600"},
		openClawRefused("429 Weekly usage limit; Retry-After: 7200 seconds"),
	} {
		if _, got := newStandIn(t, openClaw, played).mustFail(agent.Request{}, agent.RateLimited, ""); time.Until(got.ResetAt).Round(time.Hour) != 2*time.Hour {
			t.Errorf("ResetAt = %v, want two hours from now", got.ResetAt)
		}
	}
}

func TestOpenClawTimesOutBeforeItIsStopped(t *testing.T) {
	b := newStandIn(t, openClaw, openClaw.samples.success)
	for timeout, want := range map[time.Duration]string{0: "--timeout=0", time.Minute: "--timeout=15", time.Hour: "--timeout=3540"} {
		if b.mustRun(agent.Request{Timeout: timeout}); !slices.Contains(b.recorded("args"), want) {
			t.Errorf("got %q for %v, want %s", b.recorded("args"), timeout, want)
		}
	}
}

func TestOpenClawGetsOnlyTheKeyOfTheChosenProvider(t *testing.T) {
	const others = `agents: {defaults: {model: 'own/usual'}}, gateway: {auth: {token: 'key-gateway'}}`
	for name, test := range map[string]struct {
		model, apiKey string
		named         []string
		want          string
	}{
		"one that it brings along": {model: "google/pro", want: "--model=google/pro key-google"},
		"the user's model":         {apiKey: `'key-inline'`, want: "--model=own/usual key-inline"},
		"the user's provider":      {model: "other", apiKey: `'${OPENAI_API_KEY}'`, want: "--model=own/other key-openai"},
		"any variable":             {apiKey: `'${OWN_KEY}'`, want: "--model=own/usual"},
		"a named variable":         {apiKey: `'${OWN_KEY}'`, named: []string{"OWN_KEY"}, want: "--model=own/usual key-own"},
		"a reference":              {apiKey: `{source: 'env', id: 'GEMINI_API_KEY'}`, want: "--model=own/usual key-google"},
		"a command":                {apiKey: `{source: 'exec', id: 'key-command'}`, want: "--model=own/usual"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newStandIn(t, openClaw, sample{
				openClaw.samples.success.stdout,
				`{ cat "$records/args"; env; cat openclaw.json; } | grep -oE -e '--model=.*|\bkey-[a-z]+' >"$records/got"`,
			})
			maps.Copy(b.site.Env, config.Env{"OPENAI_API_KEY": "key-openai", "GEMINI_API_KEY": "key-google", "OWN_KEY": "key-own"})
			b.settings.Env = test.named
			b.home.Write(files{settingsOfOpenClaw: "{" + others + ", models: {providers: {own: {apiKey: " + cmp.Or(test.apiKey, "'key-unused'") + "}}}}"})
			if _, err := b.runAsIs(t.Context(), agent.Request{Model: test.model}); err != nil {
				t.Fatal(err)
			}
			if got := strings.Fields(b.records.Read("got")); !slices.Equal(got, strings.Fields(test.want)) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOpenClawRefusesWhatItCannotUse(t *testing.T) {
	b := newStandIn(t, openClaw, openClaw.samples.success)
	b.home.Write(files{settingsOfOpenClaw: "{models: "})
	b.mustFail(agent.Request{}, agent.MissingProgram, settingsOfOpenClaw)
}
