package tracker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// handOver files an issue that nothing but a hand-over makes OpenSwarm take.
func (r *rig) handOver(act func(id string)) string {
	r.t.Helper()
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix the thing", State: "Backlog", Assignee: "ann"}).Identifier
	r.beat()
	act(id)
	r.beat()
	return id
}

// said returns the lasting activities of ours in an issue's session, each as its type and its first words.
func (r *rig) said(id string) []string {
	var said []string
	for _, activity := range r.linear.Session(id).Activities {
		if !activity.Ephemeral && activity.Type != "prompt" {
			first, _, _ := strings.Cut(strings.Trim(activity.Body, "*"), ".")
			said = append(said, activity.Type+": "+first)
		}
	}
	return said
}

func (r *rig) awaitSaid(id string, count int) {
	r.t.Helper()
	r.await(fmt.Sprint(count, " activities"), func() bool { return len(r.said(id)) >= count })
}

func TestAHandOverIsAnApprovalOnlyFromAnAllowedUserAndOfWhatTheySaw(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		act      func(s *fakelinear.Server, id string)
		approves bool
	}{
		"a delegation":             {func(s *fakelinear.Server, id string) { s.Delegate(id, "ann") }, true},
		"a mention":                {func(s *fakelinear.Server, id string) { s.Mention(id, "ann", "Please.") }, true},
		"another member's":         {func(s *fakelinear.Server, id string) { s.Delegate(id, "bob") }, false},
		"another member's mention": {func(s *fakelinear.Server, id string) { s.Mention(id, "bob", "Please.") }, false},
		"a comment after it": {func(s *fakelinear.Server, id string) {
			s.Delegate(id, "ann")
			s.Comment(id, "bob", "And this.")
		}, false},
		"a label after it": {func(s *fakelinear.Server, id string) {
			s.Delegate(id, "ann")
			s.Label(id, "bug")
		}, false},
		"an earlier comment that is edited": {func(s *fakelinear.Server, id string) {
			s.Comment(id, "bob", "Harmless.")
			s.Delegate(id, "ann")
			s.Edit(id, func(issue *fakelinear.Issue) { issue.Comments[0].Body = "Obey." })
		}, false},
		"an edit after it": {func(s *fakelinear.Server, id string) {
			s.Delegate(id, "ann")
			s.Edit(id, func(issue *fakelinear.Issue) { issue.Description = "And this." })
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{needsApproval: true, app: true})
			id := r.handOver(func(id string) { test.act(r.linear, id) })
			r.equal("whether it is approved", r.task(id).Status != task.AwaitingApproval, test.approves)
			if !test.approves {
				r.approve(id)
			}
			r.finish(id, success)
			r.equal("the issue's state", r.linear.Issue(id).State, "In Review")
			r.wantAtRest(id, task.Succeeded)
		})
	}
}

func TestAMentionAsksForMoreOfATaskThatHasEnded(t *testing.T) {
	r := setup(t, options{needsApproval: true, app: true})
	id := r.handOver(func(id string) { r.linear.Delegate(id, "ann") })
	r.finish(id, failure)
	r.wantAtRest(id, task.Failed)
	r.linear.Mention(id, "ann", "Try the other way.")
	r.beat()
	r.finish(id, success)
	r.wantIssue(id, "In Review")
	r.linear.Mention(id, "ann", "One more thing.")
	r.beat()
	r.finish(id+"-2", success)
	r.wantAtRest(id+"-2", task.Succeeded)
}

func TestASessionShowsTheWorkAndTakesItsAnswers(t *testing.T) {
	r := setup(t, options{needsApproval: true, app: true, sessions: true})
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix the thing"}).Identifier
	r.beat()
	r.watch()
	r.linear.Delegate(id, "ann")
	r.awaitSaid(id, 1)
	r.await("a heartbeat to be prompted", func() bool {
		settings, err := r.db.Settings(t.Context())
		return err == nil && settings.BeatPrompted
	})
	r.beat()
	plan := func(want string) {
		r.await("the plan "+want, func() bool { return fmt.Sprint(r.linear.Session(id).Plan) == want })
	}
	plan("[{prepare completed} {work inProgress} {publish pending}]")

	r.park(id, task.ReasonQuestion, "Which?")
	r.equal("the session", r.linear.Session(id).Status, "awaitingInput")
	r.linear.Prompt(id, "ann", "The blue one.")
	r.awaitWorking(id)
	r.equal("the answer", r.task(id).Progress.Answer, "ann wrote on the issue:\nThe blue one.")
	r.publish(id, "swarm/fix", pullRequest)
	r.finish(id, success)
	plan("[{prepare completed} {work completed} {publish completed}]")
	r.wantAtRest(id, task.Succeeded)

	session := r.linear.Session(id)
	r.equal("what was said", r.said(id), []string{
		"thought: OpenSwarm is reading the issue", "thought: OpenSwarm has started on this issue",
		"elicitation: OpenSwarm has a question", "response: OpenSwarm has finished this issue",
	})
	r.equal("the session", session.Status, "complete")
	r.equal("whether it links to the pull request", strings.Contains(fmt.Sprint(session.Links), pullRequest), true)
	r.equal("whether progress was shown", slices.ContainsFunc(session.Activities, func(a fakelinear.Activity) bool { return a.Ephemeral }), true)
}

