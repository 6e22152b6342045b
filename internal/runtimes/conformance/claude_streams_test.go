package conformance_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/agent"
)

func newClaudeStandIn(t *testing.T, then string, stream ...string) *bench {
	t.Helper()
	return newStandIn(t, claude, sample{strings.Join(stream, "\n"), then})
}

func TestClaudeModels(t *testing.T) {
	for want, req := range map[string]agent.Request{
		"":                 {Role: "worker"},
		"--model=haiku":    {Role: "draft", ReadOnly: true},
		"--model=opus":     {Role: "draft", ReadOnly: true, Model: "opus"},
		"--model=--bare x": {Model: "--bare x"},
	} {
		b := newClaudeStandIn(t, "", claudeSuccess)
		_, err := b.runAsIs(t.Context(), req)
		got := slices.DeleteFunc(b.recorded("args"), func(arg string) bool { return !strings.HasPrefix(arg, "--model") })
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%+v gave %q (%v), want %q", req, got, err, want)
		}
	}
}

func TestClaudeResultAndProgress(t *testing.T) {
	b := newClaudeStandIn(t, "",
		"a warning that is not JSON", `{"type":"from_the_future","message":7}`, claudeInit,
		`{"type":"system","subtype":"api_retry","attempt":1,"max_retries":3,"error_status":529,"error":"server_error"}`,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"allowed_warning","resetsAt":1900000000}}`,
		`{"type":"assistant","message":{"model":"claude-opus-9","content":[{"type":"text","text":"The rate limit code is wrong."},`+
			`{"type":"tool_use","name":"Bash","input":{"pattern":7,"command":"go\ntest"}}]}}`,
		`{"type":"assistant","parent_tool_use_id":"t1","error":"server_error","message":{"model":"claude-haiku-9","content":[{"type":"text","text":"A subagent failed."}]}}`,
		`{"type":"result","subtype":"success","stop_reason":"tool_use","result":"Fixed the rate limit.","structured_output":{"ok":true},"total_cost_usd":1.5,`+
			`"permission_denials":[{"tool_name":"WebFetch"}],"usage":{"input_tokens":1,"output_tokens":2},"modelUsage":{`+
			`"claude-opus-9":{"inputTokens":1,"cacheReadInputTokens":10,"cacheCreationInputTokens":100,"outputTokens":2},"claude-haiku-9":{"inputTokens":1000,"outputTokens":20}}}`)
	got := b.mustRun(agent.Request{})

	usage := agent.Usage{InputTokens: 1111, CachedTokens: 10, OutputTokens: 22, CostUSD: 1.5, CostKnown: true}
	if got.Text != "Fixed the rate limit." || string(got.Structured) != `{"ok":true}` || got.Model != "claude-opus-9" || got.Usage != usage {
		t.Errorf("got %+v", got)
	}
	want := `Claude Code started with claude-sonnet-9.
