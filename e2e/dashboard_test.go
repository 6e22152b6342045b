package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// playsShop stands in for Claude Code in a shop's repositories. What it does in a task goes by the task's number.
const playsShop = `role=$(sed -n '1s/^You are the \([A-Za-z]*\).*/\1/p'); n=${PWD#*/.openswarm/tasks/}; n=${n%%/*}; n=${n##*[-T]}
turn=1; while ! first "$n-$role-$turn"; do turn=$((turn + 1)); done
model=sonnet; cents=$((30 + n * 7)); [ $role != Draft ] || { model=haiku; cents=2; }; [ $role != Reviewer ] || { model=opus; cents=$((12 + n)); }
echo "{\"type\":\"assistant\",\"message\":{\"id\":\"m\",\"model\":\"$model\",\"usage\":{\"input_tokens\":${cents}000},\"content\":[{\"type\":\"tool_use\",\"name\":\"Read\",\"input\":{\"file_path\":\"cart.js\"}}]}}"
ends() { printf '%s\n' "{\"type\":\"result\",\"subtype\":\"success\",\"total_cost_usd\":${cents}e-2,\"usage\":{\"input_tokens\":${cents}000},\"result\":\"$1\"${2:+,\"structured_output\":$2}}"; exit; }
case "$role $n $turn" in "Worker 5 2" | "Reviewer 6 1" | "Draft 7 1") hold busy ;; esac
case "$role $n $turn" in
Draft*) ends "" '{"intent":"Round a total once, after the discount.","approach":"Work in cents."}' ;;
"Worker 4 1") ends "QUESTION: Should a refund go back to the gift card, or to the original payment method?" ;;
Worker*) sed "s/.*return .*/  return Math.round(sum * (100 - percent)) \/ 100; \/\/ $turn/" cart.js >~/cart-$n; mv ~/cart-$n cart.js; ends "Round the total once, in cents." ;;
"Reviewer 1 1" | "Reviewer 5 1") ends "" '{"verdict":"REVISE","feedback":"Two things:\n\n1. A discount of **100%** gives -0.\n2. No test covers an empty cart."}' ;;
"Reviewer 3 1") ends "" '{"verdict":"REJECT","feedback":"The provider has no such API, so no change here can do this."}' ;;
*) ends "" '{"verdict":"APPROVE","feedback":"It is right, and tested."}' ;;
esac`

