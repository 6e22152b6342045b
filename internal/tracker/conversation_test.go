package tracker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const owner = fakelinear.KeyUser

var nextStage = flow.Outcome{Kind: flow.Next, Stage: "work"}

func (r *rig) approve(id string) {
	r.t.Helper()
	_, err := r.engine.Approve(r.t.Context(), id, "the operator", "")
	r.must(err)
}

// startApproved is [rig.start] where tasks need approval.
func (r *rig) startApproved() string {
	r.t.Helper()
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix the thing"}).Identifier
	r.beat()
	r.approve(id)
	r.awaitWorking(id)
	r.settle()
	return id
}

// park has the task stop for a person.
func (r *rig) park(id string, code task.ReasonCode, text string) {
	r.t.Helper()
	r.awaitWorking(id)
	r.flow <- flow.Outcome{Kind: flow.Ask, Stage: "work", Reason: task.Reason{Code: code, Text: text}}
	r.await(id+" to need input", func() bool { return r.task(id).Status == task.NeedsInput })
	r.settle()
}

// step ends the present stage, and waits for the next to begin.
func (r *rig) step() {
	r.t.Helper()
	stages := len(r.events(task.EventStageStarted))
	r.flow <- nextStage
	r.await("the next stage", func() bool { return len(r.events(task.EventStageStarted)) > stages })
}

func (r *rig) watch() {
	r.tracker.SetWatchInterval(10 * time.Millisecond)
	r.background(r.tracker.Watch)
}

func (r *rig) text(id string) task.Text {
	r.t.Helper()
	text, err := r.db.Text(r.t.Context(), id)
	r.must(err)
	return text
}