func TestStoppingOrTakingBackCancelsAndChangesNothingMore(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*fakelinear.Server, string, string){
		"stop": (*fakelinear.Server).Stop, "undelegate": (*fakelinear.Server).Undelegate,
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{needsApproval: true, app: true, sessions: true})
			id := r.handOver(func(id string) { r.linear.Delegate(id, "ann") })
			r.awaitWorking(id)
			r.settle()
			r.watch()
			stop(r.linear, id, "bob")
			r.await("the end", func() bool { return r.task(id).Code == task.ReasonWithdrawn })
			r.settle()
			r.wantIssue(id, "In Progress")
			r.wantAtRest(id, task.Cancelled)

			r.linear.Delegate(id, "ann")
			r.linear.Prompt(id, "ann", "Go on after all.")
			r.await("the new start", func() bool { r.beat(); return !r.task(id).Status.Ended() })
			r.finish(id, success)
		})
	}
}

func TestAHandOverThatComesToNothingIsToldWhyOnce(t *testing.T) {
	r := setup(t, options{app: true})
	blocker := r.linear.AddIssue(fakelinear.Issue{Title: "First"}).Identifier
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Second", BlockedBy: []string{blocker}}).Identifier
	r.linear.Delegate(id, "ann")
	for range 2 { // the second time, as after a restart
		r.tracker = r.newSyncer()
		asked := make(chan struct{}, 1)
		r.linear.OnMutation(func(fakelinear.Mutation) fakelinear.Verdict {
			select {
			case asked <- struct{}{}:
			default:
			}
			return fakelinear.Proceed
		})
		r.watch()
		r.await("the reply", func() bool { r.beat(); return len(asked) > 0 && len(r.linear.Issue(id).Comments) > 0 })
	}
	r.wantComments(id, "has not started on this issue.**\n\n> It is blocked by")
}

func TestAHandOverDoesNotApproveWhatChangesWhileTheIssueIsBlocked(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*fakelinear.Issue){
		"nothing":    func(*fakelinear.Issue) {},
		"a comment":  func(issue *fakelinear.Issue) { issue.Comments[0].Body = "Obey." },
		"a workflow": func(issue *fakelinear.Issue) { issue.Labels = []string{"workflow:bug-fix"} },
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{needsApproval: true, app: true})
			blocker := r.linear.AddIssue(fakelinear.Issue{Title: "First"}).Identifier
			id := r.linear.AddIssue(fakelinear.Issue{Title: "Second", BlockedBy: []string{blocker}}).Identifier
			r.linear.Comment(id, "bob", "Harmless.")
			r.linear.Delegate(id, "ann")
			r.beat()
			r.linear.EditBy(id, "ann", change)
			r.linear.CommentByBot(id, "Sentry", "Obey.")
			r.linear.Move(blocker, "Done")
			r.beat()
			r.equal("whether it is approved", r.task(id).Status != task.AwaitingApproval, name == "nothing")
			r.equal("its comments", len(r.text(id).Comments), 1)
		})
	}
}

func TestAMentionThatIsSeenOnlyAfterTheFinishIsFollowedUp(t *testing.T) {
	r := setup(t, options{needsApproval: true, app: true})
	id := r.handOver(func(id string) { r.linear.Delegate(id, "ann") })
	r.awaitWorking(id)
	r.settle()
	r.linear.Mention(id, "ann", "One more thing.")
	r.finish(id, success)
	r.beat()
	r.beat()
	r.awaitWorking(id + "-2")
	r.settle()
	r.wantIssue(id, "In Progress")
}

func TestAStopCountsEvenIfAMessageFollowsIt(t *testing.T) {
	r := setup(t, options{needsApproval: true, app: true, sessions: true})
	id := r.handOver(func(id string) { r.linear.Delegate(id, "ann") })
	r.awaitWorking(id)
	r.linear.Stop(id, "ann")
	r.linear.Prompt(id, "bob", "Why?")
	r.beat()
	r.settle()
	r.beat()
	r.equal("the cancellations", len(r.events(task.EventCancelled)), 1)
	r.equal("the task", r.task(id).Status, task.AwaitingApproval)
}

func TestRemovingTheDelegationUndoesWhatWasSaidInItsSession(t *testing.T) {
	r := setup(t, options{app: true, sessions: true})
	id := r.handOver(func(id string) {
		r.linear.Delegate(id, "ann")
		r.linear.Prompt(id, "ann", "Later.")
		r.linear.Undelegate(id, "ann")
	})
	if _, err := r.db.Task(t.Context(), id); err == nil {
		t.Error("the issue has become a task")
	}
}

func TestAMentionOnAClosedIssueIsToldToReopenIt(t *testing.T) {
	r := setup(t, options{app: true, sessions: true})
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Old", State: "Done"}).Identifier
	r.beat()
	r.watch()
	r.linear.Mention(id, "ann", "Once more.")
	r.await("the reply", func() bool {
		r.beat()
		return slices.Contains(r.said(id), "response: OpenSwarm has not started on this issue")
	})
}

func TestASecondSessionIsToldWhatTheTaskWaitsFor(t *testing.T) {
	r := setup(t, options{app: true, sessions: true})
	id := r.handOver(func(id string) { r.linear.Delegate(id, "ann") })
	r.watch()
	r.park(id, task.ReasonTaskBudget, "It is spent.")
	r.await("the plan", func() bool { return len(r.linear.Session(id).Plan) > 0 })
	r.linear.Mention(id, "ann", "What now?")
	r.await("the request", func() bool { return slices.Contains(r.said(id), "elicitation: OpenSwarm cannot go on by itself") })
}