A request failed (HTTP 529); retry 1 of 3.
The rate limit code is wrong.
> Bash go test
A subagent failed.
{"ok":true}
The agent was refused a use of WebFetch.
`
	if log := b.log.String(); log != want {
		t.Errorf("log:\n%s\nwant:\n%s", log, want)
	}
}

func TestClaudeUnansweredSchemaIsNoError(t *testing.T) {
	b := newClaudeStandIn(t, `printf '{"type":"result","subtype":"success","result":"No newline.","structured_output":null}'`)
	if got := b.mustRun(agent.Request{Schema: []byte(`{}`)}); got.Structured != nil || got.Text != "No newline." || got.Usage.CostKnown {
		t.Errorf("got %+v, want only the text", got)
	}
}

func TestClaudeResultOnAHugeLineIsRead(t *testing.T) {
	huge := strings.Repeat("x", 10<<20)
	if got := newClaudeStandIn(t, "", huge, `{"tool_input":"`+huge+`",`+claudeSuccess[1:]).mustRun(agent.Request{}); got.Text != "Done." || got.Usage.CostUSD != 0.25 {
		t.Errorf("got %+v, want the result", got)
	}
}

func TestClaudeThatIsRefusedReportsWhatItCost(t *testing.T) {
	got, _ := newClaudeStandIn(t, "exit 1", claudeInit, claudeRefused("rate_limit", 429, "Used up")).mustFail(agent.Request{}, agent.RateLimited, "")
	if got.Model != "claude-sonnet-9" || got.Usage != (agent.Usage{InputTokens: 7, CostUSD: 0.5, CostKnown: true}) {
		t.Errorf("got %+v, want the model and what it cost", got)
	}
}

func TestClaudeWithPaidExtraUsageGoesOn(t *testing.T) {
	if got := newClaudeStandIn(t, "", claudeRejected, claudeSuccess).mustRun(agent.Request{}); got.Text != "Done." {
		t.Errorf("got %+v, want the result", got)
	}
}

func TestClaudeThatLingersIsEndedAndItsResultKept(t *testing.T) {
	b := newClaudeStandIn(t, `sleep 600 & echo $! >"$records/child"; wait`, claudeSuccess)
	if got := b.mustRun(agent.Request{}); got.Text != "Done." {
		t.Errorf("got %+v, want the result", got)
	}
	child, err := strconv.Atoi(b.recorded("child")[0])
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(child, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("looking for its child gave %v, want no such process", err)
	}
}

func TestClaudeThatIsStoppedReportsItsTokens(t *testing.T) {
	message := func(id string) string {
		return `{"type":"assistant","message":{"id":"` + id + `","usage":{"input_tokens":5,"cache_read_input_tokens":95,"output_tokens":3}}}`
	}
	b := newClaudeStandIn(t, "exec sleep 600", claudeInit, message("m1"), message("m1"),
		`{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":40}}}`, message("m2"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := b.runAsIs(ctx, agent.Request{OnUsage: func(soFar agent.Result) {
		if soFar.Usage.InputTokens > 100 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || got.Usage != (agent.Usage{InputTokens: 200, CachedTokens: 190, OutputTokens: 40}) || got.Model != "claude-sonnet-9" {
		t.Errorf("got %+v and %v, want two messages' tokens at an unknown cost", got, err)
	}
}

func TestClaudeRetriesAsTheUserSays(t *testing.T) {
	b := newClaudeStandIn(t, "", claudeSuccess)
	b.mustRun(agent.Request{})
	b.contains("the environment", b.records.Read("env"), "CLAUDE_CODE_MAX_RETRIES=3", "DISABLE_AUTOUPDATER=1")
	b.site.Env["CLAUDE_CODE_MAX_RETRIES"] = "0"
	b.mustRun(agent.Request{})
	b.contains("the environment", b.records.Read("env"), "CLAUDE_CODE_MAX_RETRIES=0")
}

func TestClaudeInASandboxGetsOnlyItsLoginAndHandsBackARefresh(t *testing.T) {
	b := newClaudeStandIn(t, `cd "$CLAUDE_CONFIG_DIR"; cp .credentials.json "$records/login"; echo '{"claudeAiOauth":{"accessToken":"second"}}' >.credentials.json`, claudeSuccess)
	b.site.Sandboxed = true
	b.home.Write(files{".claude/.credentials.json": `{"claudeAiOauth":{"accessToken":"first"},"mcpOAuth":{"mail":"private"}}`})
	b.mustRun(agent.Request{})
	b.contains("the agent's login", b.records.Read("login"), "first")
	b.lacks("the agent's login", b.records.Read("login"), "private")
	b.contains("the user's login", b.home.Read(".claude/.credentials.json"), "second", "private")

	b.settings.Billing = config.BillingAPI
	b.play(sample{stdout: claudeSuccess})
	b.mustRun(agent.Request{})
	if left := fakerepo.At(t, b.site.StateDir).Read(".credentials.json"); left != "" {
		t.Errorf("a call that pays with a key has the login %s", left)
	}
}

func TestClaudeNamesSettingsThatCannotBeRead(t *testing.T) {
	b := newClaudeStandIn(t, "", claudeSuccess)
	b.home.Write(files{".claude/settings.json": `{"env": {`})
	b.mustFail(agent.Request{}, agent.MissingProgram, ".claude/settings.json")
}