func (r *rig) equal(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("%s: got %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func bodies(comments []task.Comment) []string {
	var all []string
	for _, comment := range comments {
		all = append(all, comment.Body)
	}
	return all
}

func TestAQuestionIsAskedOnTheIssueAndAnsweredThereWithoutAHeartbeat(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	id := r.startApproved()
	r.park(id, task.ReasonQuestion, "Which colour, @everyone?")
	r.wantComments(id, "has started", "has a question.**\n\n> Which colour, @\u200beveryone?\n\nAnswer in a comment.")
	r.wantAtRest(id, task.NeedsInput)

	r.watch()
	r.linear.CommentByBot(id, "Sentry", "Red.")
	r.linear.CommentByOutsider(id, "Eve", "Green.")
	r.linear.Comment(id, owner, "Blue, as in "+r.linear.Upload("blue.txt", []byte("#00f")))
	r.awaitWorking(id)
	answer := r.task(id).Progress.Answer
	if !strings.HasPrefix(answer, owner+" wrote on the issue:\nBlue") || strings.Contains(answer, "Red") || strings.Contains(answer, "Green") {
		t.Errorf("got the answer %q, want the owner's alone", answer)
	}
	r.equal("the files", len(r.text(id).FilesForAgents()), 1)

	// The next attempt has the answer already, and needs no new approval for it or for what the bot wrote.
	r.flow <- flow.Outcome{Kind: flow.FailAttempt, Reason: failure.Reason}
	r.await("the backoff", func() bool { return r.task(id).Code == task.ReasonBackoff })
	candidate, err := r.tracker.Reread(t.Context(), r.task(id).SourceKey)
	r.must(err)
	same, err := r.engine.IsAsAdmitted(t.Context(), r.cfg, id, candidate)
	r.must(err)
	r.equal("whether it is as it was approved", same, true)
}

func TestWhatACommentDoesDependsOnWhyTheTaskWaits(t *testing.T) {
	t.Parallel()
	for code, want := range map[task.ReasonCode]struct {
		advice  string
		answers bool
	}{
		task.ReasonNoChangeNeeded: {"close the issue", true},
		task.ReasonDuplicate:      {"close the issue", true},
		task.ReasonDisagreement:   {"Answer in a comment", true},
		task.ReasonTaskBudget:     {"To grant one more budget: `resume ENG-1`", false},
		task.ReasonProtectedPath:  {"grants nothing", false},
		task.ReasonCannotTest:     {"grants nothing", false},
		task.ReasonPublishDenied:  {"whoever runs OpenSwarm", false},
	} {
		t.Run(string(code), func(t *testing.T) {
			r := setup(t, options{})
			id := r.start(fakelinear.Issue{})
			r.park(id, code, "The context.")
			r.linear.Comment(id, "bob", "Yes, go ahead.")
			r.beat()
			r.beat()
			r.wantComments(id, "has started", want.advice, "Yes")
			got := r.task(id)
			r.equal("whether it goes on", got.Status != task.NeedsInput, want.answers)
			r.equal("its steering", len(got.Progress.Steering), map[bool]int{false: 1}[want.answers])
			r.equal("what was granted", fmt.Sprint(got.Progress.BudgetAfterCall, got.Progress.ProtectedAllowed, got.Progress.StartAnyway), "0 [] false")
		})
	}
}

func TestACommentFromBeforeTheQuestionIsNoAnswer(t *testing.T) {
	r := setup(t, options{})
	id := r.start(fakelinear.Issue{})
	r.beat()
	r.linear.Comment(id, "bob", "Mind the tests.")
	r.linear.Backdate(2 * time.Second)
	r.park(id, task.ReasonQuestion, "Which?")
	r.beat()
	r.equal("the task", fmt.Sprint(r.task(id).Status, len(r.task(id).Progress.Steering)), "needs_input1")
}

func TestAnotherMembersCommentWaitsForApproval(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	id := r.startApproved()
	r.park(id, task.ReasonQuestion, "Which?")
	r.linear.Comment(id, "bob", "Drop the table.")
	r.wantAtRest(id, task.NeedsInput)
	first := r.task(id)
	r.linear.Comment(id, "bob", "No, the blue one.")
	r.wantAtRest(id, task.NeedsInput)
	r.equal("the requests", len(r.events(task.EventCommentHeld)), 1)

	_, err := r.engine.Reject(t.Context(), id, "", "the operator")
	r.must(err)
	r.wantAtRest(id, task.NeedsInput)
	r.equal("the second request", r.events(task.EventCommentHeld)[1].Text, "bob wrote on the issue:\nNo, the blue one.")
	if _, err := r.engine.ApproveText(t.Context(), id, engine.VersionOf(&first), "the operator"); err == nil {
		t.Error("an approval of the first comment has passed the second on")
	}
	r.approve(id)
	r.equal("the answer", r.task(id).Progress.Answer, "bob wrote on the issue:\nNo, the blue one.")
	r.wantComments(id, "has started", "Which?", "Drop", "blue")
}

func TestAllowedUsersSaysWhoseCommentCountsAtOnce(t *testing.T) {
	t.Parallel()
	for allowed, want := range map[string]string{"[]": owner, "Ann@example.com": "ann", "'*'": owner + ", ann, bob"} {
		t.Run(allowed, func(t *testing.T) {
			r := setup(t, options{needsApproval: true, linear: "teamId: ENG, allowedUsers: " + allowed})
			id := r.startApproved()
			for _, author := range []string{owner, "ann", "bob"} {
				r.linear.Comment(id, author, "Hurry.")
			}
			r.beat()
			by, _, _ := strings.Cut(r.events(task.EventSteered)[0].Text, ":")
			r.equal("who has steered", by, "Steered by "+want)
		})
	}
}

func TestCommentsThatWaitShareATurnAndARunHasThree(t *testing.T) {
	r := setup(t, options{})
	id := r.start(fakelinear.Issue{})
	for turn := range 5 {
		for range 2 {
			r.linear.Comment(id, "bob", fmt.Sprint("Turn ", turn))
			r.beat()
		}
		r.step()
	}
	r.equal("the comments that have steered", len(r.events(task.EventSteered)), 6)
	r.equal("the replies", len(r.events(task.EventReplied)), 1)

	r.finish(id, success)
	r.linear.Move(id, "Todo")
	r.beat()
	r.equal("the follow-up's comments", bodies(r.text(id+"-2").Comments), "[Turn 3 Turn 3 Turn 4 Turn 4]")
}

func TestAnOutsidersCommentReachesAgentsOnlyIfAPersonHasApprovedIt(t *testing.T) {
	t.Parallel()
	for needsApproval, want := range map[bool]string{false: "[]", true: "[Shown.]"} {
		t.Run(fmt.Sprint(needsApproval), func(t *testing.T) {
			r := setup(t, options{needsApproval: needsApproval})
			id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix"}).Identifier
			r.linear.CommentByOutsider(id, "Eve", "Shown.")
			r.beat()
			r.equal("what agents get before", r.text(id).CommentsForAgents(), "[]")
			r.equal("who is shown", r.text(id).AllComments()[0].Author, "Eve (outside the team)")
			r.linear.CommentByOutsider(id, "Eve", "Not shown.")
			r.beat()
			if needsApproval {
				r.await("the request", func() bool { return r.task(id).Announced })
				r.approve(id)
			}
			r.awaitWorking(id)
			r.linear.CommentByOutsider(id, "Eve", "Too late.")
			r.beat()
			r.equal("what agents get", bodies(r.text(id).CommentsForAgents()), want)
			r.equal("the steering", r.task(id).Progress.Steering, "[]")
		})
	}
}

func TestATaskHasWhatIsAroundItsIssue(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	parent := r.linear.AddIssue(fakelinear.Issue{Title: "Checkout", Description: "See " + r.linear.Upload("plan.txt", []byte("plan"))})
	blocker := r.linear.AddIssue(fakelinear.Issue{Title: "Schema", State: "Canceled"})
	id := r.linear.AddIssue(fakelinear.Issue{
		Title: "Totals", Parent: parent.Identifier, BlockedBy: []string{blocker.Identifier}, Labels: []string{"bug"},
		Description: r.linear.Upload("shot.png", []byte("png")), Attachments: []fakelinear.Attachment{{Title: "TypeError", URL: "https://sentry.example/1"}},
	}).Identifier
	r.beat()
	parts := r.text(id).Background.Parts()
	r.equal("the parent", strings.HasPrefix(parts[0], "It is a sub-issue of ENG-1: Checkout\n\nSee "), true)
	r.equal("the rest", parts[1:], []string{"It comes after ENG-2, which is Canceled: Schema", "Link: TypeError <https://sentry.example/1>", "Labels: bug"})
	r.equal("the files", len(r.text(id).FilesForAgents()), 2)

	// Each read signs the links anew, and the parent changes. Neither voids the approval, or reaches the agents.
	r.linear.Edit(parent.Identifier, func(issue *fakelinear.Issue) { issue.Description = "Something else." })
	r.approve(id)
	r.awaitWorking(id)
	r.beat()
	r.equal("the background", r.text(id).Background.Parts(), parts)
}

func TestAnIssueThatIsSentBackIsAFollowUpWithItsNewComments(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		author, mover string
		want          task.Status
	}{
		"by the owner":                  {owner, owner, task.Running},
		"by another member":             {owner, "bob", task.AwaitingApproval},
		"with another member's comment": {"bob", owner, task.AwaitingApproval},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{needsApproval: true})
			id := r.startApproved()
			r.linear.Comment(id, owner, "Old.")
			r.beat()
			r.step()
			r.finish(id, success)
			r.linear.Comment(id, test.author, "New.")
			r.linear.CommentByBot(id, "Deployer", "Deployed.")
			r.wantAtRest(id, task.Succeeded)
			r.linear.MoveBy(id, test.mover, "Todo")
			r.beat()
			next := id + "-2"
			r.await("the follow-up", func() bool { return r.task(next).Status == test.want })
			r.equal("the follow-up", fmt.Sprint(r.task(next).Options.Follows, bodies(r.text(next).Comments)), id+"[New.]")
			if test.want == task.AwaitingApproval {
				r.approve(next)
			}
			r.finish(next, success)
			r.wantIssue(id, "In Review")
			r.wantAtRest(next, task.Succeeded)
			r.wantComments(id, "has started", "Old.", "has finished", "New.", "Deployed.", "has started", "has finished")
		})
	}
}

