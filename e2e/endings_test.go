package e2e_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

const findsItDone = `echo "I ran it."; echo "NO CHANGE: answer.txt already says so."`

func TestATaskThatNeedsNoChangeIsNoFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true, maxConcurrentTasks: 1, rateLimit: {maxTasks: 9, maxTasksPerProject: 9}")
	w.set("draft", "{enabled: false}")
	w.script(script{worker: `[ $i = 1 ] || { ` + fixes + "; exit; }; " + findsItDone, reviewer: `verdict APPROVE "I read it too."`})
	w.start()
	for range 6 { // five failures would pause the project
		held := w.await(w.cli("task", "add", "Fix the answer"), task.NeedsInput, task.ReasonNoChangeNeeded)
		w.contains(held.Text, "answer.txt already says so.", "I ran it.", "The Reviewer agrees. I read it too.")
		equal(w, "attempts", held.Attempts, 0)
	}
	w.expectCalls(strings.TrimSpace(strings.Repeat("worker1 reviewer1 ", 6)))
	w.contains(w.prompt("worker", 1), "`NO CHANGE:`")
	w.contains(w.prompt("reviewer", 1), "says that the task needs no change", "answer.txt already says so.")

	w.cli("resume", "T1", "It must be 42.")
	equal(w, "the change", w.changed(w.await("T1", task.Succeeded, "")), "answer.txt")
}

func TestAReviewerThatSeesSomethingToDoSendsNoChangeBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{
		worker:   `case $i in 1) ;; 2) ` + findsItDone + ";; *) " + fixes + ";; esac",
		reviewer: `[ $i = 2 ] && verdict REVISE "It is still 41." || ` + approves,
	})
	w.run(task.Succeeded, "")
	w.contains(w.prompt("worker", 2), "invent nothing")
	w.contains(w.prompt("worker", 3), "It is still 41.")
}

func TestAStrayFileBesideNoChangeIsNotPublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: "[ $i = 1 ] && touch .coverage || rm .coverage; " + findsItDone})
	w.run(task.NeedsInput, task.ReasonNoChangeNeeded)
	w.contains(w.prompt("worker", 2), "said NO CHANGE, but has changed files")
	w.expectCalls("draft1 worker1 worker2 reviewer2")
}

func TestAPersonSeesBothSidesOfADisputedNoChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: `[ $i = 1 ] || { echo "DISAGREE: 41 is right."; exit; }; ` + findsItDone, reviewer: `verdict REVISE "It is still 41."`})
	w.contains(w.run(task.NeedsInput, task.ReasonDisagreement).Text, "It is still 41.", "41 is right.")
	w.expectCalls("draft1 worker1 reviewer1 worker2 reviewer2")
}

func TestTheDraftAsksAboutAVagueTaskBeforeAWorkerIsPaid(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{draft: `echo '{"intent": "Unclear.", "question": "Which answer?"}'`})
	held := w.run(task.NeedsInput, task.ReasonQuestion)
	w.contains(held.Text, "The Draft asks: Which answer?")
	w.expectCalls("draft1")
	w.start()
	w.cli("resume", held.ID, "The one in answer.txt.")
	w.await(held.ID, task.Succeeded, "")
	w.expectCalls("draft1 draft1 worker1 reviewer1 tests")
	w.contains(w.prompt("worker", 1), "Which answer?", "The one in answer.txt.")
}

func TestTheReviewerHearsAWorkerThatDisagrees(t *testing.T) {
	t.Parallel()
	const objects = `if [ $i = 2 ]; then echo "This module targets Go 1.12."; else ` + fixes + "; fi"
	t.Run("and may come round", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t).withGitHub()
		w.script(script{worker: objects, reviewer: `[ $i = 1 ] && verdict REVISE "Use errors.Is." || ` + approves})
		w.run(task.Succeeded, "", "--pr")
		w.expectCalls("draft1 worker1 reviewer1 worker2 reviewer2 tests")
		w.contains(w.prompt("reviewer", 2), "Use errors.Is.", "what=\"the author's answer\">\nThis module targets Go 1.12.")
		w.contains(w.github.PullRequests()[0].Body, "Changed the answer to 42.")
	})
	t.Run("or a person sees both sides", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.script(script{worker: objects, reviewer: `[ $i -le 2 ] && verdict REVISE "Use errors.Is." || ` + approves})
		held := w.run(task.NeedsInput, task.ReasonDisagreement)
		w.contains(held.Text, "The Reviewer says: Use errors.Is.", "The Worker says: This module targets Go 1.12.")
		w.start()
		w.fails(1, []string{"resume", held.ID}, "an answer is missing")
		w.cli("resume", held.ID, "The Worker is right.")
		w.await(held.ID, task.Succeeded, "")
		w.contains(w.prompt("reviewer", 3), "The Worker is right.")
	})
}

func TestTheReviewerChecksTheDescriptionWhichTheWorkerCanCorrectWithoutAnEdit(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.script(script{
		worker:   `echo 42 >answer.txt; [ $i = 1 ] && echo "Added a cache." || echo "Corrected the answer."`,
		reviewer: `grep -q 'Added a cache' ~/prompt-reviewer-$i && verdict REVISE "The description is untrue." || ` + approves,
	})
	w.run(task.Succeeded, "", "--pr")
	w.contains(w.github.PullRequests()[0].Body, "Corrected the answer.")
	w.lacks(w.github.PullRequests()[0].Body, "cache")
}
