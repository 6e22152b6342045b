package e2e_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/openswarm/openswarm/internal/control/logs"
	"github.com/openswarm/openswarm/internal/control/worktrees"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// site is a client of the daemon's web server.
type site struct {
	*world
	address string
	client  *http.Client
	// header goes with each request.
	header http.Header
}

// site returns a client of the dashboard that has the token.
func (w *world) site() site { return w.siteOf(".openswarm") }

func (w *world) siteOf(dataDir string) site {
	token := strings.TrimSpace(w.dir.Read(dataDir + "/web/token"))
	return site{world: w, address: "http://" + w.dir.Read(dataDir+"/web/address"), client: &http.Client{}, header: http.Header{"Authorization": {"Bearer " + token}}}
}

func (s site) with(name, value string) site {
	s.header = s.header.Clone()
	s.header.Set(name, value)
	return s
}

// open makes a request such as "GET /path".
func (s site) open(route, body string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.address+path, strings.NewReader(body))
	s.check(err)
	request.Header, request.Host = s.header.Clone(), s.header.Get("Host")
	if !strings.HasPrefix(path, "/api/") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := s.client.Do(request)
	s.check(err)
	return response
}

// expect demands a status, and returns the body.
func (s site) expect(status int, route, body string) string {
	s.t.Helper()
	response := s.open(route, body)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if s.check(err); response.StatusCode != status {
		s.t.Errorf("%s: got %d, want %d:\n%.2000s", route, response.StatusCode, status, content)
	}
	return string(content)
}

func (s site) get(path string) string {
	s.t.Helper()
	return s.expect(http.StatusOK, "GET "+path, "")
}

// follow opens a stream, and returns a function that waits for its next event.
func (s site) follow(path string) func() (id, data string) {
	s.t.Helper()
	response := s.with("Accept", "text/event-stream").open("GET "+path, "")
	s.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	return func() (id, data string) {
		for data == "" || data == "null" {
			line, err := lines.ReadString('\n')
			s.check(err)
			switch name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); name {
			case "id":
				id = value
			case "data":
				data = value
			}
		}
		return id, data
	}
}

// visit follows a link as a browser would, and returns a client with its session and no token.
func (w *world) visit(link string) site {
	w.t.Helper()
	address, code, _ := strings.Cut(link, "/login")
	s := site{world: w, address: address, client: &http.Client{}, header: http.Header{}}
	_, session, _ := strings.Cut(s.get("/login"+code), `data-session="`)
	session, _, _ = strings.Cut(session, `"`)
	s = s.with("Openswarm-Session", session)
	w.contains(s.get("/"), "<title>Overview")
	return s
}

// link waits for the one that a process prints.
func (p *process) link() (link string) {
	p.world.waitFor("the link", func() bool {
		link = regexp.MustCompile(`http://\S+code=\w+\n`).FindString(p.output.String())
		return link != ""
	})
	return strings.TrimSpace(link)
}