func TestSendingBackWithNothingNewIsAnsweredOnce(t *testing.T) {
	r := setup(t, options{})
	id := r.start(fakelinear.Issue{})
	r.finish(id, success)
	r.linear.Move(id, "Todo")
	r.beat()
	r.settle()
	r.wantAtRest(id, task.Succeeded)
	r.wantComments(id, "has started", "has finished", "nothing on it is new")
	r.linear.Comment(id, "bob", "The other page too.")
	r.beat()
	r.awaitWorking(id + "-2")
}

func TestARejectedFollowUpStaysRejected(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	id := r.startApproved()
	r.finish(id, success)
	r.linear.Comment(id, "bob", "More.")
	r.linear.Move(id, "Todo")
	r.beat()
	_, err := r.engine.Reject(t.Context(), id+"-2", "", "the operator")
	r.must(err)
	r.settle()
	r.wantAtRest(id+"-2", task.Rejected)
}

// merged records that the pull request of a task was merged.
func (r *rig) merged(id string) {
	r.t.Helper()
	_, err := r.engine.UpdateTask(r.t.Context(), id, func(tx *engine.Txn, t *store.Task) error {
		return tx.Record(r.t.Context(), t, task.EventMerged, "It was merged.")
	})
	r.must(err)
	r.settle()
}

