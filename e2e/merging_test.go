package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

// writesItsTitle is a Worker that makes the file which its task's title names.
const writesItsTitle = `file=$(grep -om1 'Write [a-z/.]*$' ~/prompt-worker-$i); mkdir -p docs; echo new >"${file#Write }"; echo Wrote.`

func (w pullWorld) approve(login string, number int) {
	w.hub.AddComment(number, fakegithub.PullComment{Author: login, State: "APPROVED"})
}

func (w pullWorld) awaitStanding(number int, words string) {
	w.t.Helper()
	w.waitFor(fmt.Sprint("pull request ", number, " to say ", words), func() bool {
		return strings.Contains(w.try("pr", "status", fmt.Sprint(number)).stdout, words)
	})
}

func TestPullRequestsAreMergedInTurnAndOnlyIfTheResultIsGreen(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "merge: green, mergePaths: [docs/]")
	w.withDiscord()
	w.hub.SetMergeRules(fakegithub.MergeRules{Methods: []string{"squash"}})
	// Two files are green apart and red together, and a third is red only on main.
	w.hub.SetCI(`[ ! -f docs/a -o ! -f docs/b ]; [ $GITHUB_REF_NAME != main -o ! -f code ]`)
	w.script(script{worker: writesItsTitle})
	daemon := w.start()
	release := w.hub.HoldCI()
	for i, file := range []string{"docs/a", "docs/b", "code", "more"} {
		w.cli("task", "add", "Write "+file)
		w.await(fmt.Sprint("T", i+1), task.Succeeded, "")
	}
	w.hub.SetLabels(2, "do not merge")
	w.approve("stranger", 3)
	release()
	w.awaitStanding(2, "the label do not merge")
	w.waitFor("the first to be in line", func() bool {
		pull := decode[control.Pull](w.world, w.cli("pr", "status", "1", "--json"))
		return pull.Code == task.ReasonMerging || pull.State == "merged"
	})
	w.hub.SetLabels(2)
	w.awaitStanding(1, "was merged by OpenSwarm")
	w.awaitStanding(2, "its checks have failed")
	w.awaitStanding(3, "code, which is outside mergePaths, and nobody with write access has approved")

	w.approve("maintainer", 3)
	w.contains(w.message("turned red"), w.hub.PullRequest(3).URL)
	w.approve("maintainer", 4)
	w.awaitStanding(4, "main turned red")
	daemon.passes(1)
	equal(w.world, "main", w.origin.Git("log", "-2", "--format=%s", "main"), "Write code (#3)\nWrite docs/a (#1)")
	equal(w.world, "the commits of the one that waits", len(w.history(4)), 1)
	equal(w.world, "alerts", len(w.messages("turned red")), 1)
	w.expectCalls(strings.Repeat("worker1 reviewer1 tests ", 4) + "tests tests")
}

func TestAMergeQueueGetsAnApprovedPullRequestOnlyOnceTheRulesAreMet(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "merge: approved")
	w.hub.SetMergeRules(fakegithub.MergeRules{Approvals: 2, Queue: true})
	w.hub.SetPermission("colleague", "write")
	w.start()
	w.cli("task", "add", "First")
	w.await("T1", task.Succeeded, "")
	w.hub.Push("main", files{"other.txt": "new\n"})
	w.approve("maintainer", 1)
	w.awaitStanding(1, "a rule of main is not met")
	w.cli("auto", "pause")
	w.approve("colleague", 1)
	w.awaitStanding(1, "stopped or paused")
	w.cli("auto", "resume")
	w.awaitStanding(1, "in the merge queue of main")
	equal(w.world, "queued, and its commits", fmt.Sprint(w.hub.PullRequest(1).Queued, len(w.history(1))), "true 1")
	w.hub.Merge(1)
	w.awaitStanding(1, "was merged by OpenSwarm")
}
