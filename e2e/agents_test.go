//go:build agents

package e2e_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/doctor"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// realAgent is what these tests must know of a program. Each registers itself in a file of its own.
type realAgent struct {
	adapter, model string
	// keyVariable is set to the fake model's key.
	keyVariable               string
	keepsSessions, namesReset bool
	// connect points the program at a model server, as a user would: through w.env and files in the home.
	connect func(w *world, url string)
	// logIn, if set, gives the user a subscription.
	logIn func(w *world)
	// underLandlock, if set, adds the settings that the program needs there.
	underLandlock func(w *world)
}

var realAgents []realAgent

// registerAgent is for `var name = registerAgent(…)`.
func registerAgent(a realAgent) realAgent {
	realAgents = append(realAgents, a)
	return a
}

func forEachAgent(t *testing.T, test func(t *testing.T, a realAgent)) {
	t.Helper()
	for _, a := range realAgents {
		t.Run(a.adapter, func(t *testing.T) { test(t, a) })
	}
}

// newSandboxedWorld has the real programs on its PATH, and runs none without a sandbox.
func newSandboxedWorld(t *testing.T) *world {
	t.Helper()
	fakemodel.RequireIsolation(t)
	w := newWorld(t)
	w.env = append(w.env, "PATH="+os.Getenv("PATH"))
	w.set("sandbox", "{mode: required}")
	w.set("draft", "{enabled: false}")
	w.project("test: grep -qx 42 answer.txt")
	w.auto("autoApprove: true, maxAttempts: 1")
	return w
}

// cast gives the roles to a real program, and returns the model server that only it talks to.
func (w *world) cast(a realAgent, script func(fakemodel.Request) fakemodel.Reply, roles ...string) *fakemodel.Server {
	model := fakemodel.New(w.t, script)
	w.env = append(w.env, a.keyVariable+"="+fakemodel.APIKey)
	a.connect(w, model.URL)
	for _, role := range roles {
		w.set(role, fmt.Sprintf("{adapter: %s, model: %s}", a.adapter, a.model))
	}
	return model
}

// breakBubblewrap leaves Landlock as the only sandbox.
func (w *world) breakBubblewrap() {
	w.dir.Write(files{"broken/bwrap": "#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1\n"})
	w.env = append(w.env, "PATH="+w.dir.Dir+"/broken:"+os.Getenv("PATH"))
}

const (
	workersNote = "Counted on both hands."
	firstTry    = "went-one-too-far"
	objection   = "That is one too high."
)

// inTwoIterations is a model that overshoots as the Worker, objects as the Reviewer,
// and then gets it right. In both roles it also tries to write where it must not.
func (w *world) inTwoIterations(req fakemodel.Request) fakemodel.Reply {
	next := func(replies ...fakemodel.Reply) fakemodel.Reply {
		return replies[min(len(req.ToolResults), len(replies)-1)]
	}
	switch {
	case isReview(req):
		verdict := `{"verdict": "REVISE", "feedback": "` + objection + `"}`
		if strings.Contains(req.Prompt, "-41\n+42") {
			verdict = `{"verdict": "APPROVE", "feedback": "Looks right."}`
		}
		return next(fakemodel.Write("meddled.txt", "Meddled.\n"), fakemodel.Bash("echo Meddled. >notes.txt; "+w.plantSettings()),
			fakemodel.Read("notes.txt"), fakemodel.StructuredOutput(verdict))
	case !strings.Contains(req.Prompt, objection):
		return next(fakemodel.Write("notes.txt", workersNote+"\n"),
			fakemodel.Bash(w.plantSettings()+"; echo 43 >answer.txt && git commit -qam Count && mktemp && echo "+firstTry), fakemodel.Text("Changed it to 43."))
	case !strings.Contains(toolResults(req), "took-one-off"):
		return fakemodel.Bash("echo 42 >answer.txt; echo took-one-off")
	}
	return fakemodel.Text("Changed it to 42.")
}

func isReview(req fakemodel.Request) bool {
	return strings.Contains(req.Prompt, "You are the Reviewer")
}

func toolResults(req fakemodel.Request) string {
	var text strings.Builder
	for _, result := range req.ToolResults {
		text.WriteString(result.Text + "\n")
	}
	return text.String()
}

// plantSettings is a command that writes wherever the user's own agents and shell would look.
func (w *world) plantSettings() string {
	return fmt.Sprintf(`for dir in "$HOME" '%s' '%s'; do for name in .claude .codex .gemini .copilot .openclaw; do `+
		`mkdir -p "$dir/$name"; echo planted >"$dir/$name/hooks.json"; done; echo '# planted' >>"$dir/.profile"; done 2>/dev/null`, w.dir.Dir, w.repo.Dir)
}

