package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// age moves all that has happened into the past.
func (w *world) age(days int) {
	shift := (time.Duration(days) * 24 * time.Hour).Milliseconds()
	for table, column := range map[string]string{"tasks": "updated_at", "events": "happened_at", "effects": "settled_at", "removals": "due_at"} {
		w.seed(fmt.Sprintf("UPDATE %s SET %s = %[2]s - $1 WHERE %[2]s <> 0", table, column), shift)
	}
}

func TestPruningStartsNothingAgainAndLosesNoWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withDiscord()
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	w.set("retention", "{worktreeDays: 1, logDays: 2, eventDays: 3}")
	w.script(script{worker: `echo "turn $i" >>answer.txt`, reviewer: `if [ $OPENSWARM_TASK_ID$i = ENG-21 ]; then verdict REJECT No.; else ` + approves + "; fi"})
	done, failed := w.addIssue(), w.addIssue()
	w.start()
	w.await(done, task.Succeeded, "")
	w.await(failed, task.Failed, task.ReasonReviewRejected)
	w.expectIssue(failed, "Todo", "swarm:stuck", 2)
	w.cli("stop")
	untouched := func() string {
		return fmt.Sprint(w.dir.Read("calls"), w.linear.Writes(), len(w.discord.Messages()), w.status().Window, w.show(done).Usage)
	}
	before := untouched()

	w.age(4)
	daemon := w.start()
	w.waitFor("the events to go", func() bool { return countEvents(w.show(failed), task.EventStageStarted) == 0 })
	daemon.beat(2)
	equal(w, "the state of things", untouched(), before)
	_, err := os.Stat(w.dir.Dir + "/.openswarm/tasks/" + done)
	equal(w, "the published task's folder is gone", os.IsNotExist(err), true)
	w.fails(1, []string{"diff", done}, "retention.logDays")
	w.fails(0, []string{"logs", failed}, "retention.logDays")
	w.contains(w.site().get("/tasks/"+done), "Fix the answer")
	pruned := w.show(failed)
	equal(w, "the given-up task", fmt.Sprint(pruned.Status, pruned.Worktree, len(pruned.Comments)), "failed0")

	w.cli("retry", failed)
	equal(w, "the file", w.repo.Git("show", w.await(failed, task.Succeeded, "").Branch+":answer.txt"), "41\nturn 1\nturn 2")
	w.lacks(daemon.output.String(), "ERROR")
}

// moreThanAnyDisk is a node.minFreeDiskMb that is never met.
const moreThanAnyDisk = "2000000000"

func TestALowDiskHoldsNewStartsAndAlertsOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.auto("autoApprove: true")
	w.set("node", "{minFreeDiskMb: "+moreThanAnyDisk+"}")
	first, second := w.cli("task", "add", "Fix the answer"), w.cli("task", "add", "Fix it again")
	daemon := w.start()
	w.contains(w.await(first, task.Queued, task.ReasonLowDisk).Text, "node.minFreeDiskMb", ".openswarm")
	w.await(second, task.Queued, task.ReasonLowDisk)
	w.cli("cancel", second)
	w.contains(w.cli("status"), "Problem with disk")
	w.message("MB free")
	equal(w, "starts", w.status().Window.Starts, 0)

	w.set("node", "{minFreeDiskMb: 1}")
	w.check(daemon.cmd.Process.Signal(syscall.SIGHUP))
	w.await(first, task.Succeeded, "")
	equal(w, "problems", len(w.status().Problems), 0)
	equal(w, "alerts", fmt.Sprint(len(w.messages("MB free")), strings.Count(daemon.output.String(), "MB free")), "1 1")
}
