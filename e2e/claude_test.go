//go:build agents

package e2e_test

import (
	"os"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
)

func TestFromLinearIssueToPullRequestWithRealClaudeCode(t *testing.T) {
	fakemodel.RequireIsolation(t)
	model := fakemodel.New(t, func(req fakemodel.Request) fakemodel.Reply {
		switch turn := len(req.ToolResults); {
		case strings.Contains(req.Prompt, "You are the Draft") && turn == 0:
			return fakemodel.StructuredOutput(`{"intent": "Correct the answer.", "relevantFiles": ["answer.txt"], "approach": "Add one.", "completionCriteria": ["It is 42."]}`)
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
	w.env = append(w.env, "PATH="+os.Getenv("PATH"), "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY="+fakemodel.APIKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	w.set("adapter", "")
	w.set("worker", "{model: sonnet}")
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
