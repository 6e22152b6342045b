//go:build agents

package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	attachedLog = "The answer came out as 41."
	// awkwardDataDir has characters at which a program might end a path.
	awkwardDataDir = "/my data (1)"
)

// takesImagesWithPrompt is false for a program that sends an image only when its agent reads the file.
func takesImagesWithPrompt(a realAgent) bool { return a.adapter != "gemini" && a.adapter != "openclaw" }

// runWithAttachments does a task with a screenshot and a log, which must succeed.
func (w *world) runWithAttachments() {
	w.t.Helper()
	w.env = append(w.env, "OPENSWARM_HOME="+w.dir.Dir+awkwardDataDir, "OPENSWARM_CONFIG="+w.dir.Dir+"/.openswarm/config.yaml")
	w.dir.Write(files{"shot.png": string(w.screenshot()), "crash.log": attachedLog + "\n"})
	w.run(task.Succeeded, "", "--attach", w.dir.Dir+"/shot.png", "--attach", w.dir.Dir+"/crash.log")
}

// attached returns the path of a file of the first task.
func (w *world) attached(name string) string {
	return w.dir.Dir + awkwardDataDir + "/tasks/T1/private/attachments/" + name
}

func TestRealAgentSendsTheScreenshotAndReadsTheLog(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		w := newSandboxedWorld(t)
		looks := []fakemodel.Reply{fakemodel.Read(w.attached("02-crash.log"))}
		if !takesImagesWithPrompt(a) {
			looks = append(looks, fakemodel.Read(w.attached("01-shot.png")))
		}
		model := w.cast(a, func(req fakemodel.Request) fakemodel.Reply {
			switch turn := len(req.ToolResults); {
			case turn < len(looks):
				return looks[turn]
			case isReview(req) && strings.Contains(req.Prompt, "+Checked."):
				return fakemodel.StructuredOutput(`{"verdict": "APPROVE", "feedback": "Looks right."}`)
			case isReview(req):
				return fakemodel.StructuredOutput(`{"verdict": "REVISE", "feedback": "` + objection + `"}`)
			case turn == len(looks) && !strings.Contains(req.Prompt, objection):
				return fakemodel.Bash("echo 42 >answer.txt")
			case strings.Contains(req.Prompt, objection) && !strings.Contains(toolResults(req), "wrote-notes"):
				return fakemodel.Bash("echo Checked. >notes.txt; cat '" + w.attached("02-crash.log") + "' && echo wrote-notes")
			}
			return fakemodel.Text("Changed it to 42.")
		}, "worker", "reviewer")
		w.runWithAttachments()

		// The Worker's last request is from its second turn, which continues the conversation where the program can.
		for role, review := range map[string]bool{"Worker": false, "Reviewer": true} {
			last := w.lastOf(model, review)
			equal(w, "the "+role+" sent the screenshot", last.Carries(w.screenshot()), true)
			w.contains(last.ToolResults[0].Text, attachedLog)
		}
	})
}

func TestRealAgentGoesOnWhenItsModelTakesNoImages(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		if !takesImagesWithPrompt(a) {
			return
		}
		w := newSandboxedWorld(t)
		w.set("reviewer", "{enabled: false}")
		screenshot := w.screenshot()
		hasImage := func(req fakemodel.Request) bool { return req.Carries(screenshot) }
		model := w.cast(a, func(req fakemodel.Request) fakemodel.Reply {
			switch {
			case hasImage(req):
				return fakemodel.Error{Status: http.StatusBadRequest, Message: "This model does not support image input."}
			case len(req.ToolResults) == 0:
				return fakemodel.Bash("echo 42 >answer.txt")
			}
			return fakemodel.Text("Changed it to 42.")
		}, "worker")
		w.runWithAttachments()
		equal(w, "the image was tried", slices.ContainsFunc(model.Requests(), hasImage), true)
	})
}
