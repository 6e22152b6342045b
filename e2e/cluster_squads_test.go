//go:build postgres

package e2e_test

import (
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestClusterShowsAnOperationEverywhereAndMovesIt(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `grep -q Slow OPERATION.md && hold on-` + machineName + `
		claim completed; reports=$(cat ../*/report.html); echo "$reports[` + machineName + `]" >report.html`}).asCluster("")
	w.startOn("a")
	b := w.startOn("b")

	// A squad is sure to be installed where it was asked for, so that machine comes first.
	first := w.on("b").cli("squad", "dispatch", "Quick", "--squad", "research")
	w.await(first, task.Succeeded, "")
	second := w.cli("squad", "dispatch", "Slow", "--squad", "research")
	running := w.held("on-b")

	desk := w.on("desk").connect()
	equal(w, "the summary at the desk", desk.await(first, squad.Completed).Summary, "Found: the answer is 42.")
	equal(w, "the report on another dashboard", w.siteOf("machines/a").get("/operations/"+first+"/report"), "[b]\n")

	b.signal(syscall.SIGTERM)
	running.expectDead()
	w.held("on-a").release()
	desk.await(second, squad.Completed)
	equal(w, "the report that quotes its reference", desk.call("openswarm_report", arguments{"id": second}), "[b][a]\n")
	equal(w, "the attempts that it cost", w.show(second).Attempts, 0)
}

func TestClusterReviewsACheckoutOnlyOnTheMachineThatAsked(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{classifier: choosesReview, operator: `claim completed
		echo "$(cat project/answer.txt) on ` + machineName + `" >report.html`}).asCluster("")
	w.project("")
	w.startOn("a")
	named, chosen := w.cli("squad", "dispatch", "Review it", "--squad", "code-review"), w.cli("squad", "dispatch", "Review it")
	w.await(named, task.Queued, task.ReasonOtherMachine)
	w.await(chosen, task.Queued, task.ReasonOtherMachine)
	w.startOn("desk")
	for _, id := range []string{named, chosen} {
		w.await(id, task.Succeeded, "")
		equal(w, "the report", w.cli("squad", "report", id), "41 on desk")
	}
}
