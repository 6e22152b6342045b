//go:build agents

package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

var (
	_           = registerAgent(realCopilot)
	realCopilot = realAgent{
		adapter: "copilot", model: "gpt-4.1", keyVariable: "COPILOT_PROVIDER_API_KEY", keepsSessions: true,
		connect: func(w *world, url string) { w.env = append(w.env, "COPILOT_PROVIDER_BASE_URL="+url+"/v1") },
	}
)

func TestRealCopilotNeverGetsOpenSwarmsGitHubToken(t *testing.T) {
	const token = "github_pat_of_openswarm"
	github := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("Copilot CLI asked for %s with %q", r.URL, r.Header.Get("Authorization"))
	}))
	defer github.Close()
	w := newSandboxedWorld(t)
	w.env = append(w.env, "COPILOT_GITHUB_TOKEN="+token, "COPILOT_DEBUG_GITHUB_API_URL="+github.URL)
	w.set("github", "{token: "+token+"}")
	w.set("adapter", "copilot")
	w.set("adapters", "{copilot: {billing: subscription, env: [COPILOT_DEBUG_GITHUB_API_URL]}}")
	w.contains(w.awaitPause(realCopilot, task.ReasonCredentials).Text, "not OpenSwarm's own")
}