func TestOnlyTheTokenOrALinkOpensAnything(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.set("web", `{listen: "127.0.0.1:0", hosts: swarm.example.com}`)
	daemon := w.start()
	s := w.site()
	for _, stranger := range []site{s.with("Authorization", ""), s.with("Authorization", "Bearer "), s.with("Authorization", "Bearer wrong")} {
		equal(w, "the health", stranger.get("/healthz"), "ok\n")
		for _, route := range []string{"GET /", "GET /metrics", "GET /api/v1/tasks", "POST /tasks", "GET /nothing", "GET /login", "GET /login?code=guess"} {
			w.contains(stranger.expect(http.StatusUnauthorized, route, ""), "openswarm dash")
		}
	}
	s.with("Host", "Swarm.example.com").with("Origin", "https://Swarm.example.com").get("/")
	w.contains(s.with("Host", "other.example.com").expect(http.StatusForbidden, "GET /", ""), "web.hosts")
	for _, origin := range []string{"null", "http://127.0.0.1:1"} {
		s.with("Origin", origin).expect(http.StatusForbidden, "POST /tasks", "title=Obey")
	}
	s.expect(http.StatusRequestEntityTooLarge, "POST /api/v1/tasks", `{"title": "`+strings.Repeat("x", 8<<20)+`"}`)
	equal(w, "tasks", len(w.tasks()), 0)
	response := s.open("GET /", "")
	w.check(response.Body.Close())
	w.contains(response.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';")

	link := w.cli("dash", "--no-open")
	browser := w.visit(link)
	s.expect(http.StatusUnauthorized, "GET "+strings.TrimPrefix(link, s.address), "")
	listen := w.dir.Read(".openswarm/web/address")
	w.set("web", fmt.Sprintf("{listen: %q}", listen))
	restart := func() {
		daemon.signal(syscall.SIGTERM)
		daemon = w.start()
	}
	restart()
	browser.get("/api/v1/status")
	w.set("web", fmt.Sprintf("{listen: %q, token: a-made-up-token-of-our-own}", listen))
	restart()
	browser.expect(http.StatusUnauthorized, "GET /", "")
	s.expect(http.StatusUnauthorized, "GET /", "")
	s.with("Authorization", "bearer a-made-up-token-of-our-own").get("/")
}

func TestABusyPortIsAClearError(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	w.check(err)
	defer taken.Close()
	w.set("web", fmt.Sprintf("{listen: %q}", taken.Addr()))
	w.fails(1, []string{"start"}, taken.Addr().String(), "already in use", "web.listen")
}

func TestDashWorksWhileTheDaemonIsDownAndOpensABrowserWhereItCan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	dash := w.spawn("openswarm", "dash")
	browser := w.visit(dash.link())
	w.waitFor("the advice", func() bool { return strings.Contains(dash.output.String(), "Open that address in a browser") })
	w.contains(dash.output.String(), "The daemon is not running")
	w.contains(browser.expect(http.StatusOK, "POST /tasks", "title=Fix+it&body=One%0D%0ATwo"), "The daemon is not running", "Awaiting approval")
	equal(w, "the body", w.show("T1").Body, "One\nTwo")
	w.contains(browser.expect(http.StatusConflict, "POST /tasks/T1/approve", "version=older"), "has just changed")
	browser.expect(http.StatusNoContent, "POST /tasks/T1/approve", "")

	next := browser.follow("/tasks/T1")
	w.start()
	for data := ""; !strings.Contains(data, "badge succeeded"); {
		_, data = next()
	}
	equal(w, "exit status", dash.signal(syscall.SIGINT), 0)

	w.dir.Write(files{"bin/xdg-open": "#!/bin/sh\necho \"$1\" >~/opened\n"})
	w.cli("dash", "--no-open")
	equal(w, "what --no-open opened", w.dir.Read("opened"), "")
	w.cli("dash")
	w.waitFor("the browser", func() bool { return strings.HasSuffix(w.dir.Read("opened"), "\n") })
	w.visit(strings.TrimSpace(w.dir.Read("opened")))
}

