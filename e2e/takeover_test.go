package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/takeover"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// commitOn commits files to a branch of the user's checkout, and goes back to main.
func (w *world) commitOn(branch, subject string, changed files) {
	w.repo.Git("switch", "-q", branch)
	w.repo.Write(changed)
	w.repo.Git("add", "-A")
	w.repo.Git("commit", "-qm", subject)
	w.repo.Git("switch", "-q", "main")
}

func TestAPersonTakesARunningTaskOverAndTheirEditsPassTheGates(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	w.script(script{worker: "echo 40 >answer.txt; echo half >notes.txt; hold working", tests: "grep -q 42 answer.txt"})
	w.start()
	id := w.cli("task", "add", "Fix the answer")
	working := w.held("working")
	w.fails(1, []string{"submit", id}, "has not been taken over", "checkout T1")
	w.repo.Write(files{"scratch.txt": "mine\n"})

	branch := decode[takeover.Branch](w, w.cli("checkout", id, "--json"))
	working.expectDead()
	equal(w, "the agents' work", w.repo.Git("show", branch.Name+":notes.txt"), "half")
	equal(w, "the user's files", w.repo.Git("status", "--short", "--branch", "--no-ahead-behind"), "## main\n?? scratch.txt")
	w.contains(w.cli("checkout", id), "git switch "+branch.Name)
	w.contains(w.cli("why", id), "Taken over by", "`submit T1`")
	w.repo.Git("clean", "-fq")

	w.commitOn(branch.Name, "Try 43", files{"answer.txt": "43\n"})
	w.cli("submit", id)
	w.waitFor("the edits to come back", func() bool { return strings.Contains(w.show(id).Text, "were not published") })
	equal(w, "pull requests", len(w.github.PullRequests()), 0)

	w.commitOn(branch.Name, "Make it 42", files{"answer.txt": "42\n"})
	w.cli("submit", id)
	done := w.await(id, task.Succeeded, "")
	equal(w, "the Worker's turns", w.countCalls("worker"), 1)
	w.settle()
	pull := w.github.PullRequests()[0]
	w.contains(pull.Body, "by hand", "Make it 42")
	equal(w, "what was published", w.origin.Git("rev-parse", done.Branch+"^{tree}"), w.repo.Git("rev-parse", branch.Name+"^{tree}"))
	w.fails(1, []string{"checkout", id}, "already published")
}

func TestAFailedRunIsFinishedByHandWithNoDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: "echo 40 >answer.txt", reviewer: `grep -q 42 answer.txt && ` + approves + ` || verdict REJECT "Not so."`})
	id := w.run(task.Failed, task.ReasonReviewRejected).ID
	w.cli("checkout", id)
	w.repo.Git("switch", "-q", "takeover/"+id)
	w.repo.Write(files{"answer.txt": "42\n"})
	w.fails(1, []string{"submit", id, "--wait"}, "commit")
	w.repo.Git("commit", "-qam", "Make it 42")

	done := w.attend(task.Succeeded, "", "submit", id, "It is 42 now.", "--wait")
	equal(w, "the answer", w.repo.Git("show", done.Branch+":answer.txt"), "42")
	equal(w, "the Worker's turns", w.countCalls("worker"), 1)
}

func TestAPersonsEditsMeetTheGuards(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("test: ~/test.sh, protectedPaths: [deploy.yaml]")
	w.script(script{worker: fixes + `; echo "QUESTION: And?"`})
	id := w.run(task.NeedsInput, task.ReasonQuestion).ID
	w.cli("checkout", id)
	w.commitOn("takeover/"+id, "Deploy", files{"deploy.yaml": "now\n"})
	w.attend(task.NeedsInput, task.ReasonProtectedPath, "submit", id, "--wait")
	w.attend(task.Succeeded, "", "resume", id, "--wait")
	equal(w, "the Worker's turns", w.countCalls("worker"), 1)
}

