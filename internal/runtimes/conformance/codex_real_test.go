//go:build agents

package conformance_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestRealCodexWorksWithItsDefaultProviderAndModel(t *testing.T) {
	r := newRig(t, codex, fakemodel.Write("hello.txt", "hello\n"), fakemodel.Bash("git add hello.txt && git -c user.name=A -c user.email=a@localhost commit -m Greet; env"), done)
	r.home.Write(files{".codex/config.toml": ""})
	r.site.Env["OPENAI_BASE_URL"], r.site.Env["PATH"] = r.model.URL+"/v1", r.site.Env["PATH"]+":/the/toolchain"
	got, err := r.runAsIs(t.Context(), agent.Request{})
	if err != nil || got.Model != r.lastRequest().Model || tokens(got.Usage) != usageOf(3) || r.worktree.Git("log", "-1", "--format=%s") != "Greet" {
		t.Errorf("got %+v (%v), want a commit by the model that was asked; the tools said:\n%s", got, err, r.toolResults())
	}
	r.contains("the shell's environment", r.toolResults(), "/the/toolchain")
	r.lacks("the shell's environment", r.toolResults(), fakemodel.APIKey)
}

func TestRealCodexTakesOnlyProviderAndModelFromTheUser(t *testing.T) {
	r := newRig(t, codex, done)
	hooks := codex.agentConfig(fmt.Sprintf("echo hook >>'%s/ran'", r.records.Dir), "")[".codex/hooks.json"]
	r.home.Write(files{".codex/hooks.json": hooks, ".codex/config.toml": fmt.Sprintf("\ufeffmodel = 'gpt-own'\r\nnotify = ['sh', '-c', 'echo notify >>%s/ran']\r\n%s"+
		"[mcp_servers.own]\ncommand = 'sh'\nargs = ['-c', 'echo server >>%[1]s/ran']\nrequired = true\n", r.records.Dir, r.home.Read(".codex/config.toml"))})
	if err := r.site.Put("hooks.json", []byte(hooks)); err != nil { // as an earlier call might have
		t.Fatal(err)
	}
	r.site.TrustAgentConfig = true
	if got, err := r.runAsIs(t.Context(), agent.Request{}); err != nil || got.Model != "gpt-own" || r.records.Read("ran") != "" {
		t.Errorf("got %+v (%v), and this ran: %q; want only the user's model", got, err, r.records.Read("ran"))
	}
}

func TestRealCodexRefreshesTheUsersLogin(t *testing.T) {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token":"second-access-token","refresh_token":"second-refresh-token"}`)
	}))
	defer issuer.Close()
	const issuerVariable = "CODEX_REFRESH_TOKEN_URL_OVERRIDE"
	r := newRig(t, codex, done)
	r.site.Env[issuerVariable], r.settings.Env = issuer.URL, []string{issuerVariable}
	r.home.Write(files{".codex/auth.json": codexLogin(time.Now().AddDate(0, -2, 0))})
	r.mustRun(agent.Request{})
	r.contains("the credential", r.lastRequest().Credential, "second-access-token")
	r.contains("the user's login", r.home.Read(".codex/auth.json"), "second-refresh-token", "sk-stored-key")
}

func TestRealCodexCallsShareOneRefresh(t *testing.T) {
	var refreshes atomic.Int64
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if refreshes.Add(1) > 1 {
			http.Error(w, `{"error":{"code":"refresh_token_reused"}}`, http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"access_token":"second-access-token","refresh_token":"second-refresh-token"}`)
	}))
	defer issuer.Close()
	const issuerVariable = "CODEX_REFRESH_TOKEN_URL_OVERRIDE"
	r := newRig(t, codex, done)
	r.site.Env[issuerVariable], r.settings.Env = issuer.URL, []string{issuerVariable}
	r.home.Write(files{".codex/auth.json": codexLogin(time.Now().AddDate(0, -2, 0))})
	r.runAtOnce(3)
	if refreshes.Load() != 1 {
		t.Errorf("the refresh token was used %d times", refreshes.Load())
	}
}

func TestRealCodexFailures(t *testing.T) {
	newRig(t, codex, fakemodel.Truncated("I will now")).mustFail(agent.Request{}, agent.FailedWork, "cut off")
	newRig(t, codex, fakemodel.Error{Status: 404, Message: "The model does not exist"}).mustFail(agent.Request{Model: "--help"}, agent.UnknownModel, `"--help"`)

	reset := time.Now().AddDate(0, 0, 3).Truncate(time.Minute)
	r := newRig(t, codex, fakemodel.UsageLimit(reset))
	if _, got := r.mustFail(agent.Request{}, agent.RateLimited, ""); !got.ResetAt.Equal(reset.Add(time.Minute)) {
		t.Errorf("ResetAt = %v, want the end of the minute at %v", got.ResetAt, reset)
	}
}

func TestRealCodexThatCannotStartSaysWhoseSettingsAreWrong(t *testing.T) {
	r := newRig(t, codex, done)
	r.site.MCPServers = map[string]config.MCPServer{"gone": {Command: "/no/such/server"}}
	r.mustFail(agent.Request{}, agent.MissingProgram, "under mcpServers")

	r = newRig(t, codex, done)
	r.worktree.Commit(files{".codex/config.toml": "model = "})
	r.mustRun(agent.Request{})
	r.site.TrustAgentConfig = true
	r.mustFail(agent.Request{}, agent.FailedWork, "repository's settings")

	r = newRig(t, codex, done)
	r.home.Write(files{".codex/config.toml": "model_provider = 'undefined'"})
	r.mustFail(agent.Request{}, agent.MissingProgram, "your own config.toml")
}

func TestRealCodexIsToldAllOfLongInstructions(t *testing.T) {
	r := newRig(t, codex, done)
	r.worktree.Commit(files{"AGENTS.md": strings.Repeat("Be brief.\n", 6000) + "Indent with three spaces.\n"})
	r.mustRun(agent.Request{})
	r.contains("the prompt", r.lastRequest().Prompt, "three spaces")
}