// newBusyShop returns a daemon with tasks in every status, pull requests, a schedule and a week of spend.
func newBusyShop(tb testing.TB) *world {
	tb.Helper()
	w := newWorld(tb)
	cart := files{"cart.js": "export function total(items, percent) {\n  const sum = items.reduce((all, item) => all + item.price, 0);\n  return sum - sum * percent / 100;\n}\n"}
	w.repo.Commit(cart)
	other := fakerepo.NewIn(tb, w.dir.Dir+"/billing", cart)
	w.withAllServices()
	w.github.Repository("acme/app").SetCI(`[ "${GITHUB_REF_NAME#swarm/T2}" = "$GITHUB_REF_NAME" ]`)
	w.dir.Write(files{"bin/claude": shellHelpers + playsShop})
	w.script(script{tests: `grep -q '// 2' cart.js && [ "${PWD#*/tasks/T1/}" != "$PWD" ] || { echo "14 passed"; exit; }
		printf 'FAIL cart.test.js\n  total > an empty cart\n    expected 0, got NaN\n\n1 failed, 13 passed\n'; exit 1`})
	w.set("adapter", "claude")
	w.set("pricing", "{haiku: {input: 10, output: 0}, sonnet: {input: 10, output: 0}, opus: {input: 10, output: 0}}")
	w.set("projects", "[{name: shop, path: ~/my app, test: ~/test.sh, proof: off}, {name: billing, path: ~/billing, test: ~/test.sh, proof: off}]")
	w.set("prProcessor", `{schedule: "@every 1s"}`)
	w.auto(`maxConcurrentTasks: 3, schedule: "*/15 * * * *", budget: {dailyUsd: 25, perTaskUsd: 4}, rateLimit: {maxTasksPerProject: 20}`)
	w.start()
	add := func(title, body, path string) string {
		return w.cli("task", "add", title, "--body", body, "--path", path)
	}
	for i, wanted := range []struct {
		title, path string
		status      task.Status
		code        task.ReasonCode
	}{
		{"Totals are a cent off after a discount", w.repo.Dir, task.Succeeded, ""},
		{"Show the delivery date at checkout", w.repo.Dir, task.Succeeded, ""},
		{"Charge stored cards without a mandate", other.Dir, task.Failed, task.ReasonReviewRejected},
		{"Allow partial refunds", other.Dir, task.NeedsInput, task.ReasonQuestion},
		{"Retry failed payment webhooks with backoff", other.Dir, task.Running, ""},
		{"Keep the cart over a login", w.repo.Dir, task.Running, ""},
		{"Paginate the order history", w.repo.Dir, task.Running, ""},
		{"Drop the unused coupon table", w.repo.Dir, task.Queued, task.ReasonConcurrency},
	} {
		id := add(wanted.title, map[int]string{0: "Three items at 3.35 with 10% off come to `9.04`, but the invoice says `9.05`.\n\n- Round **once**\n- Cover it with a test"}[i], wanted.path)
		if w.cli("approve", id); wanted.status == task.Running {
			w.held("busy")
		}
		w.await(id, wanted.status, wanted.code)
	}
	add("Export orders as CSV", "One row for each order, with its **net** and **gross** totals.", w.repo.Dir)
	w.cli("schedule", "add", "weekly-deps", "0 6 1,3,5,7,9,11,13,15,17,19,21,23,25 * mon", "Update the dependencies")
	w.cli("turbo", "on")
	w.waitFor("CI", func() bool { return strings.Contains(w.cli("pr", "list"), "CI failed") })
	w.github.Repository("acme/app").Merge(1)
	w.waitFor("the merge", func() bool { return countEvents(w.show("T1"), task.EventMerged) == 1 })
	w.seed(`WITH RECURSIVE days(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM days WHERE n < 6)
		INSERT INTO agent_calls (id, task_id, role, adapter, model, input_tokens, output_tokens, cost_usd, cost_known, ended_at)
		SELECT -n, 'T2', 'worker', 'claude', 'sonnet', 200000, 0, 1 + n * 5 % 7 * 0.5, TRUE, CAST($1 AS BIGINT) - n * 86400000 - 1000 FROM days`, time.Now().UnixMilli())
	return w
}

// seed writes to the database what would take too long to bring about.
func (w *world) seed(statement string, now int64) {
	w.t.Helper()
	db := w.openDatabase()
	defer db.Close()
	_, err := db.ExecContext(w.t.Context(), statement, now)
	w.check(err)
}

func TestThePagesSayWhatIsGoingOn(t *testing.T) {
	t.Parallel()
	w := newBusyShop(t)
	s := w.site()
	for path, want := range map[string][]string{
		"/": {
			"go back to the gift card", "<strong>net</strong>", "The provider has no such API", `aria-current="step">Reviewer`, "<dt>Iteration</dt><dd>2</dd>",
			"<dd>opus</dd>", "Concurrency limit", "7 of 10", "of $25", "</time> left", "<dt>claude</dt>",
		},
		"/tasks/T1":         {"<strong>100%</strong>", "Iteration 3", "<details open><summary>Output", "expected 0, got NaN", "PR merged", "<li>Cover it with a test</li>"},
		"/tasks/T1/diff":    {"<code>cart.js</code>", `<tr class="removed"><td>3</td><td></td><td>-  return sum - sum`},
		"/tasks/T1/prompts": {"You are the Draft", "Worker 3"},
		"/tasks/T1/log":     {"1 failed, 13 passed"},
		"/cost":             {"1 merged", "25%", "1 of 4 reviewed", "<span>billing</span> <b>$2.", "<span>haiku</span>", "<span>reviewer</span>"},
		"/pulls":            {"acme/app#2", "Checks failed", `rel="noreferrer">test</a>`},
		"/worktrees":        {`/worktrees/T3/remove">Unpublished`, "In use"},
		"/schedules":        {"weekly-deps", "25 * mon"},
		"/history?q=refund": {"Allow partial refunds", "Needs input"},
		"/new":              {">billing</option>"},
	} {
		w.contains(s.get(path), want...)
	}
	w.waitFor("a worktree's size", func() bool { return strings.Contains(s.get("/worktrees"), "B</td>") })
	w.contains(s.expect(http.StatusNotFound, "GET /tasks/T99", ""), "There is no task T99")
	w.contains(s.expect(http.StatusNotFound, "GET /nothing", ""), "Go to the overview")
	w.linear.AddIssue(fakelinear.Issue{Title: "Belongs nowhere", Project: "Elsewhere"})
	w.cli("auto", "run")
	w.waitFor("the issue that is passed over", func() bool { return strings.Contains(s.get("/"), "ENG-1</span> Belongs nowhere") })

	w.discord.SetDown(true)
	s.expect(http.StatusNoContent, "POST /tasks/T8/cancel", "")
	w.waitFor("the outage to show", func() bool { return strings.Contains(s.get("/"), `light bad">Outage`) })
	w.lacks(s.get("/metrics"), "openswarm_oldest_undelivered_effect_age_seconds 0\n")
	for _, order := range []string{"pause", "resume", "run", "remove"} {
		s.expect(http.StatusNoContent, "POST /schedules/weekly-deps/"+order, "")
	}
	s.expect(http.StatusNoContent, "POST /schedules", "name=daily&cron=@daily&title=Tidy&path="+w.repo.Dir)
	equal(w, "schedules", strings.Fields(w.cli("schedule", "list"))[0], "daily")
	s.expect(http.StatusOK, "POST /worktrees/T3/keep-and-remove", "")
	w.awaitRemoval("T3")
	w.contains(s.get("/tasks/T3/diff"), "Math.round")
}

func TestADiffTooLongForAPageNamesEveryFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: `for name in b c e f g h; do n=0; while [ $((n += 1)) -le 2000 ]; do printf "line of $name $n %0100d\n" 0; done >$name.txt; done
		echo last >z.txt; ` + fixes})
	w.auto("autoApprove: true")
	w.start()
	w.await(w.cli("task", "add", "Say much"), task.Succeeded, "")
	page := w.site().get("/tasks/T1/diff")
	w.contains(page, "line of b 1 ", "line of c 1 ", "openswarm diff T1", "<code>h.txt</code> <span><ins>+2000", "<code>z.txt</code>")
	w.lacks(page, "line of b 2000 ", "line of h ")
}

func TestATasksPageGoesByWhatAutoHasSet(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true, pairMode: false")
	w.script(script{worker: "hold working"})
	w.start()
	w.cli("auto", "start", "--pair")
	w.cli("auto", "stop")
	w.await(w.cli("task", "add", "Fix the answer"), task.Queued, task.ReasonAutoStopped)
	s := w.site()
	w.contains(s.get("/tasks/T1"), `action="/tasks/T1/approve"`)
	s.expect(http.StatusNoContent, "POST /tasks/T1/approve", "")
	w.held("working")
	w.contains(s.get("/tasks/T1"), "<li>Reviewer</li>")
}

func TestTheWorkOfSubtasksIsTheFirstIterationOnThePageToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t).splitting(script{planner: plans("1", "2"), reviewer: `[ $OPENSWARM_TASK_ID != T1 ] || hold reviewing; ` + approves})
	w.start()
	w.cli("task", "add", "Do much")
	w.held("reviewing")
	w.contains(w.site().get("/tasks/T1"), "<dt>Iteration</dt><dd>1</dd>", `href="/tasks/T1.2"`)
	w.contains(w.site().get("/tasks/T1.2"), `Part of <a href="/tasks/T1">`)
}

func TestARepairsPageShowsItsCommentAsMarkdown(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	number := w.open("feature", red)
	w.start()
	w.awaitCommits(number, 2)
	w.waitFor("the comment", func() bool {
		return strings.Contains(w.site().get("/tasks/T1"), "<strong>OpenSwarm</strong> has pushed")
	})
}

