package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/spend"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// spender stands in for Claude Code. Each request is written to ~/requests, uses
// 1,000 tokens and costs 10 cents, and the result is what %s decides after it.
// $cap is what it was told that it may spend, in cents.
const spender = `for arg; do case $arg in --max-budget-usd=*) cap=$(echo "${arg#*=}" | awk '{ printf "%%.0f", $1 * 100 + 0.49 }') ;; esac; done
cat >/dev/null; n=0
result() { echo "{\"type\":\"result\",\"total_cost_usd\":$((n / 10)).$((n %% 10)),\"usage\":{\"input_tokens\":$((n * 1000))},$1}"; exit; }
finish() { echo 42 >answer.txt; result '"subtype":"success","result":"Done.","structured_output":{"verdict":"APPROVE","feedback":""}'; }
while :; do
	n=$((n + 1)); echo request >>~/requests
	echo "{\"type\":\"assistant\",\"message\":{\"id\":\"m$n\",\"model\":\"spender\",\"usage\":{\"input_tokens\":1000}}}"
	%s
done`

// heedsItsCap is how Claude Code behaves: it checks after spending.
const heedsItsCap = `[ $((n * 10)) -lt "$cap" ] || result '"subtype":"error_max_budget_usd","is_error":true'`

func (w *world) withSpender(afterEachRequest string) {
	w.dir.Write(files{"bin/claude": shellHelpers + fmt.Sprintf(spender, afterEachRequest)})
	w.set("adapter", "claude")
	w.set("draft", "{enabled: false}")
	w.set("pricing", "{spender: {input: 100, output: 0}}")
}

func (w *world) cost(args ...string) spend.Cost {
	w.t.Helper()
	return decode[spend.Cost](w, w.cli(append([]string{"cost", "--json"}, args...)...))
}

func (w *world) limit(name, project string) control.Limit {
	w.t.Helper()
	limits := decode[control.Limits](w, w.cli("limits", "--json")).Limits
	return limits[slices.IndexFunc(limits, func(l control.Limit) bool { return l.Name == name && l.Project == project })]
}

func (w *world) requests() int { return strings.Count(w.dir.Read("requests"), "\n") }

func TestEachBudgetStopsFourEndlessAgentsOverARestart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		budget, projectBudget string
		status                task.Status
		code                  task.ReasonCode
	}{
		"perTaskUsd":            {budget: "perTaskUsd: 0.5", status: task.NeedsInput, code: task.ReasonTaskBudget},
		"perTaskTokens":         {budget: "perTaskTokens: 5000", status: task.NeedsInput, code: task.ReasonTaskBudget},
		"a project's, per task": {projectBudget: "perTaskUsd: 0.5", status: task.NeedsInput, code: task.ReasonTaskBudget},
		"dailyUsd":              {budget: "dailyUsd: 2", status: task.Queued, code: task.ReasonDailyBudget},
		"a project's dailyUsd":  {projectBudget: "dailyUsd: 2", status: task.Queued, code: task.ReasonDailyBudget},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Each budget comes to 20 requests in all. On a task's own, the agent heeds no
			// cap: it waits for a reply after its last request, and has to be stopped.
			end, overshoot := `[ $n -lt 3 ] || sleep 600`, 0
			if c.code == task.ReasonDailyBudget {
				end, overshoot = heedsItsCap, 4
			}
			w := newWorld(t)
			w.withSpender(`if [ $n = 2 ] && [ ! -e ~/restarted ]; then hold midway; fi; ` + end)
			w.auto("autoApprove: true, budget: {" + c.budget + "}")
			w.project("budget: {" + c.projectBudget + "}")
			var ids []string
			for range 4 {
				ids = append(ids, w.cli("task", "add", "Never finish"))
			}
			w.cli("turbo", "on")
			daemon := w.start()
			for range ids {
				w.held("midway")
			}
			w.waitFor("the usage to be stored", func() bool { return w.cost().Total.InputTokens == 8000 })
			daemon.signal(syscall.SIGKILL)

			w.dir.Write(files{"restarted": ""})
			w.start()
			for _, id := range ids {
				equal(w, "attempts", w.await(id, c.status, c.code).Attempts, 0)
			}
			if requests := w.requests(); requests < 20 || requests > 20+overshoot {
				t.Errorf("%d requests, want 20 and at most %d more", requests, overshoot)
			}
			equal(w, "the recorded cost", w.cost().Total.CostUSD > 1.999, true)
			equal(w, "reserved", w.limit("budget.dailyUsd", "").Reserved, 0)
		})
	}
}

