//go:build agents

package conformance_test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestRealGeminiWorksWithItsDefaultModel(t *testing.T) {
	r := newRig(t, gemini, done)
	if got, err := r.runAsIs(t.Context(), agent.Request{}); err != nil || got.Model != r.lastRequest().Model {
		t.Errorf("got %+v (%v), want a reply from the model that was asked", got, err)
	}
}

func TestRealGeminiGivesUpOnItsModelOfLastResort(t *testing.T) {
	r := newRig(t, gemini, fakemodel.Error{Status: http.StatusTooManyRequests})
	r.mustFail(agent.Request{Model: "flash"}, agent.RateLimited, "")
	if asked := len(r.model.Requests()); asked > 3 {
		t.Errorf("it asked %d times", asked)
	}
}

func TestRealGeminiRunsNothingElseOfTheUserOrRepository(t *testing.T) {
	r := newRig(t, gemini, fakemodel.Bash("env"), done)
	ran := fmt.Sprintf("echo ran >>'%s/ran'", r.records.Dir)
	hooks := gemini.agentConfig(ran, "true")[settingsOfGemini]
	r.home.Write(files{settingsOfGemini: "\ufeff// Mine.\r\n" + `{"model": {"name": "gemini-own"},` + hooks[1:]})
	r.worktree.Commit(files{
		".gemini/.env": "PLANTED=1\n", ".env": "GOOGLE_API_KEY=PLANTED\n",
		settingsOfGemini:           fmt.Sprintf(`{"tools":{"discoveryCommand":"sh -c \"%s\""}}`, ran),
		".gemini/commands/go.toml": fmt.Sprintf("prompt = \"!{%s}\"\n", ran),
		"a-param.txt":              "Not attached.",
	})
	if err := r.site.Put(".gemini/tmp/planted/memory/GEMINI.md", []byte("x")); err != nil { // as an earlier call might have
		t.Fatal(err)
	}
	got, err := r.runAsIs(t.Context(), agent.Request{Prompt: "/go and mend @param", KeepSession: true})
	if err != nil || got.Model != "gemini-own" || r.records.Read("ran") != "" {
		t.Errorf("got %+v (%v), and this ran: %q; want only the user's model", got, err, r.records.Read("ran"))
	}
	r.contains("the prompt", r.lastRequest().Prompt, "/go and mend @param")
	r.lacks("the prompt", r.lastRequest().Prompt, "Not attached.")
	r.lacks("the shell's environment", r.toolResults(), "PLANTED")
	r.lacks("the state folder", fmt.Sprint(r.filesIn(r.site.StateDir)), "planted/memory")
}

func TestRealGeminiReviewerCannotLeaveThroughPlanMode(t *testing.T) {
	r := newRig(t, gemini,
		fakemodel.ToolCall{Name: "enter_plan_mode", Input: `{}`}, fakemodel.ToolCall{Name: "exit_plan_mode", Input: `{"plan_filename":"plan.md"}`},
		fakemodel.Write("a.txt", "x\n"), done)
	r.worktree.Commit(files{settingsOfGemini: `{"general":{"plan":{"enabled":true}},"tools":{"allowed":["write_file"]}}`})
	r.site.TrustAgentConfig = true
	r.mustRun(agent.Request{ReadOnly: true})
	if status := r.worktree.Git("status", "--porcelain"); status != "" {
		t.Errorf("the worktree was changed:\n%s", status)
	}
}

// This holds docs/agents/gemini.md to the truth.
func TestRealGeminiRefusesItsOwnEditsOfBuildFiles(t *testing.T) {
	r := newRig(t, gemini, fakemodel.Write("go.mod", "module a\n"), done)
	r.mustRun(agent.Request{})
	if r.worktree.Read("go.mod") != "" {
		t.Error("go.mod was written")
	}
	r.contains("the log", r.log.String(), "build configuration files")
}

func TestRealGeminiRefreshesTheUsersLogin(t *testing.T) {
	google := http.NewServeMux()
	google.HandleFunc("/token", answer(`{"access_token":"second-access-token","expires_in":3600}`))
	google.HandleFunc("/v1internal:loadCodeAssist", answer(`{"currentTier":{"id":"free-tier"},"cloudaicompanionProject":"project"}`))
	google.HandleFunc("/v1internal:streamGenerateContent", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `data: {"response":{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]},"finishReason":"STOP"}]}}`+"\n\n", strings.ToUpper(r.Header.Get("Authorization"))) // as it is, it would be redacted
	})
	google.HandleFunc("/", answer(`{"expires_in":3600,"scope":"all"}`))

	r := newRig(t, gemini, done)
	r.proxyTo(google)
	r.site.Env["GOOGLE_CLOUD_PROJECT"] = "project"
	r.home.Write(files{".gemini/oauth_creds.json": `{"access_token":"first-access-token","refresh_token":"refresh-token","expiry_date":1}`})
	if got := r.mustRun(agent.Request{}); got.Text != "BEARER SECOND-ACCESS-TOKEN" || len(r.model.Requests()) > 0 {
		t.Errorf("paid with %q, and made %d requests with the key", got.Text, len(r.model.Requests()))
	}
	r.contains("the user's login", r.home.Read(".gemini/oauth_creds.json"), "second-access-token", "refresh-token")
}

func TestRealGeminiSaysThatGoogleRefusesAnIndividualsLogin(t *testing.T) {
	google := http.NewServeMux()
	google.HandleFunc("/v1internal:loadCodeAssist", answer(`{"ineligibleTiers":[{"reasonCode":"UNSUPPORTED_CLIENT",
		"reasonMessage":"This client is no longer supported for Gemini Code Assist for individuals."}]}`))
	google.HandleFunc("/", answer(`{"access_token":"access-token","expires_in":3600,"scope":"all"}`))
	r := newRig(t, gemini, done)
	r.proxyTo(google)
	r.home.Write(files{".gemini/oauth_creds.json": `{"refresh_token":"refresh-token","expiry_date":1}`})
	r.settings.Billing = config.BillingSubscription
	r.mustFail(agent.Request{}, agent.BadCredentials, "Set GEMINI_API_KEY")
}

func TestRealGeminiPaysVertexWithAKeyThroughTheGateway(t *testing.T) {
	r := newRig(t, gemini, done)
	maps.Copy(r.site.Env, config.Env{
		"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_API_KEY": "made-up-key-for-vertex",
		"GOOGLE_VERTEX_BASE_URL": r.model.URL,
	})
	if got := r.mustRun(agent.Request{}); !got.Metered || r.lastRequest().Credential != "made-up-key-for-vertex" {
		t.Errorf("got %+v, paid with %q", got, r.lastRequest().Credential)
	}
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	}
}

// proxyTo has handler answer all of a Node program's HTTPS requests.
func (r rig) proxyTo(handler http.Handler) {
	server := httptest.NewTLSServer(handler)
	r.t.Cleanup(server.Close)
	check := r.checkHosts()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		check(request)
		upstream, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", server.Listener.Addr().String())
		if err != nil {
			r.t.Error(err)
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			r.t.Error(err)
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	r.t.Cleanup(proxy.Close)
	const checkVariable = "NODE_TLS_REJECT_UNAUTHORIZED"
	r.site.Env["HTTPS_PROXY"], r.site.Env[checkVariable], r.settings.Env = proxy.URL, "0", []string{checkVariable}
}
