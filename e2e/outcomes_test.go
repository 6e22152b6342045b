package e2e_test

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/control/stats"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/pkg/task"
)

// publish has a task open a pull request, and returns that once it is in order.
func (w pullWorld) publish(title string) fakegithub.PullRequest {
	w.t.Helper()
	w.await(w.cli("task", "add", title), task.Succeeded, "")
	number := len(w.github.PullRequests())
	w.awaitPull(number, task.ReasonInOrder)
	return w.hub.PullRequest(number)
}

func (w *world) stats(args ...string) stats.Stats {
	w.t.Helper()
	return decode[stats.Stats](w, w.cli(append([]string{"stats", "--json"}, args...)...))
}

// awaitOutcome waits until a pull request has been examined and has the fate.
func (w *world) awaitOutcome(number int, fate outcome.Fate) (found stats.Pull) {
	w.t.Helper()
	w.waitFor(fmt.Sprint("#", number, " to be ", fate), func() bool {
		for _, found = range w.stats().Pulls {
			if found.Number == number {
				return found.Fate == fate && found.ReviewRounds != nil
			}
		}
		return false
	})
	return found
}

// addsAFile is a Worker whose tasks do not conflict.
const addsAFile = `echo done >"$OPENSWARM_TASK_ID.txt"; echo "Added a file."`

func TestOurRepairsAndBaseMergesAreNoEditsAndARevertIsFoundOnce(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 3")
	daemon := w.start()
	pull := w.publish("Fix the answer") // its first CI is red, and is repaired
	w.hub.PushAs("formatter[bot]", pull.Head, files{"formatted.txt": "tidy\n"})
	w.hub.Push("main", files{"answer.txt": "41, or so\n"})
	w.awaitCommits(1, 4)
	w.hub.AddComment(1, fakegithub.PullComment{Author: "stranger", Body: "Rewrite it."})
	w.hub.AddComment(1, fakegithub.PullComment{Author: "maintainer", State: "APPROVED"})
	daemon.signal(syscall.SIGKILL)
	w.hub.Squash(1)
	w.hub.DeleteBranch(pull.Head)

	daemon = w.start()
	merged := w.awaitOutcome(1, outcome.Untouched)
	equal(w.world, "its record", fmt.Sprint(merged.FirstCI, *merged.ReviewRounds, merged.MayRevert, " ", merged.Kind), "red1 true bug fix")

	revert := w.hub.Revert(1)
	equal(w.world, "the revert", w.awaitOutcome(1, outcome.Reverted).Revert, revert)
	daemon.signal(syscall.SIGKILL)
	w.start().passes(1)
	equal(w.world, "reports of the revert", countEvents(w.show("T1"), task.EventReverted), 1)
	total := w.stats().Total
	equal(w.world, "ended, merged, untouched, reverted", fmt.Sprint(total.Ended, total.Merged, total.Untouched, total.Reverted), "1 1 0 1")
}

func TestStatsCountEachFateInEveryFace(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	w.project("test: ~/test.sh, lessons: false") // whose calls would add to the cost
	w.withDiscord().script(script{worker: addsAFile})
	w.start()
	var pulls []fakegithub.PullRequest
	for _, title := range []string{"Fix the greeting", "Add a farewell", "Add a motto"} {
		w.await(w.cli("task", "add", title), task.Succeeded, "")
		pulls = w.github.PullRequests()
	}
	w.hub.AwaitCI()
	w.hub.Merge(1)
	w.hub.AddComment(2, fakegithub.PullComment{Author: "maintainer", State: "CHANGES_REQUESTED", Body: "Say more."})
	w.hub.Push(pulls[1].Head, files{"T2.txt": "done, and more\n"})
	w.hub.AddComment(2, fakegithub.PullComment{Author: "maintainer", State: "APPROVED"})
	w.hub.Merge(2)
	w.hub.Close(3)
	equal(w.world, "the first CI", w.awaitOutcome(1, outcome.Untouched).FirstCI, outcome.Green)
	equal(w.world, "the rounds", *w.awaitOutcome(2, outcome.Edited).ReviewRounds, 2)
	w.awaitOutcome(3, outcome.Closed)

	w.seed(`UPDATE agent_calls SET cost_usd = 0.5, cost_known = TRUE, model = role || '-model' WHERE ended_at <= $1`, time.Now().UnixMilli())
	found := w.stats("--project", "APP")
	equal(w.world, "the cost of each merge", *found.Total.PerMergedUSD, 1.5)
	equal(w.world, "the groups", fmt.Sprint(found.Projects[0].Name, found.Models[0].Name, found.Kinds[0].Name, found.Kinds[0].Ended), "appworker-modelother change2")
	w.contains(w.cli("stats"), "kind: bug fix", "$1.50", "acme/app#2 merged after edits", "a revert may yet count: 2")
	w.contains(w.site().get("/stats"), "worker-model", "$1.50", "Merged after edits")
	w.contains(w.site().get("/api/v1/stats?since=1d"), `"costPerMergedUsd":1.5`)
	w.site().expect(http.StatusBadRequest, "GET /api/v1/stats?since=soon", "")
	w.fails(2, []string{"stats", "--project", "nope"}, "app")
	w.say("!stats --since 7d")
	w.contains(w.message("UNTOUCHED"), "$1.50")

	w.hub.Reopen(3)
	w.waitFor("the reopening", func() bool { return w.stats().Total.Ended == 2 })

	const days15 = 15 * 24 * time.Hour
	w.seed(`UPDATE outcomes SET ended_at = $1 WHERE number = 1`, time.Now().Add(-days15).UnixMilli())
	w.waitFor("the window to close", func() bool { return w.stats().Total.MayRevert == 1 })
	equal(w.world, "unknown reverts", w.stats().Total.RevertUnknown, 0)
	equal(w.world, "the last week's", w.stats("--since", "7d").Total.Ended, 1)

	// An earlier release has stored no outcomes.
	w.seed(`DELETE FROM outcomes WHERE ended_at < $1`, time.Now().Add(time.Hour).UnixMilli())
	total := w.stats().Total
	equal(w.world, "merged, untouched, unknown edits and reverts, known CI and rounds", fmt.Sprint(total.Merged, total.Untouched,
		total.EditsUnknown, total.RevertUnknown, total.FirstCIKnown, total.ReviewRoundsKnown), "2 0 2 2 0 0")
	w.contains(w.cli("stats"), "unknown whether people edited them: 2")
}