func TestTheAPITakesATaskThroughItsLife(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: `case $i in 1) echo "QUESTION: Which?";; *) echo "Thinking." >&2; if first work; then hold working; fi; ` + fixes + ";; esac"})
	w.start()
	s := w.site()
	order := func(status int, route, body string) string { return s.expect(status, "POST /api/v1/tasks"+route, body) }
	equal(w, "no tasks", s.get("/api/v1/tasks"), "[]\n")
	for body, want := range map[string]string{
		``: "is empty", `{"titel": "a"}`: "titel", `{"title": "a"} {"title": "b"}`: "goes on after", `{"title": "a", "project": "b"}`: "app",
		`{"title": "a", "path": "/"}`: "not in a git", `{"title": "a", "path": "."}`: "absolute", `{"title": "a", "project": "b", "path": "/"}`: "not both",
	} {
		w.contains(order(http.StatusBadRequest, "", body), `{"error":`, want)
	}
	equal(w, "the new task", decode[task.Task](w, order(http.StatusCreated, "", `{"title": "Fix the answer", "project": "app"}`)).Status, task.AwaitingApproval)
	order(http.StatusNotFound, "/T9/approve", "")
	order(http.StatusConflict, "/T1/retry", "")
	order(http.StatusBadRequest, "/T1/approve", `{"text": "Words that nobody would read."}`)
	order(http.StatusOK, "/T1/reject", "")
	order(http.StatusOK, "/T1/retry", "")
	order(http.StatusOK, "/t1/approve", "")
	w.await("T1", task.NeedsInput, task.ReasonQuestion)
	w.contains(s.get("/api/v1/tasks/T1/why"), "Which?")
	order(http.StatusBadRequest, "/T1/resume", `{"text": "The first."}`)
	order(http.StatusOK, "/T1/resume", `{"answer": "The first."}`)
	w.held("working")
	order(http.StatusOK, "/T1/steer", `{"text": "Be brief."}`)
	s.expect(http.StatusConflict, "DELETE /api/v1/worktrees/T1", "")
	order(http.StatusOK, "/T1/cancel", "")
	equal(w, "worktrees", len(decode[[]worktrees.Worktree](w, s.get("/api/v1/worktrees"))), 1)
	s.expect(http.StatusOK, "DELETE /api/v1/worktrees/T1", "")
	w.awaitRemoval("T1")
	order(http.StatusOK, "/T1/retry", "")
	done := w.await("T1", task.Succeeded, "")

	w.contains(w.prompt("worker", 2), "The first.", "Be brief.")
	w.contains(s.get("/api/v1/tasks/T1"), done.Branch, "Approved by the API")
	w.contains(s.get("/api/v1/tasks/T1/diff"), `+42`)
	events := decode[[]task.Event](w, s.get(fmt.Sprint("/api/v1/tasks/T1/events?after=", done.Events[1].ID)))
	equal(w, "later events", len(events), len(done.Events)-2)
	log := decode[logs.LogPart](w, s.get("/api/v1/tasks/T1/logs"))
	equal(w, "the log", strings.TrimSpace(log.Text), w.cli("logs", "T1"))
	equal(w, "its rest", decode[logs.LogPart](w, s.get("/api/v1/tasks/T1/logs?offset=5")).Text, log.Text[5:])
	w.contains(s.get("/api/v1/cost?by=stage&since=1h"), `"name":"reviewer"`)
	w.contains(s.get("/api/v1/limits"), "rateLimit.maxTasks")
	w.contains(s.get("/api/v1/openapi.yaml"), "openapi: 3")
	equal(w, "pull requests", s.get("/api/v1/pulls"), "[]\n")
	w.contains(s.expect(http.StatusNotFound, "PUT /api/v1/tasks", ""), "openapi.yaml")

	metrics := s.get("/metrics")
	w.contains(metrics, `openswarm_tasks{status="succeeded"} 1`, `openswarm_stage_duration_seconds_count{stage="reviewer"} 1`, `openswarm_spend_usd{project="app"} 0`,
		`openswarm_limit_used{limit="rateLimit.maxTasks",project=""} 2`, "openswarm_oldest_undelivered_effect_age_seconds 0\n", "openswarm_last_heartbeat_timestamp_seconds 1")
	w.lacks(metrics, "T1")
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(metrics))
	w.check(err)
	equal(w, "buckets, as Prometheus reads them", len(families["openswarm_stage_duration_seconds"].GetMetric()[0].GetHistogram().GetBucket()), 9)
}

func TestTheAPIExplainsAnIssueThatWasPassedOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	id := w.linear.AddIssue(fakelinear.Issue{Labels: []string{"swarm:skip"}}).Identifier
	w.start().beat(0)
	w.contains(w.site().get("/api/v1/tasks/"+id+"/why"), `"reasonCode":"skip_label"`)
	w.contains(w.site().expect(http.StatusNotFound, "GET /api/v1/tasks/ENG-99/why", ""), "no heartbeat has seen")
}

func TestTheAPIPagesSearchesAndKeepsSchedules(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	s := w.site()
	for _, title := range []string{"Élan at 100%", "Fix one", "Fix two", "Fix 1000 more"} {
		s.expect(http.StatusCreated, "POST /api/v1/tasks", fmt.Sprintf(`{"title": %q}`, title))
	}
	s.expect(http.StatusOK, "POST /api/v1/tasks/T2/reject", "")
	for query, want := range map[string]string{
		"limit=3": "T4 T3 T2 | T1", "q=FIX&limit=2": "T4 T3 | T2", "q=two+app": "T3", "q=100%25": "T1", "q=%C3%89lan": "T1", "q=t4": "T4", "status=rejected": "T2", "q=_": "",
		"q=" + strings.Repeat("%C3%A9", 200): "",
	} {
		var got []string
		for next := "/api/v1/tasks?" + query; next != ""; got = append(got, "|") {
			for _, found := range decode[[]task.Task](w, s.get(next)) {
				got = append(got, found.ID)
			}
			response := s.open("GET "+next, "")
			w.check(response.Body.Close())
			next, _, _ = strings.Cut(strings.TrimPrefix(response.Header.Get("Link"), "<"), ">")
		}
		equal(w, query, strings.Join(got[:len(got)-1], " "), want)
	}
	for _, query := range []string{"limit=501", "limit=x", "status=done", "before=T9", "q=" + strings.Repeat("x", 201)} {
		s.expect(http.StatusBadRequest, "GET /api/v1/tasks?"+query, "")
	}

	s.expect(http.StatusBadRequest, "POST /api/v1/schedules", `{"name": "deps", "cron": "often", "title": "Update"}`)
	s.expect(http.StatusCreated, "POST /api/v1/schedules", `{"name": "deps", "cron": "0 6 1 1 *", "timezone": "Asia/Seoul", "title": "Update"}`)
	w.contains(s.expect(http.StatusOK, "POST /api/v1/schedules/deps/pause", ""), `"paused":true`)
	w.contains(s.expect(http.StatusOK, "POST /api/v1/schedules/deps/resume", ""), `"nextRun"`)
	w.await(decode[task.Task](w, s.expect(http.StatusOK, "POST /api/v1/schedules/deps/run", "")).ID, task.Succeeded, "")
	w.contains(s.get("/api/v1/schedules"), "Asia/Seoul", `"lastTask":"T5"`)
	s.expect(http.StatusOK, "DELETE /api/v1/schedules/deps", "")
	s.expect(http.StatusNotFound, "DELETE /api/v1/schedules/deps", "")
}

