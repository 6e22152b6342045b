package tracker_test

import (
	"sync"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestOnlyAPersonsActRevivesAFailedTaskAndOnlyOnce(t *testing.T) {
	for name, revive := range map[string]func(r *rig, id string){
		"removing the label": func(r *rig, id string) { r.linear.Unlabel(id, runner.LabelStuck) },
		"changing the state": func(r *rig, id string) { r.linear.Move(id, "In Progress") },
		"retry": func(r *rig, id string) {
			_, err := r.engine.Retry(r.t.Context(), id, engine.GoAhead{By: "Ada"})
			r.must(err)
		},
		"moving it away and back": func(r *rig, id string) {
			r.linear.Move(id, "Backlog")
			r.wantAtRest(id, task.Failed)
			r.linear.Move(id, "Todo")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{})
			id := r.start(fakelinear.Issue{})
			r.finish(id, failure)
			r.wantIssue(id, "Todo", runner.LabelStuck)
			r.linear.Comment(id, "Ada", "What a pity.")
			r.wantAtRest(id, task.Failed)

			revive(r, id)
			r.beat()
			r.awaitWorking(id)
			r.settle()
			r.wantIssue(id, "In Progress")

			r.finish(id, failure)
			r.wantAtRest(id, task.Failed)
			r.wantComments(id, "has started", "> The Reviewer rejected it.", "pity", "has started", "has given up")
		})
	}
}

func TestALabelThatCannotBeRemovedRevivesNoLoop(t *testing.T) {
	r := setup(t, options{})
	r.linear.Forbid("removeLabel")
	id := r.start(fakelinear.Issue{})
	r.finish(id, failure)
	r.linear.Move(id, "In Progress")
	r.beat()
	r.awaitWorking(id)
	r.settle()
	if labels := r.beat()[id].Labels; len(labels) > 0 {
		t.Errorf("got the labels %q, want our own hidden", labels)
	}
	r.finish(id, failure)
	r.wantAtRest(id, task.Failed)
}

func TestARejectedTaskIsRevivedByAChangeOfState(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix"}).Identifier
	r.beat()
	_, err := r.engine.Reject(t.Context(), id, "", "Ada")
	r.must(err)
	r.wantAtRest(id, task.Rejected)

	r.linear.Move(id, "Backlog")
	r.beat()
	r.quiet()
	before := r.linear.Requests()
	r.beat()
	if got := r.linear.Requests() - before; got != 1 {
		t.Errorf("a later heartbeat made %d requests, want one for the changes", got)
	}
	r.linear.Move(id, "Todo")
	r.beat()
	if got := r.task(id).Status; got != task.AwaitingApproval {
		t.Errorf("the task is %s, want it to await approval", got)
	}
}

func TestAnIssueClosedMidRunIsCancelledUntilItIsReopened(t *testing.T) {
	for name, test := range map[string]struct {
		close, reopen func(*fakelinear.Server, string)
	}{
		"done": {
			func(s *fakelinear.Server, id string) { s.Move(id, "Done") },
			func(s *fakelinear.Server, id string) { s.Move(id, "In Progress") },
		},
		"deleted": {(*fakelinear.Server).Delete, (*fakelinear.Server).Restore},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{})
			id := r.start(fakelinear.Issue{})
			r.tracker.SetWatchInterval(10 * time.Millisecond)
			r.background(r.tracker.Watch)

			test.close(r.linear, id)
			r.await("the cancellation", func() bool { return r.task(id).Code == task.ReasonIssueClosed })
			r.settle()
			r.wantAtRest(id, task.Cancelled)

			test.reopen(r.linear, id)
			r.beat()
			r.finish(id, success)
			r.wantIssue(id, "In Review")
		})
	}
}

// The list is read while the issue is In Progress, and arrives after we have
// moved it back: a difference that is not a person's doing.
func TestAListThatPredatesOurWritesRevivesNothing(t *testing.T) {
	r := setup(t, options{})
	id := r.start(fakelinear.Issue{})
	read, release := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(read); <-release })
	r.linear.OnQuery(func(operation string) {
		if operation == "listOpenIssues" {
			hold()
		}
	})
	r.tracker.AgeFullRead(time.Hour)
	stale := make(chan []runner.Candidate, 1)
	go func() {
		candidates, err := r.tracker.Candidates(t.Context())
		if err != nil {
			t.Error(err)
		}
		stale <- candidates
	}()
	func() {
		defer close(release)
		<-read
		r.finish(id, failure)
	}()

	candidates := <-stale
	if len(candidates) != 1 || candidates[0].Record.Revived || !candidates[0].Record.Claimed || len(candidates[0].Labels) > 0 {
		t.Fatalf("got %+v, want one candidate: claimed, not revived and without labels", candidates)
	}
	r.must(r.engine.Consider(t.Context(), r.cfg, engine.Findings{Candidates: candidates}))
	r.wantAtRest(id, task.Failed)
}
