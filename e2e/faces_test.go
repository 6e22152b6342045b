package e2e_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/control"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/pkg/task"
)

// faces says how each face offers one control. The page's is a page that shows it, or where its form posts.
// A face that lacks the control has a reason, which begins with lacks.
type faces struct{ cli, chat, api, page string }

const (
	lacks = "lacks: "

	onTheMachine  = lacks + "it sets up or changes the machine, which only someone with a shell there may do"
	atTheTerminal = lacks + "it works in the caller's terminal and on their files, and not in the daemon"
	grantsCode    = lacks + "it installs code or prompts that agents run, which takes a shell"
	onTheBranch   = lacks + "its branch is on the daemon's machine, where a commander in a chat may have no login"
	ofSquads      = lacks + "squads are for a person's own agent, and their reports are web pages"
	ofEvals       = lacks + "an eval is begun at a terminal, and its report is too wide for a message"
	asAnyTask     = lacks + "a run is a task, so the task's own order does this"
	inTheList     = lacks + "the list has all of it"
	ofThePage     = lacks + "worktrees go by themselves, and only the page and its API show the disk"
)

// everyControl is the one list.
var everyControl = []faces{
	{"status", "status", "GET /status", "/"},
	{"limits", "limits", "GET /limits", "/"},
	{"cost", "cost", "GET /cost", "/cost"},
	{"project list", "repos", "GET /projects", "/new"},
	{"reload", "reload", "POST /reload", "POST /reload"},
	{"restart", lacks + "the bot would be gone before it could say how that went", "POST /restart", "POST /restart"},

	{"auto status", "auto status", "GET /status", "/"},
	{"auto start", "auto start", "POST /auto/start", "POST /auto/start"},
	{"auto stop", "auto stop", "POST /auto/stop", "POST /auto/stop"},
	{"auto run", "auto run", "POST /auto/run", "POST /auto/run"},
	{"auto pause", "auto pause", "POST /auto/pause", "POST /auto/pause"},
	{"auto resume", "auto resume", "POST /auto/resume", "POST /auto/resume"},
	{"auto approve", "auto approve on", "POST /auto/approve/on", "POST /auto/approve/on"},
	{"auto approve", "auto approve off", "POST /auto/approve/off", "POST /auto/approve/off"},
	{"turbo status", "turbo status", "GET /status", "/"},
	{"turbo on", "turbo on", "POST /turbo/on", "POST /turbo/on"},
	{"turbo off", "turbo off", "POST /turbo/off", "POST /turbo/off"},

	{"task add", "dev", "POST /tasks", "POST /tasks"},
	{"tasks", "tasks", "GET /tasks", "/history"},
	{"tasks", "issues", "GET /tasks", "/"},
	{"show", "issue", "GET /tasks/{id}", "/tasks/T1"},
	{"show", "issue", "GET /tasks/{id}/events", "/tasks/T1"},
	{"why", "why", "GET /tasks/{id}/why", "/tasks/T1"},
	{"logs", "logs", "GET /tasks/{id}/logs", "/tasks/T1/log"},
	{"diff", "diff", "GET /tasks/{id}/diff", "/tasks/T1/diff"},
	{"approve", "approve", "POST /tasks/{id}/approve", "POST /tasks/{id}/approve"},
	{"approve", "approve all", "POST /approve-all", "POST /approve-all"},
	{"reject", "reject", "POST /tasks/{id}/reject", "POST /tasks/{id}/reject"},
	{"cancel", "cancel", "POST /tasks/{id}/cancel", "POST /tasks/{id}/cancel"},
	{"retry", "retry", "POST /tasks/{id}/retry", "POST /tasks/{id}/retry"},
	{"resume", "resume", "POST /tasks/{id}/resume", "POST /tasks/{id}/resume"},
	{"steer", "steer", "POST /tasks/{id}/steer", "POST /tasks/{id}/steer"},
	{"followup", "followup", "POST /tasks/{id}/followup", "POST /tasks/{id}/followup"},
	{"checkout", onTheBranch, "POST /tasks/{id}/checkout", "POST /tasks/{id}/checkout"},
	{"submit", onTheBranch, "POST /tasks/{id}/submit", "POST /tasks/{id}/submit"},

	{"pr list", "pr list", "GET /pulls", "/pulls"},
	{"pr list", "ci", "GET /pulls", "/pulls"},
	{"pr status", "pr status", inTheList, "/pulls"},
	{"pr fix", "pr fix", "POST /pulls/fix", "POST /pulls/fix"},
	{"stats", "stats", "GET /stats", "/stats"},

	{"lessons list", "lessons list", "GET /lessons", "/lessons"},
	{"lessons accept", "lessons accept", "POST /lessons/{id}/accept", "POST /lessons/{id}/accept"},
	{"lessons edit", "lessons edit", "PATCH /lessons/{id}", "POST /lessons/{id}/edit"},
	{"lessons remove", "lessons remove", "DELETE /lessons/{id}", "POST /lessons/{id}/remove"},
	{"lessons export", "lessons export", "GET /lessons/export", "/lessons"},

	{"schedule list", "schedule list", "GET /schedules", "/schedules"},
	{"schedule add", "schedule add", "POST /schedules", "POST /schedules"},
	{"schedule pause", "schedule pause", "POST /schedules/{name}/pause", "POST /schedules/{name}/pause"},
	{"schedule resume", "schedule resume", "POST /schedules/{name}/resume", "POST /schedules/{name}/resume"},
	{"schedule run", "schedule run", "POST /schedules/{name}/run", "POST /schedules/{name}/run"},
	{"schedule remove", "schedule remove", "DELETE /schedules/{name}", "POST /schedules/{name}/remove"},

	{"workflow list", "workflow list", "GET /workflows", "/workflows"},
	{"workflow run", "workflow run", "POST /workflows/run", "POST /workflows/run"},
	{"workflow runs", "workflow runs", "GET /tasks", "/workflows"},
	{"workflow status", "workflow status", "GET /tasks/{id}", "/tasks/T1"},
	{"workflow resume", "workflow resume", asAnyTask, asAnyTask},
	{"workflow stop", "workflow stop", asAnyTask, asAnyTask},

	{"squad list", ofSquads, "GET /squads", "/operations"},
	{"squad dispatch", ofSquads, "POST /operations", "POST /operations"},
	{"squad ops", ofSquads, "GET /operations", "/operations"},
	{"squad ops", ofSquads, "GET /operations/{id}", "/operations"},
	{"squad report", ofSquads, "GET /operations/{id}/report", "/operations"},

	{"eval list", ofEvals, "GET /evals", "/evals"},
	{"eval show", ofEvals, "GET /evals/{id}", "/evals/E1"},
	{"eval cancel", ofEvals, "POST /evals/{id}/cancel", "POST /evals/E1/cancel"},

	{ofThePage, ofThePage, "GET /worktrees", "/worktrees"},
	{ofThePage, ofThePage, "DELETE /worktrees/{id}", "POST /worktrees/{id}/remove"},
	{ofThePage, ofThePage, "DELETE /worktrees/{id}", "POST /worktrees/{id}/keep-and-remove"},
	{lacks + "`logs --follow` follows one task", lacks + "it posts the events itself", "GET /events", "/"},
	{"help", "help", "GET /openapi.yaml", lacks + "its controls are in sight"},
}

