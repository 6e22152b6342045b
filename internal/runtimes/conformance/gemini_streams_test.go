package conformance_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

func TestGeminiThatIsStoppedCountsEachNewReplyOnce(t *testing.T) {
	reply := func(id string) string {
		return `{"id":"` + id + `","model":"gemini-9","tokens":{"input":150,"cached":50,"output":20,"total":180}}`
	}
	const record = ".gemini/tmp/work/chats/session-1.jsonl"
	b := newStandIn(t, gemini, sample{
		geminiInit,
		`printf '%s\n' '` + strings.Join([]string{reply("old"), reply("a"), reply("a"), reply("b")}, "' '") + `' >>"$GEMINI_CLI_HOME/` + record + `"; exec sleep 600`,
	})
	if err := b.site.Put(record, []byte(reply("old")+"\n")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := b.runAsIs(ctx, agent.Request{OnUsage: func(soFar agent.Result) {
		if soFar.Usage.Tokens() >= sampleUsage.Tokens() {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || got.Usage != sampleUsage || got.Model != "gemini-9" {
		t.Errorf("got %+v and %v, want two replies of gemini-9", got, err)
	}
}

func TestGeminiSecretInPiecesIsHidden(t *testing.T) {
	b := newStandIn(t, gemini, sample{stdout: `{"type":"message","role":"assistant","content":"It is open-"}` + "\n" + geminiReply("sesame.").stdout})
	b.secrets.Add("open-sesame")
	b.lacks("the reply and the log", b.mustRun(agent.Request{}).Text+b.log.String(), "sesame")
}

func TestGeminiResetFollowsItsRetryDelay(t *testing.T) {
	quota := gemini.samples.failures["a daily quota"].sample
	b := newStandIn(t, gemini, sample{quota.stdout, "echo '  retryDelayMs: 7200000.5,' >&2; " + quota.then})
	if _, got := b.mustFail(agent.Request{}, agent.RateLimited, ""); time.Until(got.ResetAt).Round(time.Hour) != 2*time.Hour {
		t.Errorf("ResetAt = %v, want two hours from now", got.ResetAt)
	}
}

func TestGeminiDraftsWithAFastModel(t *testing.T) {
	b := newStandIn(t, gemini, gemini.samples.success)
	if _, err := b.runAsIs(t.Context(), agent.Request{Role: "draft", ReadOnly: true}); err != nil || !slices.Contains(b.recorded("args"), "--model=flash") {
		t.Errorf("got %q (%v), want flash", b.recorded("args"), err)
	}
}

func TestGeminiNamesSettingsThatCannotBeRead(t *testing.T) {
	for name, content := range (files{settingsOfGemini: `{"model": `, ".gemini/.env": `KEY="confidential`}) {
		b := newStandIn(t, gemini, gemini.samples.success)
		b.home.Write(files{name: content})
		_, got := b.mustFail(agent.Request{}, agent.MissingProgram, name)
		b.lacks("the message", got.Message, "confidential")
	}
}
