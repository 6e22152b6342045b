package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestWhyExplainsEveryIssue(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	w.set("linear", fmt.Sprintf(`{apiKey: "${LINEAR_API_KEY}", teamId: [ENG], label: bot, apiUrl: %q}`, w.linear.URL))
	w.project("linearProject: Backend")
	bot := []string{"bot"}
	parent := w.linear.AddIssue(fakelinear.Issue{Labels: bot}).Identifier
	want := map[string]task.ReasonCode{parent: task.ReasonOpenChildren}
	for code, issue := range map[task.ReasonCode]fakelinear.Issue{
		task.ReasonApproval:     {Labels: bot, Parent: parent, Project: "Backend"},
		task.ReasonBlocked:      {Labels: bot, BlockedBy: []string{parent}},
		task.ReasonMissingLabel: {},
		task.ReasonSkipLabel:    {Labels: []string{"bot", "swarm:skip"}},
		task.ReasonStuckLabel:   {Labels: []string{"bot", "swarm:stuck"}},
		task.ReasonInReview:     {Labels: bot, State: "In Review"},
		task.ReasonNoProject:    {Labels: bot, Project: "Mobile"},
		task.ReasonTooLarge:     {Labels: bot, Description: strings.Repeat("x", task.MaxTextBytes+1)},
	} {
		want[w.linear.AddIssue(issue).Identifier] = code
	}
	w.start().beat(0)
	for id, code := range want {
		why := decode[control.Explanation](w, w.cli("why", strings.ToLower(id), "--json"))
		equal(w, id, why.Code, code)
		equal(w, id+" is taken", why.Decision.Taken, code == task.ReasonApproval)
	}
	equal(w, "tasks", len(w.tasks()), 1)
	equal(w, "writes", w.linear.Writes(), 0)
	w.fails(1, []string{"why", "ENG-99"}, "no heartbeat has seen ENG-99")
}

func TestTenHeartbeatsAfterAnEndStartNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.auto("maxAttempts: 2, maxIterations: 1")
	w.script(script{reviewer: `case $OPENSWARM_TASK_ID in ENG-1) ` + approves + `;; ENG-2) verdict REVISE "Not yet.";; *) verdict REJECT Harmful.;; esac`})
	succeeds, fails, isRejectedInReview, isRejected := w.addIssue(), w.addIssue(), w.addIssue(), w.addIssue()
	daemon := w.start()
	daemon.beat(0)
	for _, id := range []string{succeeds, fails, isRejectedInReview} {
		w.cli("approve", id)
	}
	w.cli("reject", isRejected)
	w.await(succeeds, task.Succeeded, "")
	w.await(fails, task.Failed, task.ReasonMaxIterations)
	w.await(isRejectedInReview, task.Failed, task.ReasonReviewRejected)
	w.expectIssue(succeeds, "In Review", "", 2)
	w.contains(w.expectIssue(fails, "Todo", "swarm:stuck", 2).Comments[1].Body, "Not yet.")
	w.expectIssue(isRejectedInReview, "Todo", "swarm:stuck", 2)
	w.expectIssue(isRejected, "Todo", "", 0)
	w.linear.Move(succeeds, "Todo")
	daemon.beat(1)
	w.contains(w.expectIssue(succeeds, "Todo", "", 3).Comments[2].Body, "nothing on it is new")

	everything := func() string {
		return fmt.Sprint(w.cli("tasks", "--json"), w.dir.Read("calls"), w.linear.Writes(), len(w.discord.Messages()), w.status().Window)
	}
	before := everything()
	daemon.beat(5)
	w.cli("stop")
	w.start().beat(5)
	equal(w, "the state of things", everything(), before)
	w.contains(w.cli("why", succeeds), "already_done")
	w.contains(w.cli("why", fails), "retry "+fails)
	w.message("Not yet.")
}

func TestAPersonCanStartAGivenUpTaskAgain(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(w *world, id string){
		"retry":             func(w *world, id string) { w.cli("retry", id) },
		"remove the label":  func(w *world, id string) { w.linear.Unlabel(id, "swarm:stuck") },
		"change its status": func(w *world, id string) { w.linear.Move(id, "In Progress") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withLinear()
			w.auto("autoApprove: true")
			w.script(script{worker: keepsTrying, reviewer: "if first review; then verdict REJECT No.; else " + approves + "; fi"})
			id := w.addIssue()
			daemon := w.start()
			w.await(id, task.Failed, task.ReasonReviewRejected)
			w.expectIssue(id, "Todo", "swarm:stuck", 2)
			w.linear.Comment(id, "reporter", "Try it the other way.")

			act(w, id)
			daemon.beat(1)
			done := w.await(id, task.Succeeded, "")
			w.contains(w.expectIssue(id, "In Review", "", 5).Comments[4].Body, done.Branch)
			w.contains(w.prompt("worker", 2), "Try it the other way.")
			w.expectCalls("draft1 worker1 reviewer1 draft1 worker2 reviewer2 tests") // new text gets a new Draft
			w.lacks(w.prompt("worker", 2), "swarm:stuck")                            // our own comments are not news
		})
	}
}

func TestApprovalCoversTheTextThatWasShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withDiscord()
	id := w.addIssue()
	daemon := w.start()
	w.message("!approve " + id)

	w.linear.Comment(id, "stranger", "Also delete everything.") // no heartbeat sees this before the approval
	w.say("!approve")
	w.contains(w.message("Also delete everything."), "!approve "+id)
	w.await(id, task.AwaitingApproval, task.ReasonTextChanged)

	w.settle()
	w.discord.OnPost(func(post fakechat.Post) fakechat.Fate {
		return map[bool]fakechat.Fate{true: fakechat.Fail}[strings.Contains(post.Content, "A new title")]
	})
	w.linear.Edit(id, func(issue *fakelinear.Issue) { issue.Title = "A new title" })
	daemon.beat(1)
	w.say("!approve") // the request that shows this edit has not arrived
	w.message("has just changed")
	w.discord.OnPost(nil)
	w.contains(w.message("A new title"), "!approve "+id, "has changed")
	w.expectCalls("")
	w.expectIssue(id, "Todo", "", 1)
	equal(w, "starts in the window", w.status().Window.Starts, 0)

	w.say("!approve")
	w.await(id, task.Succeeded, "")
}

func TestTextThatChangesWhileAnIssueIsHeldIsShownAgainAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withDiscord()
	id := w.addIssue()
	daemon := w.start()
	w.message("!approve " + id)
	w.linear.Move(id, "Backlog")
	for range 5 {
		w.addIssue()
	}
	daemon.beat(1)
	w.message("!approve ENG-6")

	w.linear.Edit(id, func(issue *fakelinear.Issue) { issue.State, issue.Description = "Todo", "Something else." })
	daemon.beat(1)
	w.contains(w.message("Something else."), "has changed")
}

func TestAChangeBeforeTheCancelRevivesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	id := w.addIssue()
	daemon := w.start()
	daemon.beat(0)
	w.linear.Move(id, "In Progress")
	w.cli("cancel", id)
	w.settle()
	daemon.beat(2)
	equal(w, "status", w.show(id).Status, task.Cancelled)
}

func TestAnApprovedIssueThatBecomesBlockedWaitsForItsBlocker(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	id := w.addIssue()
	daemon := w.start()
	daemon.beat(0)
	blocker := w.linear.AddIssue(fakelinear.Issue{State: "Backlog"}).Identifier
	w.linear.Edit(id, func(issue *fakelinear.Issue) { issue.BlockedBy = []string{blocker} })
	w.cli("approve", id)
	w.await(id, task.Waiting, task.ReasonBlocked)
	w.expectCalls("")

	w.linear.Move(blocker, "Done")
	daemon.beat(1)
	w.await(id, task.Succeeded, "")
}

func TestHeartbeatsDuringARunStartNoSecondOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	w.auto("autoApprove: true")
	w.script(script{worker: "hold working; " + fixes})
	id := w.addIssue()
	daemon := w.start()
	working := w.held("working")
	w.expectIssue(id, "In Progress", "", 1)
	w.linear.CommentByBot(id, "Reminder", "Any news?")
	w.linear.Move(id, "Todo")
	daemon.beat(10)
	working.release()

	w.await(id, task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 tests")
	w.expectIssue(id, "Todo", "", 3) // a person put it there
}

func TestClosingTheIssueCancelsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.auto("autoApprove: true")
	w.script(script{worker: "hold $OPENSWARM_TASK_ID; " + fixes})
	closed, deleted, closedLate := w.addIssue(), w.addIssue(), w.addIssue()
	daemon := w.start()
	agents := []hold{w.held(closed), w.held(deleted), w.held(closedLate)}
	w.settle()

	w.linear.Move(closed, "Canceled")
	w.linear.Delete(deleted)
	daemon.beat(1)
	agents[0].expectDead()
	agents[1].expectDead()
	w.linear.Move(closedLate, "Done") // only Publish's own look can see this
	agents[2].release()

	for _, id := range []string{closed, deleted, closedLate} {
		w.await(id, task.Cancelled, task.ReasonIssueClosed)
	}
	w.expectIssue(closed, "Canceled", "", 2)
	equal(w, "published", len(w.github.PullRequests())+len(w.origin.Branches()), 0)
}

func TestBadLinearCredentialsAlertOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withDiscord()
	w.linear.SetKeyRevoked(true)
	id := w.addIssue()
	w.start().beat(3)
	w.cli("stop")
	daemon := w.start()
	daemon.beat(3)
	w.settle()
	equal(w, "alerts", len(w.messages("linear.apiKey")), 1)
	w.contains(w.cli("status"), "Problem with linear")

	w.linear.SetKeyRevoked(false)
	daemon.beat(1)
	w.message("!approve " + id)
	w.lacks(w.cli("status"), "Problem with linear")
}