// onlyAtTheCommandLine has the commands that every other face lacks, by the reason.
var onlyAtTheCommandLine = map[string][]string{
	onTheMachine: {
		"init", "doctor", "validate", "schema", "project add", "project remove", "project show", "start", "stop", "dash",
		"backup", "db copy", "service install", "service uninstall", "service status", "service logs", "service errors",
	},
	atTheTerminal: {"run", "demo", "mcp", "chat", "up", "down", "impact", "registry", "eval mine", "eval run", "eval impact", "completion"},
	grantsCode: {
		"workflow install", "workflow uninstall", "workflow new", "workflow validate",
		"squad browse", "squad install", "squad update", "squad uninstall", "squad new", "squad import",
	},
}

func TestEveryFaceHasEveryControlOrAReason(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.script(script{
		worker:   `case $OPENSWARM_TASK_ID in T[34]) echo "QUESTION: Which?" ;; E*) hold replay ;; esac; echo 42 >answer.txt`,
		reviewer: `if [ $OPENSWARM_TASK_ID = T2 ]; then verdict REJECT "No."; else ` + approves + "; fi",
	})
	w.start()
	w.compareFace("the command line", w.commandsOfTheCLI(), func(f faces) string { return f.cli },
		slices.Concat(slices.Collect(maps.Values(onlyAtTheCommandLine))...)...)
	w.compareFace("the chat", w.commandsOfTheChat(), func(f faces) string { return f.chat })
	w.compareFace("the API", w.routesOfTheAPI(), func(f faces) string { return f.api })
	w.compareFace("the page", w.controlsOfThePage(), func(f faces) string { return f.page })
}

