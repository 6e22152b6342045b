package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestDemoNeedsNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(files{".openswarm/config.yaml": "not: [valid"})
	w.contains(w.cli("demo"), "scripted", "review feedback", "`sh test.sh` failed", "succeeded", "+expect 2.5 1 2 3 4", `openswarm run "`)
	left, _ := filepath.Glob(w.dir.Dir + "/openswarm-demo-*")
	data, _ := os.ReadDir(w.dir.Dir + "/.openswarm")
	equal(w, "files left behind", len(left)+len(data)-1, 0)
}

func TestRunStartsFromHEADAndTouchesNothingButItsBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.repo.Git("switch", "--quiet", "--create", "feature")
	head := w.repo.Commit(files{"sub/unpushed.txt": "mine"})
	w.repo.Write(files{"answer.txt": "uncommitted", "config.yaml": "adapter: [a stranger's config"})
	before := w.repo.Git("status", "--porcelain", "--branch")

	r := w.try("run", "-v is ignored\n\nIt should not be.", "--path", "sub", "--model", "best")
	equal(w, "exit status", r.code, 0)
	w.contains(r.stderr, "uncommitted changes")
	w.contains(r.stdout, "worker: started\n", "reviewer: APPROVE", "Branch: swarm/T1-v-is-ignored")
	w.lacks(r.stdout, "\x1b", "\r")
	w.expectCalls("draft1 worker1:best reviewer1 tests")
	equal(w, "the checkout", w.repo.Git("status", "--porcelain", "--branch"), before)
	equal(w, "parent", w.repo.Git("rev-parse", "swarm/T1-v-is-ignored^"), head)
	equal(w, "pushed", len(w.origin.Branches()), 0)

	shown := w.show("t1")
	equal(w, "title and body", shown.Title+"|"+shown.Body, "-v is ignored|It should not be.")
	equal(w, "diff", w.cli("diff", "T1"), w.repo.Git("diff", head, shown.Branch))
	w.contains(w.cli("diff", "T1", "--json"), `"diff": "diff --git`)
	w.contains(w.cli("logs", "T1"), " worker\nChanged the answer to 42.")
	w.contains(w.cli("logs", "T1", "--json"), `{"text":"Changed the answer to 42."}`)
	w.contains(w.cli("tasks", "--json"), `"id": "T1"`, `"title"`, `"status": "succeeded"`, `"reasonCode": ""`, `"reason": ""`, `"branch": "swarm/`)
}

func TestRunOpensAPullRequestOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.contains(w.try("run", "Fix the answer", "--pr").stderr, "--pr needs an origin on GitHub")
	w.withGitHub()
	w.github.SetAPIDown(true)
	stalled := w.run(task.NeedsInput, task.ReasonOutage, "--pr")
	equal(w, "the stage", stalled.Stage, "publish")

	w.github.SetAPIDown(false)
	w.set("github", "{apiUrl: "+w.github.APIURL+"}") // GITHUB_TOKEN is enough
	done := w.run(task.Succeeded, "", "--pr")
	equal(w, "pull request", done.PullRequestURL, w.github.PullRequests()[0].URL)
	equal(w, "local branches", strings.Join(w.repo.Branches(), " "), "swarm/T1-fix-the-answer")
}

// scriptedClaude fixes the answer, and approves of that.
const scriptedClaude = `#!/bin/sh
case $1 in --version | mcp) echo 1.0; exit ;; esac
echo 42 >answer.txt
echo '{"type":"result","subtype":"success","is_error":false,"result":"STATUS: done","total_cost_usd":0.25,"structured_output":{"verdict":"APPROVE","feedback":""}}'`

func TestRunNeedsNoConfig(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needsDefaultSandbox()
	w.check(os.RemoveAll(w.dir.Dir + "/.openswarm"))
	w.fails(2, []string{"run", "Fix the answer"}, "no agent was found")
	w.fails(2, []string{"run", "Fix the answer", "--adapter", "command"}, "adapters.command.argv")
	w.contains(w.run(task.NeedsInput, task.ReasonMissingAgent, "--adapter", "claude").Text, "Install")
	equal(w, "problems put down to the daemon", len(w.status().Problems), 0)

	w.dir.Write(files{"bin/claude": scriptedClaude})
	done := w.run(task.Succeeded, "")
	equal(w, "cost", done.Usage.CostUSD, 0.75)
	w.contains(w.cli("show", done.ID), "\nCost:         $0.75", "not tested")
}

func TestCtrlCCancelsARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: "echo half >half.txt; echo thinking; hold working"})
	run := w.spawn("openswarm", "run", "Fix the answer")
	w.held("working")
	follow := w.spawn("openswarm", "logs", "T1", "-f")
	w.waitFor("the live log", func() bool { return strings.Contains(follow.output.String(), "thinking") })

	equal(w, "the run's exit", run.signal(syscall.SIGINT), 1)
	equal(w, "the follower's exit", follow.wait(), 0)
	w.expectNoProcesses()
	w.await("T1", task.Cancelled, task.ReasonCancelled)
	w.contains(w.cli("diff", "T1"), "+half")
}

func TestLongTaskText(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	body := strings.Repeat("Ten bytes\n", 20_000) + "The end."
	r := w.feed("\uFEFFA title\r\n"+strings.ReplaceAll(body, "\n", "\r\n"), "run", "-", "--json")
	done := decode[control.Detail](w, r.stdout)
	equal(w, "the task", done.Status == task.Succeeded && done.Title == "A title" && done.Body == body, true)
	equal(w, "the Worker has it all", strings.Contains(w.prompt("worker", 1), body), true)
	equal(w, "the body", w.show(strings.TrimSpace(w.feed(body, "task", "add", "Big", "--body", "-").stdout)).Body == body, true)

	for _, args := range [][]string{{"run", "-"}, {"task", "add", "Huge", "--body", "-"}} {
		r := w.feed(strings.Repeat("x\r\n", 1<<20), args...)
		equal(w, "exit status", r.code, 2)
		w.contains(r.stderr, "over the limit of 1 MiB")
	}
	equal(w, "tasks", len(w.tasks()), 2)
}

func TestBadUsageExits2(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	stranger := fakerepo.New(t, nil)
	empty := fakerepo.At(t, fakerepo.TempDir(t))
	empty.Git("init", "--quiet")
	for _, c := range [][]string{
		{"unknown command", "stauts"},
		{"unknown flag", "tasks", "--jsn"},
		{"accepts 1 arg", "show"},
		{"subcommand is missing", "task"},
		{"unknown command", "auto", "halt"},
		{"invalid argument", "auto", "approve", "maybe"},
		{"needs quotes", "run", "fix", "it"},
		{"goes after `--`", "run", "-rf"},
		{"the task is empty", "run", " \n"},
		{"does not exist", "run", "x", "--path", "nowhere"},
		{"not in a git repository", "run", "x", "--path", "/"},
		{"no commits yet", "run", "x", "--path", empty.Dir},
		{"not an adapter", "run", "x", "--adapter", "hal"},
		{"not an allowed project", "task", "add", "x", "--path", stranger.Dir},
		{"does not exist", "validate", "--config", "nowhere.yaml"},
	} {
		w.fails(2, c[1:], c[0])
	}
	w.fails(1, []string{"show", "../T1"}, "there is no task")
	w.fails(1, []string{"approve"}, "no task awaits approval")
	equal(w, "tasks", w.cli("tasks", "--json"), "[]")
	equal(w, "a dashed title", w.show(w.cli("task", "add", "--", "-rf")).Title, "-rf")
	w.contains(w.cli("--version"), "openswarm version ")
}

func TestABadConfigStopsWorkButNotCancel(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	id := w.cli("task", "add", "Fix the answer")
	w.auto("maxAtempts: 2")
	for _, args := range [][]string{{"validate"}, {"validate", "--json"}, {"start"}, {"start", "--detach"}, {"run", "x"}, {"task", "add", "x"}} {
		w.fails(2, args, "did you mean maxAttempts?")
	}
	equal(w, "openswarmd's exit", w.spawn("openswarmd").wait(), 2)
	w.contains(w.cli("cancel", id), "cancelled")
	w.expectCalls("")
}

func TestValidateOnlyWarnsOfWhatIsMissing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	example, err := filepath.Abs("../config.example.yaml")
	w.check(err)
	w.fails(0, []string{"validate", "--config", example}, "is valid", "no agent was found", "Linear is not configured")
	w.check(os.Remove(w.dir.Dir + "/agent.sh"))
	w.fails(0, []string{"validate"}, "agent.sh was not found", "project app")

	w.env = append(w.env, "OPENSWARM_CONFIG="+example, "OPENSWARM_HOME="+w.dir.Dir+"/elsewhere")
	w.contains(w.cli("validate", "--json"), `"valid": true`, example)
	w.cli("tasks")
	equal(w, "the database is in OPENSWARM_HOME", w.dir.Read("elsewhere/openswarm.db") != "", true)
}