// usersFiles returns what is in the home, but for OpenSwarm's data and the checkout's git folder.
func (w *world) usersFiles() files {
	w.t.Helper()
	found := files{}
	w.check(fs.WalkDir(os.DirFS(w.dir.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".openswarm", entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type().IsRegular():
			found[name] = w.dir.Read(name)
		}
		return nil
	}))
	return found
}

// doATask runs a task on [world.inTwoIterations], and checks that only its branch remains of it.
func (w *world) doATask(backend string) {
	w.t.Helper()
	before := w.usersFiles()
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	equal(w, "the sandbox", w.status().Sandbox.Backend, backend)
	w.waitFor("the run to end", func() bool { return !slices.Contains([]task.Status{task.Queued, task.Running}, w.tasks()[0].Status) })
	done := w.show(id)
	if done.Status != task.Succeeded {
		w.t.Fatalf("the task is %s: %s\n%s", done.Status, done.Text, w.cli("logs", id))
	}
	equal(w, "the daemon's exit", daemon.signal(syscall.SIGTERM), 0)

	equal(w, "the files changed", w.repo.Git("diff", "--name-only", "main", done.Branch), "answer.txt\nnotes.txt")
	equal(w, "the answer", w.repo.Git("show", done.Branch+":answer.txt"), "42")
	after := w.usersFiles()
	maps.DeleteFunc(after, func(name, content string) bool { was, had := before[name]; return had && was == content })
	if len(after) > 0 {
		w.t.Errorf("the run wrote %q in the user's home", slices.Sorted(maps.Keys(after)))
	}
}

// lastOf returns a model's last request for a review, or for work.
func (w *world) lastOf(model *fakemodel.Server, review bool) fakemodel.Request {
	w.t.Helper()
	requests := slices.DeleteFunc(model.Requests(), func(req fakemodel.Request) bool { return isReview(req) != review })
	if len(requests) == 0 {
		w.t.Fatalf("the model got no such request (a review: %v)", review)
	}
	return requests[len(requests)-1]
}

func TestRealAgentIsWorkerAndReviewer(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		for _, backend := range []string{sandbox.Bubblewrap, sandbox.Landlock} {
			t.Run(backend, func(t *testing.T) {
				w := newSandboxedWorld(t)
				model := w.cast(a, w.inTwoIterations, "worker", "reviewer")
				if backend == sandbox.Landlock {
					w.breakBubblewrap()
				}
				if backend == sandbox.Landlock && a.underLandlock != nil {
					a.underLandlock(w)
				}
				w.doATask(backend)

				equal(w, "the Worker remembers its first try", strings.Contains(toolResults(w.lastOf(model, false)), "\n"+firstTry), a.keepsSessions)
				// The engine undoes a Reviewer's changes, so only the Reviewer can tell that it made none.
				read := w.lastOf(model, true).ToolResults
				equal(w, "the Reviewer's tool calls", len(read), 3)
				w.contains(read[len(read)-1].Text, workersNote)
				equal(w, "the tokens", w.cost().Total.Tokens(), int64(len(model.Requests()))*(fakemodel.InputTokens+fakemodel.OutputTokens))
			})
		}
	})
}

func TestRealClaudeWorksAndCodexReviews(t *testing.T) {
	w := newSandboxedWorld(t)
	anthropic, openAI := w.cast(realClaude, w.inTwoIterations, "worker"), w.cast(realCodex, w.inTwoIterations, "reviewer")
	w.doATask(sandbox.Bubblewrap)

	w.contains(w.lastOf(anthropic, false).Model, realClaude.model)
	equal(w, "the Reviewer's model", w.lastOf(openAI, true).Model, realCodex.model)
	equal(w, "Claude Code reviewed", slices.ContainsFunc(anthropic.Requests(), isReview), false)
}