func (w *world) compareFace(name string, offered []string, of func(faces) string, further ...string) {
	listed := further
	for _, control := range everyControl {
		if how := cmp.Or(of(control), "nothing"); !strings.HasPrefix(how, lacks) {
			listed = append(listed, how)
		}
	}
	for _, control := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, offered)))) {
		if !slices.Contains(offered, control) {
			w.t.Errorf("%s lacks %q", name, control)
		} else if !slices.Contains(listed, control) {
			w.t.Errorf("%s has %q; add it to the list, with what the other faces have for it", name, control)
		}
	}
}

func (w *world) commandsOfTheCLI(words ...string) (commands []string) {
	subcommand := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	if isWhole := len(words) == 1 && slices.Contains(onlyAtTheCommandLine[atTheTerminal], words[0]); !isWhole {
		for _, found := range subcommand.FindAllStringSubmatch(w.cli(append(words, "--help")...), -1) {
			commands = append(commands, w.commandsOfTheCLI(slices.Concat(words, found[1:])...)...)
		}
	}
	if len(commands) == 0 {
		return []string{strings.Join(words, " ")}
	}
	return commands
}

// commandsOfTheChat reads the manual's table, which is generated from the bot's.
func (w *world) commandsOfTheChat() (commands []string) {
	manual := fakerepo.At(w.t, "..").Read("docs/discord.md")
	for _, row := range regexp.MustCompile("(?m)^\\| `!([a-z]+(?: [a-z]+)*)[^|]*` \\| `/").FindAllStringSubmatch(manual, -1) {
		commands = append(commands, row[1])
	}
	return commands
}

func (w *world) routesOfTheAPI() (routes []string) {
	var description struct {
		Paths map[string]map[string]yaml.Node
	}
	w.check(yaml.Unmarshal([]byte(w.site().get("/api/v1/openapi.yaml")), &description))
	for path, methods := range description.Paths {
		for method := range methods {
			if method != "parameters" {
				routes = append(routes, strings.ToUpper(method)+" "+path)
			}
		}
	}
	return routes
}