func TestTheAPIHandsWorkOverAndTheAgentsTakeItBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: "if first turn; then echo half >notes.txt; hold working; fi; " + fixes})
	w.start()
	s := w.site()
	s.expect(http.StatusCreated, "POST /api/v1/tasks", `{"title": "Fix the answer"}`)
	w.held("working")
	s.expect(http.StatusOK, "POST /api/v1/tasks/T1/checkout", "")
	equal(w, "the branch", decode[control.Detail](w, s.get("/api/v1/tasks/T1")).TakenOverAs, "takeover/T1")
	w.contains(s.get("/tasks/T1"), "<code>takeover/T1</code>", `formaction="/tasks/T1/submit"`)
	s.expect(http.StatusOK, "POST /api/v1/tasks/T1/resume", `{"answer": "Go on yourselves."}`)
	equal(w, "their earlier work", w.repo.Git("show", w.await("T1", task.Succeeded, "").Branch+":notes.txt"), "half")
}

func TestResumeAndRetryWaitWithNoDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	w.auto("autoApprove: true")
	w.script(script{
		worker:   `if first turn; then echo "QUESTION: Which?"; else ` + fixes + "; fi",
		reviewer: `if first review; then verdict REJECT "No."; else ` + approves + "; fi",
	})
	id := w.addIssue()
	daemon := w.start()
	w.await(id, task.NeedsInput, task.ReasonQuestion)
	w.cli("stop")
	daemon.wait()

	other := w.cli("task", "add", "Leave this alone")
	w.attend(task.Failed, task.ReasonReviewRejected, "resume", id, "The larger.", "--wait")
	w.contains(w.prompt("worker", 1)+w.prompt("worker", 2), "The larger.")
	w.attend(task.Succeeded, "", "retry", id, "--wait")
	equal(w, "the other task's attempts", countEvents(w.show(other), task.EventStageStarted), 0)
	w.fails(1, []string{"retry", id, "--wait"}, "has succeeded")
}

func TestHandingATaskBackIsNoConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep + "- {id: sign-off, approval: true}\n")
	w.team(team{"dev": fixesOK})
	id := w.follow("mine", task.NeedsInput, task.ReasonStepApproval).ID
	w.cli("checkout", id)
	w.contains(w.cli("resume", id), "waits for your approval")
	equal(w, "the reason", w.show(id).Code, task.ReasonStepApproval)
	w.attend(task.Succeeded, "", "resume", id, "--wait")
}

func TestABranchIsSubmittedOnlyWhileItHasAllOfTheAgentsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: "echo $i >turn$i.txt", reviewer: `grep -q 42 answer.txt && ` + approves + ` || verdict REJECT "Not so."`})
	id := w.run(task.Failed, task.ReasonReviewRejected).ID
	stranger := fakerepo.NewIn(t, w.dir.Dir+"/other", files{"a": ""})
	w.fails(2, []string{"checkout", id, "--path", stranger.Dir}, "is no clone of app")
	for range 2 {
		w.contains(w.cli("checkout", id), "git switch takeover/T1\n")
	}
	w.contains(w.cli("why", id), "`submit T1`")
	w.lacks(w.cli("why", id), "`checkout T1`")

	w.attend(task.Failed, task.ReasonReviewRejected, "retry", id, "--wait")
	w.fails(1, []string{"submit", id}, "the agents have had T1 again", "`checkout T1`")
	branch := decode[takeover.Branch](w, w.cli("checkout", id, "--json")).Name

	// A colleague's work, which the person merges in, is not theirs.
	theirs := w.repo.Commit(files{"theirs.txt": "Theirs.\n"})
	w.commitOn(branch, "Make it 42", files{"answer.txt": "42\n"})
	w.repo.Git("switch", "-q", branch)
	w.repo.Git("merge", "-q", "--no-edit", "main")
	w.repo.Write(files{"forgotten.txt": ""})
	w.contains(w.try("submit", id, "--wait").stderr, "not submitted: forgotten.txt")
	done := w.await(id, task.Succeeded, "")
	equal(w, "its parent", w.repo.Git("rev-parse", done.Branch+"^"), theirs)
	equal(w, "its files", w.repo.Git("diff", "--name-only", theirs, done.Branch), "answer.txt\nturn1.txt\nturn2.txt")
}
