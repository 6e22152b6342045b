//go:build agents

package e2e_test

import (
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/task"
)

var realCodex = registerAgent(realAgent{
	adapter: "codex", model: "gpt-5.5", keyVariable: "OPENAI_API_KEY", keepsSessions: true, namesReset: true,
	connect: func(w *world, url string) {
		w.dir.Write(files{".codex/config.toml": "openai_base_url = '" + url + "/v1'\n"})
	},
})

// Codex has no cap of its own, and its output counts tokens only when the turn is over.
func TestRealCodexThatLoopsIsStoppedAtItsBudget(t *testing.T) {
	for _, budget := range []string{"perTaskTokens: 600", "perTaskUsd: 0.6"} {
		t.Run(budget, func(t *testing.T) {
			w := newSandboxedWorld(t)
			model := w.cast(realCodex, func(fakemodel.Request) fakemodel.Reply { return fakemodel.Bash("sleep 0.2") }, "worker", "reviewer")
			w.set("pricing", "{gpt: {input: 1000, output: 1000}}") // so that either budget comes to five replies
			w.auto("budget: {" + budget + "}")
			w.run(task.NeedsInput, task.ReasonTaskBudget)
			if requests := len(model.Requests()); requests < 5 || requests > 10 {
				t.Errorf("the model got %d requests, want five and at most a few that were under way", requests)
			}
		})
	}
}