// controlsOfThePage returns the pages of the list that open, and the forms that they show with tasks of every status
// and with each switch either way. It sets the switches through their forms.
func (w *world) controlsOfThePage() (controls []string) {
	for range 6 {
		w.cli("task", "add", "Fix the answer")
	}
	for _, id := range []string{"T1", "T2", "T3", "T4"} {
		w.cli("approve", id)
	}
	w.await("T1", task.Succeeded, "")
	w.await("T2", task.Failed, task.ReasonReviewRejected)
	w.await("T3", task.NeedsInput, task.ReasonQuestion)
	w.await("T4", task.NeedsInput, task.ReasonQuestion)
	w.cli("checkout", "T4")
	w.cli("schedule", "add", "nightly", "@yearly", "Tidy up")
	w.seedLesson(lesson.Lesson{Text: "Keep it short."})
	w.writeCases(w.commitCase("answer", "42"))
	w.spawn("openswarm", "eval", "run", "--arm", "bare", "--cases", w.casesFile())
	w.held("replay")

	s := w.site()
	pages := []string{"/tasks/T2", "/tasks/T3", "/tasks/T4", "/tasks/T5", "/worktrees/T2/remove", "/lessons/L1"}
	for _, control := range everyControl {
		if strings.HasPrefix(control.page, "/") && !slices.Contains(controls, control.page) {
			pages, controls = append(pages, control.page), append(controls, control.page)
		}
	}
	form, id := regexp.MustCompile(`(?:method="\w+" action|formaction)="([^"?]+)`), regexp.MustCompile(`[TL]\d+`)
	collect := func() {
		for _, page := range pages {
			for _, found := range form.FindAllStringSubmatch(s.get(page), -1) {
				controls = append(controls, "POST "+strings.Replace(id.ReplaceAllString(found[1], "{id}"), "nightly", "{name}", 1))
			}
		}
	}
	collect()
	for _, path := range []string{"/auto/stop", "/auto/pause", "/auto/approve/on", "/turbo/on", "/schedules/nightly/pause"} {
		s.expect(http.StatusNoContent, "POST "+path, "")
	}
	w.await("T5", task.Queued, task.ReasonPaused)
	collect()
	return controls
}

func TestTheAPISetsEverySwitch(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("pairMode: false")
	w.start()
	for _, step := range []struct{ path, body, want string }{
		{"/turbo/on", "", `"active": true`},
		{"/turbo/off", "", `"active": false`},
		{"/auto/stop", "", `"enabled": false`},
		{"/auto/start", `{"schedule": "0 6 * * 7", "pair": true}`, `"schedule": "0 6 \* \* 7",\s+"pairMode": true`},
		{"/auto/pause", `{"project": "APP"}`, `"pausedProjects": \[\s+"app"`},
		{"/auto/pause", "", `"paused": true`},
		{"/auto/resume", "", `"paused": false,\s+"(last|next)`},
		{"/auto/approve/on", "", `"autoApprove": true`},
		{"/auto/approve/off", "", `"autoApprove": false`},
	} {
		w.site().expect(http.StatusOK, "POST /api/v1"+step.path, step.body)
		if status := w.cli("status", "--json"); !regexp.MustCompile(step.want).MatchString(status) {
			t.Errorf("after %s, want %s in:\n%s", step.path, step.want, status)
		}
	}
	last := w.status().Auto.LastHeartbeat
	w.site().expect(http.StatusOK, "POST /api/v1/auto/run", "")
	w.waitFor("a heartbeat", func() bool { return w.status().Auto.LastHeartbeat.After(last) })
	w.contains(w.site().expect(http.StatusBadRequest, "POST /api/v1/auto/pause", `{"project": "nope"}`), "app")
}

func TestARepeatedRequestHasOneEffect(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	daemon := w.start()
	w.cli("auto", "pause")
	orders := map[string]string{
		"/tasks":         `{"title": "Once"}`,
		"/workflows/run": `{"title": "Once", "workflow": "bug-fix"}`,
		"/operations":    `{"brief": "Once", "squad": "research"}`,
	}
	for range 2 {
		for path, body := range orders {
			w.contains(w.site().with("Idempotency-Key", "k").expect(http.StatusCreated, "POST /api/v1"+path, body), "Once")
		}
		daemon.signal(syscall.SIGKILL)
		daemon = w.start()
	}
	equal(w, "tasks", len(w.tasks()), len(orders))
	w.site().with("Idempotency-Key", "other").expect(http.StatusCreated, "POST /api/v1/tasks", orders["/tasks"])
	equal(w, "tasks after another key", len(w.tasks()), len(orders)+1)
}