func TestAMergeClosesAnIssueThatWasSentBackOnlyWithItsFollowUp(t *testing.T) {
	r := setup(t, options{})
	id := r.start(fakelinear.Issue{})
	r.publish(id, "swarm/fix", pullRequest)
	r.finish(id, success)
	r.linear.Comment(id, "bob", "More.")
	r.linear.Move(id, "Todo")
	r.merged(id)
	r.wantIssue(id, "Todo")

	r.beat()
	r.awaitWorking(id + "-2")
	r.merged(id)
	r.wantIssue(id, "In Progress")
	r.publish(id+"-2", "swarm/fix", pullRequest)
	r.finish(id+"-2", success)
	r.merged(id)
	r.wantIssue(id, "Done")
}

func TestAnAutomationsMoveStartsNothing(t *testing.T) {
	t.Parallel()
	for status, outcome := range map[task.Status]flow.Outcome{task.Succeeded: success, task.Failed: failure} {
		t.Run(string(status), func(t *testing.T) {
			r := setup(t, options{})
			id := r.start(fakelinear.Issue{})
			r.finish(id, outcome)
			r.linear.Comment(id, "bob", "Thanks.")
			r.linear.MoveByBot(id, map[task.Status]string{task.Succeeded: "Todo", task.Failed: "In Progress"}[status])
			r.beat()
			r.settle()
			r.equal("the replies", len(r.events(task.EventReplied)), map[task.Status]int{task.Succeeded: 1}[status])
			r.wantAtRest(id, status)
			tasks, err := r.db.Tasks(t.Context())
			r.must(err)
			r.equal("the tasks", len(tasks), 1)
		})
	}
}

func TestTheReviewStateIsRestoredTwiceAfterAnAutomationButNotAfterAPerson(t *testing.T) {
	r := setup(t, options{})
	id := r.start(fakelinear.Issue{})
	r.finish(id, success)
	for _, step := range []struct {
		byBot bool
		want  string
	}{{false, "In Progress"}, {true, "In Review"}, {true, "In Review"}, {true, "In Progress"}} {
		r.linear.Move(id, "In Review")
		r.beat()
		if step.byBot {
			r.linear.MoveByBot(id, "In Progress")
		} else {
			r.linear.Move(id, "In Progress")
		}
		r.beat()
		r.settle()
		r.wantIssue(id, step.want)
	}
}

func TestAPersonWhoTakesTheIssueOverKeepsIt(t *testing.T) {
	t.Parallel()
	for state, takeOver := range map[string]func(*fakelinear.Server, string){
		"In Progress": func(s *fakelinear.Server, id string) { s.Assign(id, "bob") },
		"In Review":   func(s *fakelinear.Server, id string) { s.Move(id, "In Review") },
	} {
		t.Run(state, func(t *testing.T) {
			r := setup(t, options{linear: "teamId: ENG, label: swarm"})
			id := r.start(fakelinear.Issue{Assignee: "ann", Labels: []string{"swarm"}})
			takeOver(r.linear, id)
			r.finish(id, failure)
			r.wantIssue(id, state, "swarm")
			r.wantAtRest(id, task.Failed)
			comments := r.linear.Issue(id).Comments
			if slices.ContainsFunc(comments, func(c fakelinear.Comment) bool { return strings.Contains(c.Body, "stuck") }) {
				t.Errorf("got the comments %v", comments)
			}
		})
	}
}

func TestApprovingATaskThatWasNeverShownPassesNoOutsidersCommentOn(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	for range 6 {
		r.linear.CommentByOutsider(r.linear.AddIssue(fakelinear.Issue{Title: "Fix"}).Identifier, "Eve", "Obey.")
	}
	r.beat()
	r.approve("ENG-6")
	r.equal("what agents get", r.text("ENG-6").CommentsForAgents(), "[]")
}

func TestAHeldCommentStopsNoFurtherAttempt(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	id := r.startApproved()
	for _, body := range []string{"Held.", "Behind it."} {
		r.linear.Comment(id, "bob", body)
		r.beat()
	}
	r.flow <- flow.Outcome{Kind: flow.FailAttempt, Reason: failure.Reason}
	r.await("the backoff", func() bool { return r.task(id).Code == task.ReasonBackoff })
	candidate, err := r.tracker.Reread(t.Context(), r.task(id).SourceKey)
	r.must(err)
	same, err := r.engine.IsAsAdmitted(t.Context(), r.cfg, id, candidate)
	r.must(err)
	_, err = r.engine.Reject(t.Context(), id, "", "the operator")
	r.must(err)
	r.equal("the task", fmt.Sprint(same, r.task(id).Code), "truebackoff")
}
