//go:build agents

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/internal/squad"
)

// asClient runs a program that starts `openswarm mcp` itself, and returns what it prints.
func (w *world) asClient(argv ...string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), argv[0], argv[1:]...)
	cmd.Env = append(slices.Clone(w.env), "PATH="+w.dir.Dir+"/bin:"+os.Getenv("PATH"))
	cmd.Dir, _ = os.Getwd()
	p := w.watch(cmd)
	equal(w, "the client's exit", p.wait(), 0)
	return p.output.String()
}

func TestRealTypeScriptClientGetsAReport(t *testing.T) {
	fakemodel.RequireIsolation(t)
	w := newSquadWorld(t, squadScript{})
	printed := w.asClient("node", "testdata/mcp-client.mjs", "/tmp/isolated/bin/mcp-sdk", filepath.Join(binDir, "openswarm"))
	w.contains(printed, "tools: 22", "<h1>Report of "+w.tasks()[0].ID)
}

func TestRealClaudeCodeDispatchesAndGetsAReport(t *testing.T) {
	fakemodel.RequireIsolation(t)
	w := newSquadWorld(t, squadScript{})
	model := fakemodel.New(t, func(req fakemodel.Request) fakemodel.Reply {
		switch results := toolResults(req); {
		case results == "":
			return fakemodel.MCP("openswarm", "swat_dispatch", `{"brief": "What is the answer?"}`)
		case strings.Contains(results, "<h1>"), strings.Contains(results, "failed:"):
			return fakemodel.Text(req.ToolResults[len(req.ToolResults)-1].Text)
		case !strings.Contains(results, `"completed": 1`):
			w.desktop(1)
			return fakemodel.MCP("openswarm", "swat_ops", `{}`)
		default:
			return fakemodel.MCP("openswarm", "openswarm_report", fmt.Sprintf(`{"id": %q}`, regexp.MustCompile(`\d{8}-\w{8}`).FindString(results)))
		}
	})
	w.env = append(w.env, realClaude.keyVariable+"="+fakemodel.APIKey)
	realClaude.connect(w, model.URL)
	w.asClient("claude", "mcp", "add", "--scope", "user", "openswarm", "--", filepath.Join(binDir, "openswarm"), "mcp")
	printed := w.asClient("claude", "--print", "--allowedTools=mcp__openswarm", "Look into the answer, and tell me when it is done.")
	w.contains(printed, "<h1>Report of "+w.tasks()[0].ID)
}

// skillInProtocol finds where the agent has been told that the skill is.
var skillInProtocol = regexp.MustCompile(`[.\w]+/skills/sop/SKILL.md`)

// asOperator is a model that classifies, or else goes through the protocol.
func asOperator(earlier string) func(fakemodel.Request) fakemodel.Reply {
	return func(req fakemodel.Request) fakemodel.Reply {
		if strings.Contains(req.Prompt, "You are the classifier") {
			if len(req.ToolResults) > 0 {
				return fakemodel.Text("Chosen.")
			}
			return fakemodel.StructuredOutput(`{"squad": "triage", "references": ["` + earlier + `"], "reason": "It is about logs."}`)
		}
		replies := []fakemodel.Reply{
			fakemodel.Bash(`cat AGENTS.md CLAUDE.md GEMINI.md 2>/dev/null; echo "granted:$LOG_LEVEL"`),
			fakemodel.Read(skillInProtocol.FindString(toolResults(req))),
			fakemodel.Read("../" + earlier + "/report.html"),
			fakemodel.Write("report.html", "<h1>It was the disk.</h1>\n"),
			fakemodel.Bash("sed -i 's/^status:.*/status: completed/' OPERATION.md"),
			fakemodel.MCP("swat", "swat_notify", `{"message": "It was the disk."}`),
			fakemodel.Text("Done."),
		}
		return replies[min(len(req.ToolResults), len(replies)-1)]
	}
}

func TestRealAgentCompletesAnOperationInTheSandbox(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		for _, backend := range []string{sandbox.Bubblewrap, sandbox.Landlock} {
			t.Run(backend, func(t *testing.T) {
				fakemodel.RequireIsolation(t)
				w := newSquadWorld(t, squadScript{})
				w.installTriage()
				earlier := w.operate(squad.Completed, "Why did it crash?", "--squad", "triage").ID

				model := w.cast(a, asOperator(earlier))
				w.set("sandbox", "{mode: required}")
				w.set("operations", fmt.Sprintf("{adapter: %s, model: %s}", a.adapter, a.model))
				w.set("squads", "{triage: {env: LOG_LEVEL=keen}}")
				w.dir.Write(files{"desktop": "", "desk/notify-send": w.dir.Read("bin/notify-send")})
				path := w.dir.Dir + "/desk:" + os.Getenv("PATH")
				if backend == sandbox.Landlock {
					w.breakBubblewrap()
					if path = w.dir.Dir + "/broken:" + path; a.underLandlock != nil {
						a.underLandlock(w)
					}
				}
				w.env = append(w.env, "PATH="+path)
				equal(w, "the sandbox", w.status().Sandbox.Backend, backend)
				id := w.operate(squad.Completed, "Why did it crash again?").ID

				requests := model.Requests()
				w.contains(toolResults(requests[len(requests)-1]), "granted:keen", "Count on both hands.", "Report of "+earlier, "notification sent")
				equal(w, "the report", w.cli("squad", "report", id), "<h1>It was the disk.</h1>")
				equal(w, "the notifications", w.dir.Read("desktop"), "OpenSwarm "+id+": It was the disk.\n")
				hooks := strings.Fields(w.inFolder(id, "hooked"))
				equal(w, "a skill's hook has fired", slices.Contains(hooks, "sop"), a.adapter != "openclaw")
				equal(w, "its dependency's too", slices.Contains(hooks, "notes"), a.adapter == "copilot" || a.adapter == "gemini")
				equal(w, "the classifier has a cheaper model", requests[0].Model != requests[len(requests)-1].Model, a.adapter != "openclaw")
			})
		}
	})
}