// withHistory adds 100,000 tasks over a year, with 1,000,000 events and 400,000 calls. One in 50 awaits approval.
func (w *world) withHistory() *world {
	w.set("retention", "{eventDays: 400}")
	w.cli("tasks")
	const numbers = `WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d - 1) `
	now := time.Now().UnixMilli()
	w.seed(fmt.Sprintf(numbers, 100_000)+`INSERT INTO tasks (id, number, source, source_key, identifier, title, url, project, path, status,
		reason_code, reason, until_at, rank, announced, stage, attempts, branch, pr_url, node, epoch, job_id, attendant, details, created_at, updated_at, parent)
		SELECT 'OLD-' || n, n + 1, 'linear', n, 'OLD-' || n, 'Make the parser of part ' || n || ' accept ISO weeks and days',
		'https://linear.example/issue/OLD-' || n, 'project-' || (n % 5), '/projects/' || (n % 5), CASE n % 50 WHEN 0 THEN 'awaiting_approval' WHEN 1 THEN 'failed' ELSE 'succeeded' END,
		'', '', 0, n, TRUE, '', 0, 'swarm/OLD-' || n, '', '', 0, 0, '', '{"progress": {"teardown": "' || hex(zeroblob(300)) || '"}}', $1, $1 - (100000 - n) * 315360, '' FROM numbers`, now)
	w.seed(`INSERT INTO task_texts SELECT id, '{"body": "It should **accept** them."}' FROM tasks WHERE $1 > 0`, now)
	w.seed(fmt.Sprintf(numbers, 1_000_000)+`INSERT INTO events SELECT n + 1, 'OLD-' || (n / 10),
		CASE WHEN n % 10 = 0 THEN 'created' WHEN n % 10 = 9 THEN 'succeeded' WHEN n % 2 = 1 THEN 'stage_started' ELSE 'stage_finished' END,
		CASE (n % 10 + 1) / 2 WHEN 1 THEN 'draft' WHEN 2 THEN 'worker' WHEN 3 THEN 'reviewer' ELSE 'tester' END, 'APPROVE', $1 - (1000000 - n) * 31536 FROM numbers`, now)
	w.seed(fmt.Sprintf(numbers, 400_000)+`INSERT INTO agent_calls (id, task_id, role, adapter, model, input_tokens, output_tokens, cost_usd, cost_known, ended_at)
		SELECT n + 1, 'OLD-' || (n / 4), 'role-' || (n % 4), 'claude', 'model-' || (n % 3), 1000, 100, 0.01, TRUE, $1 - (400000 - n) * 78840 FROM numbers`, now)
	w.seed(`INSERT INTO counters SELECT column1, 1000000 FROM (VALUES ('task'), ('event'), ('agent call')) WHERE $1 > 0`, now)
	return w
}

// BenchmarkDashboard measures each page and list over a long history.
func BenchmarkDashboard(b *testing.B) {
	w := newWorld(b).withHistory()
	w.dir.Write(files{".openswarm/tasks/OLD-7/log": strings.Repeat("A line of the log, which is fifty bytes long, too\n", 1_000_000)})
	w.start()
	s := w.site()
	for _, path := range []string{
		"/", "/history", "/history?q=nowhere", "/history?status=running", "/history?before=OLD-500", "/tasks/OLD-7", "/tasks/OLD-7/log", "/tasks/OLD-7/log?q=nowhere",
		"/cost", "/cost?days=30", "/worktrees", "/pulls", "/schedules", "/metrics",
		"/api/v1/tasks", "/api/v1/status", "/api/v1/limits", "/api/v1/cost", "/api/v1/tasks/OLD-7/events",
	} {
		b.Run(strings.ReplaceAll(path, "/", " "), func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				times = append(times, timed(func() { s.get(path) }))
			}
			report(b, "answer", times)
		})
	}
}

// BenchmarkViewers takes turns between a task that nobody watches, and one that 100 do, of whom one reads nothing.
func BenchmarkViewers(b *testing.B) {
	w := newWorld(b)
	w.auto("autoApprove: true, rateLimit: {maxTasks: 10000, maxTasksPerProject: 10000}")
	w.script(script{worker: "sleep 1; hold worker; " + fixes})
	w.start()
	w.dir.Write(files{".openswarm/tasks/T1/log": strings.Repeat("More than a socket holds.\n", 1_000_000)})
	run := func() time.Duration {
		id := w.cli("task", "add", "Fix the answer")
		w.held("worker").release()
		w.await(id, task.Succeeded, "")
		return w.eventTime(id, task.EventSucceeded).Sub(w.eventTime(id, task.EventCreated))
	}
	var alone, watched []time.Duration
	for b.Loop() {
		alone = append(alone, run())
		s := w.site().with("Accept", "text/event-stream")
		viewers := []io.Closer{s.open("GET /tasks/T1/log/stream", "").Body} //nolint:bodyclose // See below.
		for range 99 {
			viewer := s.open("GET /", "") //nolint:bodyclose // See below.
			go func() { _, _ = io.Copy(io.Discard, viewer.Body) }()
			viewers = append(viewers, viewer.Body)
		}
		watched = append(watched, run())
		for _, viewer := range viewers {
			w.check(viewer.Close())
		}
	}
	b.ReportMetric(report(b, "watched", watched)/report(b, "alone", alone), "ratio")
}
