//go:build agents

package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/task"
)

var realClaude = registerAgent(realAgent{
	adapter: "claude", model: "sonnet", keyVariable: "ANTHROPIC_API_KEY", keepsSessions: true, namesReset: true,
	connect: func(w *world, url string) {
		w.env = append(w.env, "ANTHROPIC_BASE_URL="+url)
	},
	logIn: func(w *world) {
		w.dir.Write(files{".claude/.credentials.json": fmt.Sprintf(
			`{"claudeAiOauth":{"accessToken":"sk-ant-oat01-dummy","expiresAt":%d,"scopes":["user:inference"]}}`, time.Now().Add(time.Hour).UnixMilli())})
	},
})

func TestFromLinearIssueToPullRequestWithRealClaudeCode(t *testing.T) {
	fakemodel.RequireIsolation(t)
	model := fakemodel.New(t, func(req fakemodel.Request) fakemodel.Reply {
		switch turn := len(req.ToolResults); {
		case strings.Contains(req.Prompt, "You are the Draft") && turn == 0:
			return fakemodel.StructuredOutput(`{"intent": "Correct the answer.", "relevantFiles": ["answer.txt"], "approach": "Add one.",
				"completionCriteria": ["It is 42."], "bugFix": true, "estimatedMinutes": 1, "question": ""}`)
		case strings.Contains(req.Prompt, "You are the Worker") && turn == 0:
			return fakemodel.Bash("echo 42 >answer.txt && git commit -qam 'Add one' && env")
		case strings.Contains(req.Prompt, "You are the Reviewer") && turn == 0:
			return fakemodel.Write("meddled.txt", "The Reviewer must not be able to write this.")
		case strings.Contains(req.Prompt, "You are the Reviewer") && turn == 1:
			return fakemodel.StructuredOutput(`{"verdict": "APPROVE", "feedback": "Looks right."}`)
		}
		return fakemodel.Text("Changed the answer to 42.")
	})
	w := newWorld(t).withAllServices()
	w.withRealClaude(model)
	w.script(script{tests: wants42})

	pr := doTheMainJob(w)
	w.contains(pr.Body, "Changed the answer to 42.", "draft: claude claude-haiku", "worker: claude claude-sonnet", "Cost: $0.")
	w.expectCalls("tests")
	var told strings.Builder
	for _, req := range model.Requests() {
		told.WriteString(req.Prompt)
		for _, result := range req.ToolResults {
			told.WriteString(result.Text)
		}
	}
	w.contains(told.String(), "It is one too low.", "Approach: Add one.", "-41\n+42", "OPENSWARM_PROCESS=")
	w.lacks(told.String(), w.linear.APIKey, w.discord.Token, w.github.Token)
}

func (w *world) withRealClaude(model *fakemodel.Server) {
	path := w.dir.Dir + "/bin:" + os.Getenv("PATH") // the world's own shell finds its scripts in the sandbox
	w.env = append(w.env, "PATH="+path, realClaude.keyVariable+"="+fakemodel.APIKey)
	realClaude.connect(w, model.URL)
	w.set("adapter", "")
	w.set("worker", "{model: sonnet}")
}

func TestEachBudgetStopsFourRealClaudeCodesThatLoopOverARestart(t *testing.T) {
	fakemodel.RequireIsolation(t)
	// Claude Code prices each of the fake's replies at $0.0004, so each budget comes
	// to 24 requests in all. Each of the four may overshoot it by one.
	for budget, code := range map[string]task.ReasonCode{
		"perTaskUsd: 0.0024": task.ReasonTaskBudget, "perTaskTokens: 720": task.ReasonTaskBudget, "dailyUsd: 0.0096": task.ReasonDailyBudget,
	} {
		t.Run(budget, func(t *testing.T) {
			w := newWorld(t)
			model := fakemodel.New(t, func(req fakemodel.Request) fakemodel.Reply {
				if len(req.ToolResults) == 1 {
					return fakemodel.Bash("sh " + w.dir.exchange.Dir + "/pause.sh")
				}
				return fakemodel.Bash("date >>notes.txt")
			})
			w.withRealClaude(model)
			w.dir.Write(files{"pause.sh": shellHelpers + "[ -e ~/restarted ] || hold midway"})
			w.set("draft", "{enabled: false}")
			w.auto("autoApprove: true, budget: {" + budget + "}")
			var ids []string
			for range 4 {
				ids = append(ids, w.cli("task", "add", "Never finish"))
			}
			daemon := w.start()
			for range ids {
				w.held("midway")
			}
			w.waitFor("the usage to be stored", func() bool {
				return w.cost().Total.Tokens() == 8*(fakemodel.InputTokens+fakemodel.OutputTokens)
			})
			daemon.signal(syscall.SIGKILL)

			w.dir.Write(files{"restarted": ""})
			w.start()
			for _, id := range ids {
				w.await(id, map[bool]task.Status{true: task.NeedsInput, false: task.Queued}[code == task.ReasonTaskBudget], code)
			}
			if requests := len(model.Requests()); requests <= 8 || requests > 24+4 {
				t.Errorf("the model got %d requests", requests)
			}
			t.Logf("%d requests; %s", len(model.Requests()), w.cost().Total)
		})
	}
}