func TestAnAnswerToAnEarlierQuestionIsRefusedInEveryFace(t *testing.T) {
	t.Parallel()
	const drop = "May I drop the production table?"
	w := newWorld(t).withLinear().withDiscord()
	w.auto("autoApprove: true")
	w.script(script{worker: `if first turn; then echo "QUESTION: May I add an index?"
		elif first second; then echo "QUESTION: ` + drop + `"; else ` + fixes + "; fi"})
	id := w.addIssue()
	w.start()
	seen := w.await(id, task.NeedsInput, task.ReasonQuestion).Question
	s := w.site()
	s.expect(http.StatusNoContent, "POST /tasks/"+id+"/resume", "text=Yes.")
	w.waitFor("the next question", func() bool { return strings.Contains(w.show(id).Text, drop) })

	const changed = "has changed"
	w.fails(1, []string{"resume", id, "Yes, go ahead", "--question", strconv.Itoa(seen)}, changed, drop)
	w.fails(1, []string{"resume", id, "Yes, go ahead"}, changed, drop, "`resume "+id+` --question 2 "…"`)
	route := "POST /api/v1/tasks/" + id + "/resume"
	w.contains(s.expect(http.StatusConflict, route, fmt.Sprintf(`{"answer": "Yes, go ahead", "question": %d}`, seen)), changed)
	for range 2 { // as a client repeats it that has lost the reply
		w.contains(s.with("Idempotency-Key", "k").expect(http.StatusConflict, route, `{"answer": "Yes, go ahead"}`), `"question":2`)
	}
	w.say("!resume " + id + " Yes, go ahead")
	w.contains(w.message(changed), drop)
	w.settle()
	w.linear.Comment(id, fakelinear.SomeMember, "Yes, go ahead")
	w.cli("auto", "run")
	w.waitFor("the refusal on the issue", func() bool { return strings.Contains(fmt.Sprint(w.linear.Issue(id).Comments), changed) })
	equal(w, "the Worker's turns", w.countCalls("worker"), 2)

	w.cli("resume", id, "No, keep it.", "--question", "2")
	w.await(id, task.Succeeded, "")
	prompts := w.prompt("worker", 1) + w.prompt("worker", 2) + w.prompt("worker", 3)
	w.contains(prompts, "No, keep it.")
	w.lacks(w.cli("show", id), "Resumed by the API", "go ahead.")
}

func TestTasksAreFilteredAndARunningOneIsExplained(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := fakerepo.NewIn(t, w.dir.Dir+"/billing", files{"a": ""})
	w.cli("project", "add", other.Dir)
	w.script(script{worker: "hold working"})
	w.cli("task", "add", "Ошибка входа")
	w.cli("task", "add", "Open the café", "--path", other.Dir)
	w.cli("task", "add", "Close the cafe\u0301 100%")
	w.cli("reject", "T3")
	for arguments, want := range map[string]string{
		"ошибка": "T1", "cafe\u0301": "T2 T3", "CAFÉ open": "T2", "%": "T3", "_": "", "--project Billing": "T2",
		"--status Awaiting-Approval": "T1 T2", "café --status rejected --project app": "T3",
	} {
		var ids []string
		for _, found := range decode[[]task.Task](w, w.cli(append([]string{"tasks", "--json"}, strings.Fields(arguments)...)...)) {
			ids = append(ids, found.ID)
		}
		equal(w, "tasks "+arguments, strings.Join(slices.Sorted(slices.Values(ids)), " "), want)
	}
	w.fails(2, []string{"tasks", "--status", "done"}, "succeeded")
	w.lacks(w.cli("tasks", "nowhere"), "no tasks")

	w.start()
	w.cli("approve", "T1")
	w.held("working")
	w.contains(w.cli("why", "T1"), "worker")
	why := decode[control.Explanation](w, w.cli("why", "T1", "--json"))
	equal(w, "the stage", why.Stage, "worker")
	equal(w, "the stage began after the run", why.StageStartedAt.After(why.RunStartedAt), true)
}
