//go:build agents

package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
)

// asATeam is a model that knows who it is from its SOUL.md.
func asATeam(r request) reply {
	switch {
	case strings.Contains(r.Prompt, "Go wrong"):
		return fakemodel.Error{Status: http.StatusUnauthorized}
	case strings.Contains(r.Prompt, "You are Coder (@coder)"):
		return said("It is 42.")
	case strings.Contains(r.Prompt, "@coder replied: It is 42."):
		return said("The coder says 42.")
	}
	return said("@coder work out the answer")
}

func TestRealGatewaysGoUpTalkAndGoDown(t *testing.T) {
	w, model := newSandboxedWorld(t), fakemodel.New(t, asATeam)
	w.cli("init", "--chat", "--agents", "lead,coder", "--kind", "workspace", "--url", model.URL+"/v1", "--model", "own-model")
	t.Cleanup(func() {
		if w.cli("down"); t.Failed() {
			t.Log(w.gatewayLogs())
		}
	})
	t.Log("up took", timed(func() { w.cli("up") }))
	equal(w, "completions spent on the start", len(model.Requests()), 0)
	keepers := fmt.Sprint(w.pidsOf("up", "--keep="))

	equal(w, "the turn", w.talk(0, "What is the answer?").stdout, "● Lead: @coder work out the answer\n● Coder: It is 42.\n● Lead: The coder says 42.\n")
	last := model.Requests()[len(model.Requests())-1]
	w.contains(last.Prompt, "You are Lead (@lead)", "What is the answer?")
	w.contains(w.talk(1, "Go wrong").stderr, "Lead failed")
	equal(w, "the keepers", fmt.Sprint(w.pidsOf("up", "--keep=")), keepers)

	w.cli("down")
	equal(w, "processes left", fmt.Sprint(w.processes()), "[]")
	t.Log(w.repo.Git("ls-files", "--others", "--exclude-standard"))
}

func TestRealGatewayStartsOnAWorkspaceOfOpenswarmCLI(t *testing.T) {
	w, model := newSandboxedWorld(t), fakemodel.New(t, asATeam)
	w.repo.Write(files{
		"swarm.config.json":              `{"agents": {"coder": {"workspace": "./agents/coder", "label": "Coder", "color": "amber", "model": "own/second"}}, "master": "coder"}`,
		"agents/coder/workspace/SOUL.md": "You are Coder (@coder).",
		"agents/coder/openclaw.json": `{
			"agents": {"list": [{"id": "main", "default": true, "workspace": "./workspace"}], "defaults": {"sandbox": {"mode": "off"}, "model": {"primary": "own/first"}}},
			"models": {"providers": {"own": {"baseUrl": "` + model.URL + `/v1", "apiKey": "${GROQ_API_KEY}", "api": "openai-completions",
				"models": [{"id": "first", "name": "First"}, {"id": "second", "name": "Second"}]}}},
			"tools": {"profile": "coding", "allow": ["exec", "web_search", "read", "write", "edit"], "deny": ["browser", "gateway", "cron"]},
			"gateway": {"mode": "local", "port": 19001, "bind": "lan", "auth": {"mode": "token"},
				"http": {"endpoints": {"chatCompletions": {"enabled": true}, "responses": {"enabled": true}}}}}`,
		".env": "GROQ_API_KEY=" + fakemodel.APIKey,
	})
	equal(w, "the reply", w.talk(0, "What is the answer?", "--trust").stdout, "● Coder: It is 42.\n")
	equal(w, "the model and the key", model.Requests()[0].Model+" "+model.Requests()[0].Credential, "second "+fakemodel.APIKey)
	equal(w, "processes left", fmt.Sprint(w.processes()), "[]")
}

func TestRealAgentChatsReadOnly(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		w := newSandboxedWorld(t)
		w.cast(a, func(r request) reply {
			steps := []reply{fakemodel.Write("answer.txt", "43\n"), fakemodel.Read("answer.txt"), said(fmt.Sprint("It is 41: ", strings.Contains(toolResults(r), "41")))}
			return steps[min(len(r.ToolResults), len(steps)-1)]
		})
		w.cli("init", "--chat", "--agents", "reader", "--adapter", a.adapter, "--model", a.model)
		equal(w, "the reply", w.talk(0, "What is the answer?").stdout, "● Reader: It is 41: true\n")
		equal(w, "changes", w.repo.Git("status", "--porcelain"), "?? swarm.config.json")
	})
}
