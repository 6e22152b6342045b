package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAFollowUpAddsToAnOpenPullRequestAndElseOpensAnother(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "")
	w.withDiscord()
	w.cli("task", "add", "First", "--body", "The original wish.")
	w.fails(1, []string{"followup", "T1", "Too early"}, "has not succeeded yet", "steer T1")
	daemon := phoenix{world: w.world}
	daemon.start()
	first := w.await("T1", task.Succeeded, "")
	for _, refused := range [][]string{{"steer", "T1", "More"}, {"retry", "T1"}, {"resume", "T1"}} {
		w.fails(1, refused, "`followup T1")
	}

	// A person pushes meanwhile, and the daemon is killed once its own push has landed.
	w.script(script{worker: "hold worker; " + appends})
	w.say("!followup T1 Add one more")
	worker := w.held("worker")
	w.contains(w.prompt("worker", 1), "The original wish.", "`HEAD` has it", "Add one more")
	w.hub.Push(first.Branch, files{"theirs.txt": "new\n"})
	push := w.holdWrite(fakegithub.Push, true)
	worker.release()
	push.await()
	daemon.kill()
	push.action <- fakegithub.Drop
	daemon.start()
	second := w.await("T2", task.Succeeded, "")
	w.settle()
	equal(w.world, "the second", second.Branch+second.PullRequestURL+second.Follows, first.Branch+first.PullRequestURL+"T1")
	equal(w.world, "the history", strings.Join(w.history(1), "; "), "First; Change "+first.Branch+"; Add one more")
	equal(w.world, "comments", len(w.ownComments(1)), 1)
	w.contains(w.ownComments(1)[0].Body, w.hub.Head(first.Branch), "Added to the list.")

	// The pull request is merged while the next follow-up is at work.
	w.cli("followup", "T2", "And a third")
	worker = w.held("worker")
	w.contains(w.prompt("worker", 1), "The original wish.", "Add one more")
	w.hub.Squash(1)
	worker.release()
	third := w.await("T3", task.Succeeded, "")
	equal(w.world, "the third", fmt.Sprint(w.hub.PullRequest(2).Base, w.history(2), w.list(third.Branch)), "main[And a third]+T1+T2+T3")
}

func TestAFollowUpOfARunNeverTouchesTheCheckedOutBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: appends})
	w.repo.Git("switch", "-qc", "release")
	w.repo.Commit(files{"list.txt": "old\n"})
	w.repo.Git("switch", "-q", "main")
	w.fails(2, []string{"run", "First", "--base", "relaese"}, "has no branch relaese")
	first := w.run(task.Succeeded, "", "--base", "release")
	followUp := func(id, want string) string {
		t.Helper()
		branch := w.attend(task.Succeeded, "", "followup", id, "More", "--wait").Branch
		equal(w, "the list after following up "+id, w.repo.Git("show", branch+":list.txt"), want)
		return branch
	}
	equal(w, "the branch while it is unmerged", followUp("T1", "old+T1+T2"), first.Branch)

	w.repo.Git("switch", "-q", first.Branch)
	equal(w, "the branch while it is checked out", followUp("T2", "old+T1+T2+T3"), "swarm/T3-more")
	equal(w, "the checkout", w.repo.Git("status", "--short")+w.repo.Git("show", "HEAD:list.txt"), "old+T1+T2")

	w.repo.Git("switch", "-q", "release")
	w.repo.Git("merge", "-q", "--squash", first.Branch)
	squash := w.repo.Commit(files{"other.txt": "new\n"})
	equal(w, "the parent after a squash", w.repo.Git("rev-parse", followUp("T1", "old+T1+T2+T4")+"^"), squash)
}

func TestTheDashboardAndTheAPIOrderFollowUps(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "")
	w.cli("task", "add", "First")
	w.start()
	w.await("T1", task.Succeeded, "")
	site := w.site()
	w.contains(site.get("/tasks/T1"), `action="/tasks/T1/followup"`)
	site.expect(http.StatusBadRequest, "POST /api/v1/tasks/T1/followup", `{"text": " "}`)
	w.contains(site.expect(http.StatusOK, "POST /api/v1/tasks/T1/followup", `{"text": "Second"}`), `"T2"`)
	w.await("T2", task.Succeeded, "")
	site.expect(http.StatusOK, "POST /tasks/T2/followup", "text=Third")
	equal(w.world, "the list", w.list(w.await("T3", task.Succeeded, "").Branch), "+T1+T2+T3")
	w.contains(site.get("/tasks/T3"), `Follows <a href="/tasks/T2">`)
}