func TestStreamsGoOnOverARestartWithNoGapOrRepeat(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	w.auto("autoApprove: true")
	w.script(script{worker: `if first work; then echo "Thinking." >&2; hold working; fi; ` + fixes})
	daemon := w.start()
	nextEvent := w.site().follow("/api/v1/events")
	w.cli("task", "add", "Fix the answer")
	w.held("working")
	var ids []string
	var log, offset string
	id, _ := nextEvent()
	for nextPart := w.site().follow("/tasks/T1/log/stream"); !strings.Contains(log, "Thinking."); {
		var data string
		offset, data = nextPart()
		log += decode[string](w, data)
	}
	daemon.signal(syscall.SIGKILL)

	w.start()
	done := w.await("T1", task.Succeeded, "")
	nextEvent, ids = w.site().with("Last-Event-ID", id).follow("/api/v1/events"), append(ids, id)
	for range done.Events[1:] {
		id, _ := nextEvent()
		ids = append(ids, id)
	}
	for i, event := range done.Events {
		equal(w, "an event", ids[i], fmt.Sprint(event.ID))
	}
	whole := w.dir.Read(".openswarm/tasks/T1/log")
	for nextPart := w.site().with("Last-Event-ID", offset).follow("/tasks/T1/log/stream"); len(log) < len(whole); {
		_, data := nextPart()
		log += decode[string](w, data)
	}
	equal(w, "the log", log, whole)
}

func TestALongLogOpensAtItsEndAndIsSearchedWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	id := w.cli("task", "add", "Say much")
	line := strings.Repeat("é", 100_000)
	w.dir.Write(files{".openswarm/tasks/T1/log": "The <Needle>.\n" + line + "\n" + strings.Repeat("Hay.\n", 50_000) + "\x1b[31mThe end.\n"})
	w.start()
	s := w.site()
	page := s.get("/tasks/T1/log")
	w.contains(page, ">Hay.\n", "\nThe end.\n</pre>", "Earlier")
	w.lacks(page, "Needle")
	w.contains(s.get("/tasks/T1/log?q=%3Cneedle"), `<a href="?end=14">The <mark>&lt;Needle</mark>&gt;.</a>`)
	w.contains(s.get("/tasks/T1/log?q="+strings.Repeat("%C3%A9", 200)), "<mark>é")
	w.contains(s.get("/tasks/T1/log?q=hay"), "50000, of which these are the last 200")
	w.contains(s.get("/tasks/T1/log?end=14"), "The &lt;Needle&gt;.\n</pre>", "Go to the end")

	var whole strings.Builder
	for part := (logs.LogPart{Size: 1}); part.Next < part.Size; whole.WriteString(part.Text) {
		part = decode[logs.LogPart](w, s.get(fmt.Sprint("/api/v1/tasks/", id, "/logs?offset=", part.Next)))
	}
	equal(w, "the pieces make the whole", whole.String() == w.dir.Read(".openswarm/tasks/T1/log"), true)
}

func TestTheDemoFillsTheDashboard(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	demo := w.spawn("openswarm", "demo", "--dash", "--no-open")
	next := w.visit(demo.link()).follow("/")
	for data := ""; strings.Count(data, `id=\"running-`) < 3 || !strings.Contains(data, "Add a script for the mode"); {
		_, data = next()
	}
	equal(w, "exit status", demo.signal(syscall.SIGINT), 0)
}