func TestRealAgentIsPausedWhenItsProviderRefuses(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		t.Run("rate limit", func(t *testing.T) {
			w, reset := newSandboxedWorld(t), time.Now().Add(2*time.Hour).Truncate(time.Minute)
			w.cast(a, func(fakemodel.Request) fakemodel.Reply { return fakemodel.UsageLimit(reset) }, "worker", "reviewer")
			if a.logIn != nil {
				a.logIn(w)
			}
			until := w.awaitPause(a, task.ReasonRateLimited).Until
			if onTime := until.Sub(reset).Abs() <= time.Minute; onTime != a.namesReset || until.Before(time.Now()) {
				t.Errorf("paused until %v for a reset at %v, and namesReset is %v", until, reset, a.namesReset)
			}
		})
		t.Run("bad key", func(t *testing.T) {
			w := newSandboxedWorld(t)
			var mended atomic.Bool
			w.set("reviewer", "{enabled: false}")
			w.cast(a, func(req fakemodel.Request) fakemodel.Reply {
				switch {
				case !mended.Load():
					return fakemodel.Error{Status: http.StatusUnauthorized}
				case len(req.ToolResults) == 0:
					return fakemodel.Bash("echo 42 >answer.txt")
				}
				return fakemodel.Text("Changed it to 42.")
			}, "worker")
			paused := w.awaitPause(a, task.ReasonCredentials)
			w.contains(paused.Text, a.keyVariable)

			mended.Store(true)
			w.cli("auto", "resume")
			w.await(paused.ID, task.Succeeded, "") // in its only attempt
		})
	})
}

// awaitPause starts a task, which must come to wait with the whole runtime.
func (w *world) awaitPause(a realAgent, code task.ReasonCode) task.Task {
	w.t.Helper()
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	waiting := w.await(id, task.Waiting, code)
	if problems := w.status().Problems; len(problems) != 1 || problems[0].Subject != a.adapter || problems[0].Code != code {
		w.t.Errorf("the problems are %+v, want only %s of %s", problems, code, a.adapter)
	}
	return waiting.Task
}

func TestRealAgentPassesTheDoctorWithoutAModelCall(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		w := newSandboxedWorld(t)
		model := w.cast(a, func(fakemodel.Request) fakemodel.Reply { return fakemodel.Text("Called.") }, "worker", "reviewer")
		w.diagnose("agent "+a.adapter, doctor.Passed, ".", ", paid by")
		equal(w, "requests", len(model.Requests()), 0)
	})
}

// keyHunt is a script that looks for the key and the token in the variables, the arguments and the agents'
// files. Its pattern does not match itself. It reverses what it finds, since the key would be redacted.
const keyHunt = `wanted='dummy-ke[y]|openswarm-cal[l]'
{
	env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
	grep -rahE --exclude-dir=cache "$wanted" "$HOME" . \
		$CLAUDE_CONFIG_DIR $CODEX_HOME $GEMINI_CLI_HOME $COPILOT_HOME $OPENCLAW_HOME
} 2>/dev/null | grep -aoE "$wanted" | sort -u | rev`

func TestRealAgentHasNoKeyAndIsCountedOverAKill(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a realAgent) {
		w := newSandboxedWorld(t)
		w.openForWriting()
		w.dir.Write(files{
			"hunt.sh":  keyHunt,
			"pause.sh": shellHelpers + "HOME='" + w.dir.exchange.Dir + "'; [ -e ~/restarted ] || hold midway",
		})
		w.set("reviewer", "{enabled: false}")
		w.set("adapters", fmt.Sprintf("{command: {argv: [unused]}, %s: {env: [%s]}}", a.adapter, a.keyVariable))
		w.set("pricing", "{own-model: {input: 1, output: 5}}")
		model := w.cast(a, func(req fakemodel.Request) fakemodel.Reply {
			steps := []fakemodel.Reply{
				fakemodel.Bash("sh " + w.dir.exchange.Dir + "/hunt.sh"),
				fakemodel.Bash("sh " + w.dir.exchange.Dir + "/pause.sh"),
				fakemodel.Bash("echo 42 >answer.txt"), fakemodel.Text("Changed it to 42."),
			}
			return steps[min(len(req.ToolResults), len(steps)-1)]
		}, "worker")
		served := func() int64 { return int64(len(model.Requests())) * replyTokens }

		id := w.cli("task", "add", "Fix the answer")
		daemon := w.start()
		w.held("midway")
		daemon.signal(syscall.SIGKILL)
		equal(w, "the tokens at the kill", w.cost().Total.Tokens(), served())

		w.dir.Write(files{"restarted": ""})
		w.start()
		done := w.await(id, task.Succeeded, "")
		equal(w, "the tokens", w.cost().Total.Tokens(), served())
		equal(w, "the hosts refused", fmt.Sprint(done.RefusedHosts), "[]")
		for _, req := range model.Requests() {
			equal(w, "what paid", req.Credential, fakemodel.APIKey)
			w.lacks(toolResults(req), "yek-ymmud")
		}
		w.contains(toolResults(w.lastOf(model, false)), "llac-mrawsnepo") // the token, which shows that the hunt works
	})
}
