package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/workflows"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/task"
)

func (w *world) workflowIDs() string {
	var ids []string
	for _, listed := range decode[workflows.Workflows](w, w.cli("workflow", "list", "--json")) {
		ids = append(ids, listed.ID)
	}
	return strings.Join(ids, " ")
}

const shippedIDs = "bug-fix feature-dev security-audit"

func TestTheManualsWorkflowAndTheExampleRunAsWritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	manual, err := os.ReadFile("../docs/workflows.md")
	w.check(err)
	w.cli("workflow", "new", "example")
	w.fails(1, []string{"workflow", "new", "example"}, "already exists")
	w.fails(2, []string{"workflow", "new", "../x"}, "no usable id")
	w.repo.Write(files{"my-team/workflow.yml": string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)[1])})
	w.team(team{"builder": fixesOK, "developer": fixesOK, "planner": `ok "PLAN: Add one."`})
	for _, id := range []string{"example", "my-team"} {
		equal(w, "warnings", w.try("workflow", "validate", id).stderr, "")
		w.cli("workflow", "install", id)
		equal(w, "the change", w.changed(w.follow(id, task.Succeeded, "")), "answer.txt")
	}
	w.contains(w.promptOf("T2", "developer", 1), "Add one.")
}

func TestInstallIsAllOrNothingAndRefreshesWhatWasEdited(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const dir = ".openclaw/workspace/antfarm/workflows/mine/"
	good := "id: mine\npolling: {model: x}\nnotifications: {url: 'https://hooks.example/p#auth=s3cret'}\n" +
		"agents:\n- id: dev\n  workspace: {skills: [sums], files: {AGENTS.md: a.md, SOUL.md: ~/soul.md}}\nsteps:\n- {id: build, agent: dev, input: '{{colour}}'}\n- {id: lint, run: make lint}\n"
	good = strings.ReplaceAll(good, "~", w.dir.Dir)
	w.dir.Write(files{dir + "workflow.yml": good, dir + "a.md": "Be quick.", "soul.md": "Be kind.", ".openclaw/skills/sums/SKILL.md": "Add up."})
	installed := w.try("workflow", "install", "mine")
	w.contains(installed.stderr, "workflow.yml:2: polling: ignored", "workflow.yml:8: input: nothing sets {{colour}}")
	w.contains(installed.stdout, w.dir.Dir+"/soul.md", ".openclaw/skills/sums", "make lint", "hooks.example")
	w.lacks(installed.stdout+w.cli("workflow", "list", "--json"), "s3cret")

	w.dir.Write(files{dir + "a.md": "Be slow.", dir + "workflow.yml": strings.Replace(good, "agent: dev", "agent: nobody", 1)})
	w.fails(2, []string{"workflow", "install", "mine"}, `workflow.yml:8: agent: there is no agent "nobody"`)
	w.fails(2, []string{"workflow", "validate", w.dir.Dir + "/" + dir, "--json"}, `"valid": false`, `"line": 8`)
	w.fails(2, []string{"workflow", "install", "nowhere"}, "there is no folder nowhere")
	equal(w, "the workflows", w.workflowIDs(), "bug-fix feature-dev mine security-audit")

	w.dir.Write(files{dir + "workflow.yml": strings.NewReplacer("make lint", "'true'", "notifications", "unused").Replace(good)})
	w.cli("workflow", "install", "mine")
	w.team(team{"dev": `ok "SKILL: $(cat "$(sed -n 's/^  - \(.*SKILL.md\)$/\1/p' "$prompt")")"`})
	w.follow("mine", task.Succeeded, "")
	w.contains(w.told("dev", 1), "Be kind.\n\nBe slow.")
	w.contains(w.cli("logs", "T1"), "SKILL: Add up.")
}

func TestInstallFromGitStaysInsideTheRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(files{"private.md": "Mine."})
	yml := func(id, source string) string {
		return fmt.Sprintf("id: %s\nagents: [{id: dev, workspace: {files: {AGENTS.md: %q}}}]\nsteps: [{id: a, agent: dev, input: x}]", id, source)
	}
	remote := fakerepo.New(t, files{
		"workflows/good/workflow.yml": yml("bug-fix", "../../docs/a.md"), "docs/a.md": "Theirs.",
		"workflows/nosy/workflow.yml": yml("nosy", w.dir.Dir+"/private.md"), "workflows/linked/workflow.yml": yml("linked", "link.md"),
	})
	w.check(os.Symlink(w.dir.Dir+"/private.md", remote.Dir+"/workflows/linked/link.md"))
	commit, address := remote.Commit(nil), "file://"+remote.Dir
	w.fails(2, []string{"workflow", "install", address}, "workflows/good, workflows/linked, workflows/nosy")
	w.fails(2, []string{"workflow", "install", address + "#nosy"}, "outside the repository")
	w.fails(2, []string{"workflow", "install", address + "#linked"}, "outside the repository")
	w.fails(1, []string{"workflow", "install", address + "/none"}, "cannot fetch")
	w.contains(w.cli("workflow", "install", address+"#good"), commit[:12], "docs/a.md")
	equal(w, "the workflows", w.workflowIDs(), shippedIDs)
	w.contains(w.cli("workflow", "list"), "bug-fix (file://")
	w.cli("workflow", "install", "bug-fix")
	w.contains(w.cli("workflow", "list"), "bug-fix (shipped)\n  Bug fix: Reproduces a bug", "\n  triage → investigate")
}

func TestARunIsFoundByNumberIdOrTextAndAStopKillsItsAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fails(1, []string{"workflow", "status"}, "no workflow has been run")
	w.fails(2, []string{"workflow", "run", "mine", "x"}, "there is no workflow")
	w.define(buildStep)
	w.fails(2, []string{"workflow", "run", "mine", " "}, "the task is empty")
	w.fails(2, []string{"workflow", "run", "mine", "x", "--notify-url", "ftp://x"}, "--notify-url")
	w.team(team{"dev": "if first dev; then hold dev; fi; " + fixesOK})
	w.contains(w.try("workflow", "run", "mine", "Paint the shed").stderr, "no acceptance criteria", "no daemon is running")
	w.start()
	agent := w.held("dev")
	w.lacks(w.try("workflow", "run", "mine", "Mow\n- the lawn is short", "--path", w.repo.Dir).stderr, "warning")
	w.await("T2", task.Succeeded, "")
	for query, want := range map[string]string{"": "T2", "1": "T1", "#1": "T1", "t1": "T1", "SHED": "T1", w.show("T1").Run.ID[:8]: "T1"} {
		equal(w, "the run for "+query, decode[control.Detail](w, w.cli("workflow", "status", query, "--json")).ID, want)
	}
	w.contains(w.cli("logs", "2"), "STATUS: done")
	w.fails(1, []string{"workflow", "stop", "shed"}, "names 0 runs")
	w.fails(1, []string{"workflow", "uninstall", "mine"}, "in use by T1")
	w.fails(1, []string{"workflow", "uninstall", "bug-fix"}, "comes with OpenSwarm")
	w.fails(2, []string{"workflow", "uninstall"}, "--all")
	w.cli("workflow", "uninstall", "--all", "--force")
	equal(w, "the workflows", w.workflowIDs(), shippedIDs)

	w.cli("workflow", "stop", "1")
	agent.expectDead()
	w.contains(w.cli("workflow", "runs"), "cancelled", "Paint the shed")
	w.cli("workflow", "resume", "1", "In green.")
	w.await("T1", task.Succeeded, "")
	w.contains(w.told("dev", 1), "In green.")
}

func TestALabelAProjectOrAScheduleSelectsAWorkflow(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	w.define(buildStep)
	w.team(team{"dev": fixesOK, "fixer": fixesOK})
	issue := w.addIssue()
	daemon := w.start()
	w.await(issue, task.AwaitingApproval, task.ReasonApproval)
	w.linear.Label(issue, "Workflow:Later")
	w.cli("approve", issue) // that was for the pair pipeline
	w.await(issue, task.AwaitingApproval, task.ReasonTextChanged)
	w.cli("approve", issue)
	w.contains(w.await(issue, task.NeedsInput, task.ReasonNoWorkflow).Text, `"later"`, "workflow install")
	w.linear.AddUngroupedLabel("workflow:mine") // or it would replace the other
	w.linear.Label(issue, "workflow:mine")
	w.cli("resume", issue)
	w.await(issue, task.Waiting, task.ReasonNoWorkflow)
	w.linear.Unlabel(issue, "Workflow:Later")
	daemon.beat(1)
	w.cli("approve", issue)
	equal(w, "the label's", w.await(issue, task.Succeeded, "").Workflow, "mine")
	w.fails(1, []string{"workflow", "resume", issue, "--wait"}, "has succeeded")

	w.fails(2, []string{"schedule", "add", "n", "@daily", "x", "--workflow", "later"}, "there is no workflow")
	w.contains(w.cli("schedule", "add", "nightly", "@daily", "Tidy", "--workflow", "MINE", "--now"), "workflow mine")
	equal(w, "the schedule's", w.await("T1", task.Succeeded, "").Workflow, "mine")
	w.fails(1, []string{"workflow", "uninstall", "mine"}, "the schedule nightly")
	w.contains(w.site().expect(http.StatusCreated, "POST /api/v1/tasks", `{"title": "x", "workflow": "mine"}`), `"mine"`)
	w.expectCalls("dev tests dev tests")

	w.project("test: ~/test.sh, workflow: bug-fix")
	equal(w, "the project's", w.run(task.Succeeded, "").Workflow, "bug-fix")
	equal(w, "the flag's", w.show(w.cli("task", "add", "x", "--workflow", "mine")).Workflow, "mine")
}

