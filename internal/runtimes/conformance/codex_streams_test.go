package conformance_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

func TestCodexThatIsStoppedReportsItsOwnTokens(t *testing.T) {
	const record = `{"type":"token_usage_record","payload":{"usage":{"input_tokens":150,"cached_input_tokens":50,"output_tokens":30}}}`
	const rollout = "sessions/2031/03/02/rollout-1.jsonl"
	b := newStandIn(t, codex, sample{codexStart, `printf '%s\n' '{"type":"turn_context","payload":{"model":"gpt-9"}}' '` +
		record + `' '` + record + `' >>"$CODEX_HOME/` + rollout + `"; exec sleep 600`})
	if err := b.site.Put(rollout, []byte(record+"\n")); err != nil { // an earlier call's
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := b.runAsIs(ctx, agent.Request{OnUsage: func(soFar agent.Result) {
		if soFar.Usage == sampleUsage {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || got.Usage != sampleUsage || got.Model != "gpt-9" {
		t.Errorf("got %+v and %v, want two replies of gpt-9", got, err)
	}
}

func TestCodexCountsAContinuedThreadFromWhereItWas(t *testing.T) {
	b := newStandIn(t, codex, codex.samples.success)
	first := b.mustRun(agent.Request{KeepSession: true})
	b.play(sample{stdout: codexStart + "\n" + `{"type":"turn.completed","usage":{"input_tokens":600,"cached_input_tokens":200,"output_tokens":120}}`})
	if got := b.mustRun(agent.Request{KeepSession: true, Session: first.Session}); got.Usage != sampleUsage || !slices.Contains(b.recorded("args"), "thread-1") {
		t.Errorf("got %#v from %q, want half of the thread's tokens", got.Usage, b.recorded("args"))
	}
}

func TestCodexResetIsInItsOwnZone(t *testing.T) {
	b := newStandIn(t, codex, codex.samples.failures["a used-up allowance"].sample)
	b.site.Env["TZ"] = "Asia/Tokyo"
	if _, got := b.mustFail(agent.Request{}, agent.RateLimited, ""); !got.ResetAt.Equal(time.Date(2031, 3, 2, 12, 42, 0, 0, time.UTC)) {
		t.Errorf("ResetAt = %v, want 21:42 in Tokyo", got.ResetAt)
	}
}

func TestCodexNamesSettingsThatCannotBeRead(t *testing.T) {
	b := newStandIn(t, codex, codex.samples.success)
	b.home.Write(files{".codex/config.toml": "model = "})
	b.mustFail(agent.Request{}, agent.MissingProgram, ".codex/config.toml")
}