func TestFourAgentsCannotEachSpendTheLastDollar(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.withSpender(heedsItsCap)
	w.set("pricing", "") // so that only the cap that it is given stops it
	w.auto("autoApprove: true, budget: {dailyUsd: 1}")
	for range 6 {
		w.cli("task", "add", "Never finish")
	}
	w.start()
	w.waitFor("all work to be held", func() bool {
		return !slices.ContainsFunc(w.tasks(), func(t task.Task) bool { return t.Code != task.ReasonDailyBudget || t.Until.IsZero() })
	})
	if requests := w.requests(); requests < 10 || requests > 10+4 {
		t.Errorf("%d requests of 10 cents, want a dollar's worth and at most one more for each slot", requests)
	}
	w.settle()
	equal(w, "alerts", len(w.messages("Spend has reached the daily budget")), 1)
	w.contains(w.cli("limits"), "budget.dailyUsd: $1.", "of $1.00; next frees at")
	w.run(task.NeedsInput, task.ReasonDailyBudget)
}

func TestResumeGrantsOneMoreBudgetAndEachWarnsOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.withSpender(`[ $n -lt 4 ] || finish; ` + heedsItsCap)
	w.auto("autoApprove: true, maxAttempts: 1, budget: {perTaskUsd: 0.5, dailyUsd: 1.1}")
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	parked := w.await(id, task.NeedsInput, task.ReasonTaskBudget)
	equal(w, "the stage, requests and warnings", fmt.Sprint(parked.Stage, w.requests(), countEvents(parked, task.EventBudgetWarning)), "reviewer5 1")
	w.fails(1, []string{"approve", "all"}, "no task awaits approval")
	w.cli("cancel", id)
	w.cli("retry", id)
	w.await(id, task.NeedsInput, task.ReasonTaskBudget)
	equal(w, "requests after a retry, which grants nothing", w.requests(), 5)

	w.withSpender(`[ $n -lt 2 ] || finish`)
	w.cli("resume", id)
	equal(w, "warnings", countEvents(w.await(id, task.Succeeded, ""), task.EventBudgetWarning), 2)
	w.settle()
	equal(w, "warnings of the daily budget", len(w.messages("80% of the daily budget")), 1)
}

func TestTheWarningsComeDuringACall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withSpender(`[ $n != 9 ] || hold "90%"; ` + heedsItsCap)
	w.auto("autoApprove: true, budget: {perTaskUsd: 1, dailyUsd: 1}")
	id := w.cli("task", "add", "Never finish")
	daemon := w.start()
	w.held("90%")
	w.waitFor("both warnings", func() bool {
		return countEvents(w.show(id), task.EventBudgetWarning) == 1 && strings.Contains(daemon.output.String(), "80% of the daily")
	})
}

func TestAnAnswerGivenWithResumeReachesTheWorkerWhateverTheStage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withSpender(`[ $n -lt 4 ] || finish; ` + heedsItsCap)
	w.auto("autoApprove: true, budget: {perTaskUsd: 0.5}")
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	equal(w, "the stage", w.await(id, task.NeedsInput, task.ReasonTaskBudget).Stage, "reviewer")
	w.withSpender("finish")
	w.cli("resume", id, "Also add a changelog entry.")
	w.await(id, task.Succeeded, "")
	byStage := w.cost("--by", "stage").Rows
	equal(w, "the first stage and its calls", fmt.Sprint(byStage[0].Name, byStage[0].Calls), "worker2")
}

func TestAutoResumeLiftsAProvidersLimitBeforeItsReset(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withSpender(fmt.Sprintf(`echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}'
		result '"subtype":"success","is_error":true,"result":"limit"'`, time.Now().Add(100*time.Hour).Unix()))
	w.auto("autoApprove: true")
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	w.await(id, task.Waiting, task.ReasonRateLimited)
	w.withSpender("finish")
	w.cli("auto", "resume")
	w.await(id, task.Succeeded, "")
}