func TestANotifyURLGetsEachEventOnceAndInOrderWithItsCredentialKeptOutOfSight(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var mu sync.Mutex
	var got []string
	refusals := 0
	receiver := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var event definition.Event
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil || r.Header.Get("Authorization") != "Bearer s3cret" || event.RunID == "" || event.WorkflowID != "mine" {
			t.Errorf("got %+v with %v: %v", event, r.Header, err)
		}
		if r.URL.Path == "/flaky" && refusals < 2 {
			refusals++
			reply.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		got = append(got, strings.TrimSpace(r.URL.Path[1:2]+" "+event.Name+" "+event.StepID+" "+event.StoryID))
	}))
	defer receiver.Close()
	w.defineWith(fmt.Sprintf("notifications: {url: '%s/flaky#auth=Bearer%%20s3cret'}\nagents: [{id: planner}, {id: dev}, {id: verifier}]", receiver.URL), planStep+loopStep+verifyStep)
	w.team(team{"planner": "stories A", "dev": doesStory})
	const want = "x run.started,x step.pending plan,x step.running plan,x step.done plan,x pipeline.advanced,x step.pending build A,x step.running build A,x story.started build A," +
		"x story.done build A,x step.pending verify A,x step.running verify A,x story.verified verify A,x step.done build,x run.completed"
	expect := func(path string) {
		mu.Lock()
		defer mu.Unlock()
		equal(w, "the events", strings.Join(got, ","), strings.ReplaceAll(want, "x ", path+" "))
		got = nil
	}

	w.follow("mine", task.Succeeded, "", "--notify-url", receiver.URL+"/given#auth=Bearer%20s3cret")
	expect("g")
	daemon := w.start()
	w.cli("workflow", "run", "mine", "Again")
	w.await("T2", task.Succeeded, "")
	w.settle()
	expect("f")
	shown := w.cli("show", "T2") + w.cli("show", "T2", "--json") + w.site().get("/api/v1/tasks/T2") + w.site().get("/tasks/T2") + daemon.output.String()
	w.contains(shown, "the notify URL answered 503")
	w.lacks(shown, "s3cret", "/flaky")
}

func TestANotifyURLHearsOfAStoryThatIsSentBackAndGivenUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	names := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event definition.Event
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil || !strings.HasPrefix(event.Name, "step.") {
			names <- event.Name
		}
	}))
	w.define(planStep + loopStep + "- {id: verify, agent: verifier, input: x, on_fail: {retry_step: build, max_retries: 1, escalate_to: human}}")
	w.team(team{"planner": "stories A", "dev": doesStory, "verifier": `again "Not yet."`})
	w.try("workflow", "run", "mine", "Fix the answer", "--wait", "--notify-url", receiver.URL)
	receiver.Close()
	close(names)
	var got []string
	for name := range names {
		got = append(got, name)
	}
	equal(w, "the events", strings.Join(got, " "),
		"run.started pipeline.advanced story.started story.done story.retry story.started story.done story.failed run.needs_input")
}

func TestAWorkflowsAgentRunsOnItsOwnAdapter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(files{"bin/claude": shellHelpers + `
		echo "$@" >~/arguments; printf '%s\n' '{"type": "result", "subtype": "success", "result": "STATUS: done\nFOUND: by Claude"}'`})
	w.defineWith("agents: [{id: planner, adapter: claude, model: haiku}, {id: tester}]",
		"- {id: look, agent: planner, input: '{{task}}'}\n- {id: check, agent: tester, input: 'Found {{found}}'}")
	w.team(team{})
	w.follow("mine", task.Succeeded, "")
	w.expectCalls("tester")
	w.contains(w.dir.Read("arguments"), "--model=haiku")
	w.contains(w.told("tester", 1), "Found by Claude")
}
