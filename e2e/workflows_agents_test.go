//go:build agents

package e2e_test

import (
	"regexp"
	"slices"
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
		w := newSandboxedWorld(t).withGitHub()
		w.cast(a, fixesABug, "worker")
		w.start()
		id := decode[task.Task](w, w.cli("workflow", "run", "bug-fix", "Fix the answer", "--json")).ID
		for _, step := range []string{"fix", "pr"} { // OpenClaw's eight calls would outlast one wait
			w.waitFor("the step "+step, func() bool {
				return slices.ContainsFunc(w.show(id).Events, func(e task.Event) bool { return e.Stage == step })
			})
		}
		done := w.await(id, task.Succeeded, "")
		equal(w, "rejections", countEvents(done, task.EventFeedback), 1)
		equal(w, "the title", w.github.PullRequests()[0].Title, "Count to 42")
		equal(w, "the files", w.origin.Git("show", done.Branch+":answer.txt", done.Branch+":notes.txt"), "42\n"+workersNote)
	})
}

// toldToRead finds the progress file and the skill in a step's prompt.
var toldToRead = regexp.MustCompile(`(?s)The progress file is (\S+)\. .*? - (\S+/SKILL.md)`)

func TestRealAgentReadsWhatItsWorkflowGivesIt(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		w := newSandboxedWorld(t)
		w.cast(a, func(req fakemodel.Request) fakemodel.Reply {
			paths := toldToRead.FindStringSubmatch(req.Prompt)
			replies := []fakemodel.Reply{
				fakemodel.Bash(`cat "$TMPDIR/left"; echo Noted. >>` + paths[1]), fakemodel.Read(paths[1]), fakemodel.Read(paths[2]),
				fakemodel.Text("STATUS: done\nREAD: " + toolResults(req)),
			}
			return replies[min(len(req.ToolResults), len(replies)-1)]
		}, "worker")
		w.dir.Write(files{"flows/mine/skills/sop/SKILL.md": "Count on both hands.\n"})
		w.defineWith("agents: [{id: planner, workspace: {skills: [sop]}}]",
			"- {id: leave, run: 'echo Left behind. >$TMPDIR/left'}\n- {id: plan, agent: planner, input: '{{task}}'}")
		w.contains(w.follow("mine", task.Succeeded, "").Run.Result, "Left behind.", "Noted.", "Count on both hands.")
	})
}
