package conformance_test

import (
	"slices"
	"testing"
	"time"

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

func TestOpenClawRefusesWhatItCannotUse(t *testing.T) {
	b := newStandIn(t, openClaw, openClaw.samples.success)
	b.home.Write(files{settingsOfOpenClaw: "{models: "})
	b.mustFail(agent.Request{}, agent.MissingProgram, settingsOfOpenClaw)
}
