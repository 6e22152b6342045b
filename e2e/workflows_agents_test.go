//go:build agents

package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/task"
)

var stepInPrompt = regexp.MustCompile(`you do its step (\w+)`)

// fixesABug is a model that does the steps of bug-fix. Its first fix overshoots, and its verifier also meddles.
func fixesABug(req fakemodel.Request) fakemodel.Reply {
	next := func(replies ...fakemodel.Reply) fakemodel.Reply {
		return replies[min(len(req.ToolResults), len(replies)-1)]
	}
	done := func(keys string) fakemodel.Reply { return fakemodel.Text("STATUS: done\n" + keys) }
	switch step := append(stepInPrompt.FindStringSubmatch(req.Prompt), "", "")[1]; {
	case step == "setup":
		return next(fakemodel.Bash("git checkout -b fix/answer"), done("TEST_CMD: true"))
	case step == "fix" && strings.Contains(req.Prompt, objection):
		return next(fakemodel.Bash("echo 42 >answer.txt && git commit -qam Again"), done("CHANGES: 42"))
	case step == "fix":
		return next(fakemodel.Write("notes.txt", workersNote+"\n"), fakemodel.Bash("echo 43 >answer.txt"), done("CHANGES: 43"))
	case step == "verify" && len(req.ToolResults) > 0 && !strings.Contains(toolResults(req), "+42"):
		return fakemodel.Text("STATUS: retry\nISSUES: " + objection)
	case step == "verify":
		return next(fakemodel.Bash("git --no-pager diff main..fix/answer; echo 0 >answer.txt"), done("VERIFIED: 42"))
	case step == "pr":
		gh := regexp.MustCompile("`gh` \\((.*?)\\)").FindStringSubmatch(req.Prompt)[1]
		return next(fakemodel.Bash("git push origin fix/answer && "+gh+" pr create --title 'Count to 42' --body 'It was 41.'"), done("PR: 1"))
	}
	return done("BRANCH: fix/answer")
}

func TestRealAgentTakesAShippedWorkflowToAPullRequest(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		if a.adapter == "openclaw" {
			t.Skip("it takes so long to start that eight calls outlast a test's patience")
		}
		w := newSandboxedWorld(t).withGitHub()
		w.cast(a, fixesABug, "worker")
		done := w.follow("bug-fix", task.Succeeded, "")
		equal(w, "rejections", countEvents(done, task.EventFeedback), 1)
		equal(w, "the title", w.github.PullRequests()[0].Title, "Count to 42")
		equal(w, "the files", w.origin.Git("show", done.Branch+":answer.txt", done.Branch+":notes.txt"), "42\n"+workersNote)
	})
}
