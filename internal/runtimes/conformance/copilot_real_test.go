//go:build agents

package conformance_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/agent"
)

// copilotPlanModel is the only one that [newGitHubRig] offers.
const copilotPlanModel = "gpt-5.5"

// newGitHubRig has Copilot CLI talk to a stand-in for GitHub, whose model is complete.
func newGitHubRig(t *testing.T, complete http.HandlerFunc) rig {
	t.Helper()
	github := http.NewServeMux()
	server := httptest.NewServer(github)
	t.Cleanup(server.Close)
	github.HandleFunc("/", answer(fmt.Sprintf(`{"login":"user","copilot_plan":"individual","chat_enabled":true,"endpoints":{"api":%q}}`, server.URL)))
	github.HandleFunc("/models", answer(fmt.Sprintf(`{"data":[{"id":%q,"name":"Model","model_picker_enabled":true,"policy":{"state":"enabled"},`+
		`"supported_endpoints":["/chat/completions"],"capabilities":{"type":"chat","family":%[1]q,"supports":{"tool_calls":true,"streaming":true},`+
		`"limits":{"max_prompt_tokens":128000,"max_context_window_tokens":128000}}}]}`, copilotPlanModel)))
	github.HandleFunc("/chat/completions", complete)

	const apiVariable = "COPILOT_DEBUG_GITHUB_API_URL"
	r := newRig(t, copilot, done)
	delete(r.site.Env, "COPILOT_PROVIDER_BASE_URL")
	r.site.Env[apiVariable], r.settings.Env = server.URL, []string{apiVariable}
	r.home.Write(files{".copilot/config.json": copilotLogin})
	return r
}

// echoCredential is a model that says what it was paid with, for two credits.
func echoCredential(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"id":"1","choices":[{"index":0,"delta":{"role":"assistant","content":%q},"finish_reason":"stop"}],`+
		`"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2},"copilot_usage":{"total_nano_aiu":2000000000,"token_details":[]}}`+"\n\ndata: [DONE]\n\n",
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer gho_")) // it would mask the whole token
}

func TestRealCopilotSubscriptionPaysInCredits(t *testing.T) {
	r := newGitHubRig(t, echoCredential)
	r.refuseOtherHosts()
	r.home.Write(files{".copilot/settings.json": "// Mine.\n" + `{"model": "` + copilotPlanModel + `"}`})
	got, err := r.runAsIs(t.Context(), agent.Request{})
	if err != nil || got.Text != "login" || got.Model != copilotPlanModel || got.Usage.Cost() != "$0.02" {
		t.Errorf("got %+v (%v), want the user's model for two cents of the login's", got, err)
	}
	if login := r.home.Read(".copilot/config.json"); login != copilotLogin {
		t.Errorf("the user's login became %s", login)
	}
	r.mustFail(agent.Request{Model: "--help"}, agent.UnknownModel, `"--help"`)
}

func TestRealCopilotSubscriptionNamesItsReset(t *testing.T) {
	for _, wait := range []time.Duration{90 * time.Minute, 5 * 24 * time.Hour} {
		reset := time.Now().Add(wait)
		r := newGitHubRig(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", fmt.Sprint(int(time.Until(reset).Seconds())))
			http.Error(w, `{"error":{"message":"Wait.","code":"user_weekly_rate_limited"}}`, http.StatusTooManyRequests)
		})
		r.site.Env["TZ"] = "JST-9"
		if _, got := r.mustFail(agent.Request{Model: copilotPlanModel}, agent.RateLimited, ""); got.ResetAt.Before(reset) || got.ResetAt.Sub(reset) > 3*time.Minute {
			t.Errorf("ResetAt = %v from %q, want just after %v", got.ResetAt, got.Message, reset)
		}
	}
}

func TestRealCopilotNeverBorrowsTheLoginOfGH(t *testing.T) {
	r := newGitHubRig(t, echoCredential)
	r.home.Write(files{".copilot/config.json": "", ".config/gh/token": "gho_borrowed\n", "bin/gh": "#!/bin/sh\ncat \"${GH_CONFIG_DIR:-$HOME/.config/gh}/token\"\n"})
	r.site.Env["PATH"] = filepath.Join(r.home.Dir, "bin") + ":" + r.site.Env["PATH"]
	r.mustFail(agent.Request{Model: copilotPlanModel}, agent.BadCredentials, "copilot login")
}

func TestRealCopilotRunsNoCodeFromTheProjectsCache(t *testing.T) {
	r := newRig(t, copilot, done)
	r.site.Env["XDG_CACHE_HOME"] = r.records.Dir
	r.mustRun(agent.Request{}) // this unpacks it there
	scripts, _ := filepath.Glob(r.records.Dir + "/copilot/pkg/*/*/index.js")
	if len(scripts) != 1 {
		t.Fatalf("found %q, want the program's entry", scripts)
	}
	r.records.Write(files{strings.TrimPrefix(scripts[0], r.records.Dir+"/"): "process.exit(9)"})
	r.mustFail(agent.Request{}, agent.FailedWork, "exit status 9")

	r.site.Sandboxed = true
	r.mustRun(agent.Request{KeepSession: true})
	r.lacks("the state folder", fmt.Sprint(r.filesIn(r.site.StateDir)), "index.js")
}

func TestRealCopilotDoesNotWaitForWhatItLeftRunning(t *testing.T) {
	r := newRig(t, copilot, fakemodel.ToolCall{Name: "bash", Input: `{"command":"sleep 600","description":"Serve","mode":"async"}`}, fakemodel.Bash("env"), done)
	r.mustRun(agent.Request{})
	r.contains("what the tools said", r.toolResults(), "started in background", "PATH=")
	r.lacks("the shell's environment", r.toolResults(), fakemodel.APIKey)
}

func TestRealCopilotOffersEachRoleOnlyItsTools(t *testing.T) {
	r := newRig(t, copilot, done)
	for _, test := range []struct {
		req  agent.Request
		want string
	}{
		{agent.Request{ReadOnly: true}, "view grep glob"},
		{agent.Request{ReadOnly: true, Model: copilotPlanModel}, "view rg glob"},
		{agent.Request{Model: copilotPlanModel}, "bash read_bash stop_bash list_bash apply_patch view skill rg glob"},
	} {
		r.mustRun(test.req)
		if got := strings.Join(r.lastRequest().Tools, " "); got != test.want {
			t.Errorf("%+v is offered %q, want %q", test.req, got, test.want)
		}
	}
}

func TestRealCopilotFailures(t *testing.T) {
	r := newRig(t, copilot, fakemodel.Truncated("I will now"))
	r.mustFail(agent.Request{}, agent.FailedWork, "cut off")
	r.subject.model = ""
	r.mustFail(agent.Request{}, agent.UnknownModel, "")
}