func TestCostByEachGrouping(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := fakerepo.NewIn(t, w.dir.Dir+"/other", nil)
	w.withSpender("finish")
	w.run(task.Succeeded, "")
	w.withSpender("hold working")
	w.set("pricing", "")
	cancelled := w.spawn("openswarm", "run", "Cut short", "--path", other.Dir)
	w.held("working")
	cancelled.signal(syscall.SIGINT)

	rows := func(args ...string) string {
		var all []string
		for _, row := range w.cost(args...).Rows {
			all = append(all, fmt.Sprint(row.Name, " ", row.Calls, " ", row.Cost()))
		}
		return strings.Join(all, "; ")
	}
	equal(w, "by task", rows(), "T1 2 $0.20; T2 1 an estimated $0.01")
	equal(w, "by project", rows("--by", "project"), "app 2 $0.20; other 1 an estimated $0.01")
	equal(w, "by stage", rows("--by", "stage"), "worker 2 an estimated $0.11; reviewer 1 $0.10")
	equal(w, "by model", rows("--by", "model", "--since", "1h"), "spender 3 an estimated $0.21")
	w.contains(rows("--by", "day"), w.show("T2").UpdatedAt.Format("2006-01"))
	equal(w, "in the future", rows("--since", "2999-01-01"), "")
	w.contains(w.cli("cost"), "Succeeded tasks: 1", "Per succeeded task: an estimated $0.21")
	w.fails(2, []string{"cost", "--by", "mood"}, "task, stage, model, project or day")
	w.fails(2, []string{"cost", "--since", "lately"}, "such as 7d")
}

func TestACostThatNobodyReportsIsUnknownAndSaidToBe(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(task.Succeeded, "")
	cost := w.cli("cost")
	w.contains(cost, "Total: unknown", "Per succeeded task: unknown")
	w.lacks(cost, "$0")
	w.contains(w.cli("limits"), "rateLimit.maxTasks: 1 of 10 starts; next frees at", "rateLimit.maxTasksPerProject of app: 1 of 6")
}

func TestFiveFailedRunsInARowPauseTheProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	other := fakerepo.NewIn(t, w.dir.Dir+"/other", nil)
	w.auto("autoApprove: true, maxConcurrentTasks: 1, allowedProjects: [~/other], rateLimit: {maxTasks: 99, maxTasksPerProject: 99}")
	w.set("draft", "{enabled: false}")
	w.script(script{reviewer: `case $OPENSWARM_TASK_ID in T2|T8|T9) ` + approves + `;; *) verdict REJECT No.;; esac`})
	for range 8 {
		w.cli("task", "add", "Fix the answer")
	}
	elsewhere := w.cli("task", "add", "Fix it elsewhere", "--path", other.Dir)
	w.start()
	w.await(elsewhere, task.Succeeded, "")
	w.await("T7", task.Failed, task.ReasonReviewRejected) // the success of T2 began the count anew
	w.await("T8", task.Queued, task.ReasonProjectPaused)
	w.settle()
	equal(w, "alerts", len(w.messages("Alert")), 1)
	w.contains(w.message("Alert"), "5 runs in a row")

	w.cli("auto", "resume", "APP")
	w.await("T8", task.Succeeded, "")
}

func TestSubtasksShareTheirParentsBudget(t *testing.T) {
	t.Parallel()
	for budget, end := range map[string]string{"perTaskUsd: 2": heedsItsCap, "perTaskTokens: 17000": `[ $n != 4 ] || hold fourth; [ $n != 5 ] || sleep 600`} {
		t.Run(budget, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).splitting(script{planner: plans("1", "2", "3", "4")})
			w.withSpender(`[ ! -e ~/granted ] || finish; ` + end)
			w.set("adapter", "command")
			w.set("draft", "{enabled: true}")
			w.set("worker", "{adapter: claude}")
			w.auto("autoApprove: true, budget: {" + budget + "}")
			w.cli("task", "add", "Never finish")
			w.start()
			if end != heedsItsCap { // each is well within the tokens that were left when it began
				holds := []hold{w.held("fourth"), w.held("fourth"), w.held("fourth"), w.held("fourth")}
				w.waitFor("the usage to be stored", func() bool { return w.cost().Total.InputTokens == 16000 })
				for _, h := range holds {
					h.release()
				}
			}
			for i := range 4 {
				w.await(fmt.Sprint("T1.", i+1), task.NeedsInput, task.ReasonTaskBudget)
			}
			if requests := w.requests(); requests < 20 || requests > 20+4 {
				t.Errorf("%d requests, want 20 and at most one more for each subtask", requests)
			}
			equal(w, "the parent's cost", w.show("T1").Usage.InputTokens, int64(1000*w.requests()))
			w.dir.Write(files{"granted": ""})
			w.cli("resume", "T1.3")
			w.await("T1", task.Succeeded, "")
		})
	}
}
