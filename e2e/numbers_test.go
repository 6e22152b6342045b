package e2e_test

import (
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

func TestEveryCommandTakesARunsNumber(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep + "- {id: consent, approval: true}")
	w.team(team{"dev": fixesOK})
	w.cli("task", "add", "Raise the answer", "--workflow", "mine")
	w.contains(w.cli("reject", "1"), "T1 was rejected")
	w.contains(w.cli("retry", "#1"), "T1 awaits approval")
	w.contains(w.cli("approve", "#1"), "T1 is queued")
	w.contains(w.cli("steer", "1", "In green."), "T1 is queued")
	w.contains(w.cli("why", "#1"), "T1", "queued")

	w.cli("task", "add", "Raise it again", "--workflow", "mine", "--after", "#1")
	equal(w, "its blocker", w.show("2").After[0], "T1")
	w.contains(w.cli("approve", "2"), "T2 is queued")
	w.contains(w.cli("cancel", "#2"), "T2 was cancelled")
	w.fails(1, []string{"cancel", "3"}, "there is no task 3")

	w.start()
	w.await("T1", task.NeedsInput, task.ReasonStepApproval)
	w.contains(w.cli("diff", "#1"), "+42")
	w.cli("resume", "1")
	w.await("T1", task.Succeeded, "")
	w.cli("followup", "1", "Once more")
	equal(w, "what it follows", w.show("3").Follows, "T1")
}

func TestANumberThatAnIssueHasTooChangesNoTask(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	issue := w.addIssue()
	w.cli("task", "add", "Raise the answer", "--workflow", "bug-fix")
	w.start()
	w.await(issue, task.AwaitingApproval, task.ReasonApproval)
	w.fails(1, []string{"approve", "1"}, "1 may mean T1 or ENG-1")
	w.fails(1, []string{"cancel", "#1"}, "#1 may mean T1 or ENG-1")
	equal(w, "the run", w.show("T1").Status, task.AwaitingApproval)
}
