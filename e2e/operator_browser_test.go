//go:build browser

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/openswarm/openswarm/pkg/task"
)

// newOperatorsWorld has every service, and a stand-in for Claude Code that reports 25 cents for each call.
// worker is shell that ends with `ends REPLY`.
func newOperatorsWorld(t *testing.T, worker string) *world {
	t.Helper()
	w := newWorld(t).withAllServices()
	w.set("adapter", "claude")
	w.set("draft", "{enabled: false}")
	w.dir.Write(files{"bin/claude": shellHelpers + `role=$(sed -n '1s/^You are the \([A-Za-z]*\).*/\1/p')
ends() { printf '%s\n' "{\"type\":\"result\",\"subtype\":\"success\",\"total_cost_usd\":0.25,\"usage\":{\"input_tokens\":1000},\"result\":\"$1\"${2:+,\"structured_output\":$2}}"; exit; }
[ "$role" != Reviewer ] || ends "" '{"verdict":"APPROVE","feedback":"Right."}'
` + worker})
	return w
}

const solves = `echo 42 >answer.txt; ends "It is 42."`

func (b browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site().address + path))
	b.sees("body[data-live=true]", "OpenSwarm")
}

func (b browser) textOf(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join("\n")`, selector))
}

// misses waits until no element that is in sight has the text.
func (b browser) misses(selector, text string) {
	b.t.Helper()
	b.waitFor(selector+" to lose "+text, func() bool { return !strings.Contains(b.textOf(selector), text) })
}

func (b browser) fill(name, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(fmt.Sprintf("//*[@name=%q]", name), text))
}

func TestABrowsersAnswerIsForTheQuestionThatItWasTypedUnder(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, `
first turn && ends 'I see two ways:\n\n| Way | Cost |\n|---|---|\n| Index | Low |\n\nQUESTION: May I add an index?'
first second && ends "QUESTION: May I drop the production table?"
`+solves)
	w.auto("autoApprove: true")
	w.start()
	w.cli("task", "add", "Speed it up")
	b := w.browse()
	b.sees("#request-T1 .project", "app")
	b.sees("#request-T1 .question", "I see two ways")
	b.sees("#request-T1 .question td", "Index")
	height := func() int { return evaluate[int](b, `document.querySelector("textarea").offsetHeight`) }
	oneLine := height()
	b.fill("text", "Yes,\n\n\ngo ahead")
	equal(w, "the box has grown", height() > oneLine, true)

	b.open("/tasks/T1")
	b.click("a", "Diff")
	b.sees("body[data-live=true] .tabs [aria-current]", "Diff")
	w.say("!resume T1 Yes.")
	b.sees("#head", "production table")
	b.click("button", "Answer")
	b.sees(".error", "has changed")
	equal(w, "what was typed", evaluate[string](b, `document.querySelector("textarea").value`), "Yes,\n\n\ngo ahead")
	w.lacks(w.cli("show", "T1"), "go ahead")

	evaluate[string](b, `document.querySelector("textarea").value = ""`)
	b.fill("text", "No, keep it.")
	b.click("button", "Answer")
	b.sees(".title .badge", "Succeeded")
	b.misses("main", "has changed")
	equal(w, "the focus is in the page", evaluate[bool](b, `document.activeElement !== document.body`), true)
}

func TestABrowserThatLosesAReplyAddsOneTask(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, solves)
	w.start()
	dashboard, err := url.Parse(w.site().address)
	w.check(err)
	var hasLost atomic.Bool
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(dashboard)
			r.Out.Header.Set("Authorization", w.site().header.Get("Authorization"))
			r.Out.Header.Del("Origin")
		},
		ModifyResponse: func(response *http.Response) error {
			if response.Request.Method == http.MethodPost && !hasLost.Swap(true) {
				return http.ErrAbortHandler
			}
			return nil
		},
		ErrorHandler: func(reply http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(reply, "The reply was lost.", http.StatusBadGateway)
		},
	})
	t.Cleanup(proxy.Close)
	b := w.browse("502 (Bad Gateway)")
	b.do(chromedp.Navigate(proxy.URL + "/new"))
	b.sees("body[data-live=true]", "New task")
	b.fill("title", "Only once\r")
	b.sees(".error", "lost")
	b.click("button", "Add")
	b.sees("h1", "T1 Only once")
	equal(w, "tasks", len(w.tasks()), 1)
}

func TestABrowserShowsEachTasksTurnAndWhatTurboCanStillDo(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, solves)
	w.auto("rateLimit: {window: 1h, maxTasks: 1}, turbo: {dailyCap: 1}")
	w.start()
	b := w.browse()
	for range 4 {
		w.cli("task", "add", "Fix the answer")
	}
	b.sees("#approve-all", "Approve all 4")
	evaluate[bool](b, `window.confirm = () => true, true`)
	b.click("button", "Approve all")
	b.sees("#queued-T2", "Lifts in 59m")
	b.sees("#queued-T3", "Lifts in 1h 59m at the earliest")
	b.sees("#queued-T4", "Lifts in 2h 59m at the earliest")

	b.click("button", "Turn turbo on")
	w.await("T2", task.Succeeded, "")
	b.sees("#queued-T3", "Turbo has used up")
	b.sees("#pace", "It has used up")
	b.click("button", "Turn off")
	b.sees("#turbo", "Turn on")
	w.lacks(b.textOf("#queue"), "urn turbo on")
	w.lacks(w.cli("why", "T3"), "turbo on")
	b.sees(".gauge", "$1.00 of $50")
}

func TestABrowserSaysThatACommandsSpendIsUnknown(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.auto("autoApprove: true")
	w.start()
	b := w.browse()
	b.sees(".gauge", "$0.00 of $50")
	w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "")
	b.sees(".gauge", "Unknown of $50")
	w.contains(w.cli("limits"), "unknown of $50")
	b.open("/cost")
	w.lacks(b.textOf("main"), "$0.00")
}

func TestABrowserFindsWordsHoweverTheyAreTyped(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, solves)
	w.start()
	w.cli("task", "add", "Ошибка входа")
	w.cli("task", "add", "Open the café")
	b := w.browse()
	for sought, want := range map[string]string{"ошибка": "Ошибка входа", "cafe\u0301": "Open the café"} {
		b.open("/history?q=" + url.QueryEscape(sought))
		equal(w, "found by "+sought, regexp.MustCompile(`T\d+\s*`).ReplaceAllString(b.textOf("td .name"), ""), want)
	}
	b.open("/history?q=nowhere")
	w.contains(b.textOf(".empty"), "No task matches")
}

func TestABrowsersCostIsThatOfTheCommand(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, solves)
	w.auto("autoApprove: true")
	w.start()
	w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "")
	// One call is just inside the last seven days, and one just outside.
	w.seed(`INSERT INTO agent_calls (id, task_id, role, adapter, model, input_tokens, output_tokens, cost_usd, cost_known, ended_at)
		SELECT -column1, 'T1', 'worker', 'claude', 'sonnet', 1000, 0, column1, TRUE, CAST($1 AS BIGINT) + column2
		FROM (VALUES (2, 600000), (4, -600000)) AS calls`, time.Now().Add(-7*24*time.Hour).UnixMilli())
	b := w.browse()
	b.open("/cost")
	b.sees(".figures .card", "Spent$2.50")
	b.sees("#period", "until now")
	b.sees(".scale", "$2")
	w.contains(w.cli("cost"), "Total: $2.50")
}

func TestABrowserSaysWhenAPullRequestCannotBeReadAndHowItsRepairEnded(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.script(script{worker: `if first repair; then hold repairing; fi; echo "I cannot."`})
	number := w.open("feature", files{"notes.txt": "Harmless.\n"})
	w.start()
	b := w.browse()
	b.open("/pulls")
	b.sees(".badge", "Checks passed")

	w.github.SetToken("another")
	w.hub.Push("feature", red)
	b.sees(".badge", "Not current")
	b.sees(".problem", "token")
	b.sees(".links", "Read ")
	w.lacks(b.textOf(".badge"), "Checks passed")
	w.contains(w.cli("pr", "list"), "token")

	w.github.SetToken(w.github.Token)
	w.held("repairing")
	b.sees(".links", "Being repaired by T1")
	b.misses("main", "Not current")
	w.contains(evaluate[string](b, `document.querySelector("a.bad").href`), "/job/")
	w.cli("cancel", "T1")
	b.sees(".links", "Its repair was cancelled in T1")

	b.fill("pull", fmt.Sprint(number, "\r"))
	b.sees(".links", "Its repair failed in T1")
}

func TestABrowserSaysWhyAScheduleWillBeSkipped(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, `ends "QUESTION: Which of them?"`)
	w.start()
	b := w.browse()
	b.open("/schedules")
	b.fill("name", "weekly")
	b.fill("cron", "0 6 * * 7")
	b.fill("timezone", "europe/berlin")
	b.fill("title", "Update the dependencies\r")
	b.sees("#schedule-weekly", "Update the dependencies")
	b.sees("#schedule-weekly td", "app")
	b.sees("#schedule-weekly", "Europe/Berlin")
	b.sees("#schedule-weekly time", "Sun")
	w.lacks(b.textOf("main"), "skipped")

	b.click("button", "Run now")
	b.sees("#schedule-weekly .badge", "Will be skipped")
	b.sees("#schedule-weekly .problem", "T1, needs input")
	w.cli("cancel", "T1")
	b.misses("main", "skipped")
	w.cli("project", "remove", "app")
	b.sees("#schedule-weekly .problem", "no longer an allowed project")
	w.contains(w.cli("schedule", "list"), "Will be skipped")
}

func TestABrowserShowsWhyAWorktreeWasNotRemoved(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, `ends "QUESTION: Which?"`)
	w.auto("autoApprove: true")
	w.project(`test: ~/test.sh, teardown: '! test -e ~/broken || { echo "The container is busy."; exit 3; }'`)
	w.start()
	w.await(w.cli("task", "add", "Fix the answer"), task.NeedsInput, task.ReasonQuestion)
	w.cli("cancel", "T1")
	w.dir.Write(files{"broken": ""})
	b := w.browse()
	b.open("/worktrees")
	b.click("button", "Remove now")
	b.sees("#worktree-T1 .problem", "It was not removed")
	w.contains(b.textOf(".problem"), "teardown", "3")
	b.click("a", "Read the log")
	b.sees("#log", "The container is busy.")
}

func TestABrowserOpensAReportsSourceApartFromTheDashboard(t *testing.T) {
	t.Parallel()
	told := make(chan string, 1)
	source := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/told" {
			told <- r.URL.RawQuery
		}
		fmt.Fprint(reply, `<!doctype html><script>fetch("/told?opener=" + opener + "&referrer=" + document.referrer)</script>`)
	}))
	t.Cleanup(source.Close)
	w := newSquadWorld(t, squadScript{operator: fmt.Sprintf(
		`echo '<a style="position: fixed; inset: 0" href="%s/paper">The paper</a>' >report.html; claim completed`, source.URL)})
	w.start()
	b := w.browse()
	b.open("/operations")
	b.fill("project", "app")
	b.fill("brief", "Find the paper\r")
	b.sees(".title .badge", "Completed")
	b.sees(".links", "Reads a copy of "+w.repo.Dir)
	var said string
	b.waitFor("the source to open", func() bool {
		b.do(chromedp.Click("//iframe")) // the report may not be in its frame yet
		select {
		case said = <-told:
		default:
		}
		return said != ""
	})
	equal(w, "what the source knows of the dashboard", said, "opener=null&referrer=")
}

func TestABrowsersDoubleClickIsOneOrderAndABannerGoesWithItsCause(t *testing.T) {
	t.Parallel()
	w := newOperatorsWorld(t, "hold working")
	w.start()
	b := w.browse("401 (Unauthorized)")
	b.open("/pulls")
	w.lacks(b.textOf("main"), "token")

	b.open("/tasks/" + w.cli("task", "add", "Fix the answer"))
	b.settles()
	at := evaluate[[2]float64](b, `(({x, y}) => [x + 5, y + 5])(document.querySelector("#approve-T1 button").getBoundingClientRect())`)
	b.do(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	b.sees(".title .badge", "Running")
	b.settles()
	equal(w, "errors", b.textOf(".error"), "")

	w.set("nonsense", "1")
	b.sees("#notice", "still runs on an earlier config")
	delete(w.sections, "nonsense")
	w.auto("")
	b.misses("#notice", "config")

	evaluate[bool](b, `localStorage.clear(), document.dispatchEvent(new Event("visibilitychange"))`)
	b.sees("#connection", "You are logged out")
}

func TestABrowserRunsAWorkflowAndFollowsATaskUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.team(shippedTeam())
	w.start()
	b := w.browse()
	b.click("a", "Workflows")
	b.sees("body[data-live=true]", "Run a workflow")
	b.fill("workflow", "feature-dev")
	b.fill("title", "Fix the answer\r")
	b.sees(".title .badge", "Succeeded")
	equal(w, "the workflow", w.show("T1").Workflow, "feature-dev")
	b.fill("text", "Say it in words too")
	b.click("button", "Follow up")
	b.sees("h1", "T2")
	equal(w, "what it follows", w.show("T2").Follows, "T1")
}
