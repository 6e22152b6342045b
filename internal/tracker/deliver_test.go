package tracker_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const pullRequest = "https://github.example/acme/api/pull/7"

// publish records a publication, as the engine does.
func (r *rig) publish(id, branch, url string) {
	r.t.Helper()
	ctx := r.t.Context()
	r.must(r.db.Update(ctx, func(tx *store.Tx) error {
		published, err := tx.Task(ctx, id)
		if err != nil {
			return err
		}
		published.Branch, published.PullRequestURL = branch, url
		return tx.SaveTask(ctx, &published)
	}))
}

func TestSuccessGoesToReviewWithItsPullRequest(t *testing.T) {
	r := setup(t, options{})
	id := r.start(fakelinear.Issue{Assignee: "Ada"})
	r.wantIssue(id, "In Progress")
	r.linear.Comment(id, fakelinear.KeyUser, "Mind the tests.")

	candidate := r.beat()[id]
	if remarks := candidate.Remarks; len(remarks) != 1 || remarks[0].Body != "Mind the tests." || !candidate.Record.Claimed {
		t.Errorf("got the comments %v and claimed %t, want only the person's and true", remarks, candidate.Record.Claimed)
	}

	r.publish(id, "swarm/eng-1-fix", pullRequest)
	r.finish(id, success)
	r.wantIssue(id, "In Review")
	r.wantComments(id, "has started", "Mind", pullRequest+"\n\n> Fixed it for @\u200beveryone.\n> \n> Tests: go test passed")
	if got := r.linear.Issue(id).Attachments; len(got) != 1 || got[0].URL != pullRequest {
		t.Errorf("got the attachments %v, want the pull request", got)
	}
	if r.beat()[id].Record.Claimed {
		t.Error("the issue is still claimed in review")
	}
	r.wantAtRest(id, task.Succeeded)
}

func TestSuccessGoesToDoneWithoutAReviewState(t *testing.T) {
	r := setup(t, options{linear: "teamId: OPS"})
	r.linear.AddTeam("OPS", slices.DeleteFunc(fakelinear.UsualStates(), func(s fakelinear.State) bool { return s.Name == "In Review" })...)
	id := r.start(fakelinear.Issue{Team: "OPS"})
	r.publish(id, "swarm/ops-1-fix", "")
	r.finish(id, success)
	r.wantIssue(id, "Done")
	r.wantComments(id, "has started", "the branch `swarm/ops-1-fix`")
}

func TestConfiguredStates(t *testing.T) {
	for name, test := range map[string]struct{ states, afterSuccess string }{
		"with a review state": {"inReview: CHECKING", "Checking"},
		"with a done state":   {"done: shipped", "Shipped"},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{linear: "teamId: OPS, states: {todo: icebox, inProgress: ' bot at work ', " + test.states + "}"})
			r.linear.AddTeam("OPS", append(slices.DeleteFunc(fakelinear.UsualStates(), func(s fakelinear.State) bool { return s.Name == "In Review" }),
				fakelinear.State{Name: "Icebox", Type: "unstarted"}, fakelinear.State{Name: "Checking", Type: "started"},
				fakelinear.State{Name: "Bot at Work", Type: "started"}, fakelinear.State{Name: "Shipped", Type: "completed"})...)
			id := r.start(fakelinear.Issue{Team: "OPS"})
			r.wantIssue(id, "Bot at Work")
			r.finish(id, failure)
			r.wantIssue(id, "Icebox", runner.LabelStuck)

			r.linear.Unlabel(id, runner.LabelStuck)
			r.beat()
			r.finish(id, success)
			r.wantIssue(id, test.afterSuccess)
		})
	}
}

func TestAStateThatAPersonSetIsKept(t *testing.T) {
	t.Run("on success", func(t *testing.T) {
		r := setup(t, options{})
		id := r.start(fakelinear.Issue{})
		r.linear.Move(id, "Backlog")
		r.finish(id, success)
		r.wantIssue(id, "Backlog")
	})
	t.Run("on failure, where it revives nothing", func(t *testing.T) {
		r := setup(t, options{})
		id := r.start(fakelinear.Issue{})
		r.linear.Move(id, "Todo")
		r.finish(id, failure)
		r.wantIssue(id, "Todo", runner.LabelStuck)
		r.wantAtRest(id, task.Failed)
	})
	t.Run("before the start is delivered", func(t *testing.T) {
		r := setup(t, options{sender: func(r *rig) outbox.Sender {
			return func(ctx context.Context, delivery outbox.Delivery) error {
				if delivery.Action == store.MoveToStarted {
					r.linear.Move(delivery.TaskID, "In Review")
				}
				return r.tracker.Deliver(ctx, delivery)
			}
		}})
		id := r.start(fakelinear.Issue{})
		r.finish(id, failure)
		r.wantIssue(id, "In Review", runner.LabelStuck)
	})
}

func TestAnOutageDelaysEffectsAndKeepsTheirOrder(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	var mu sync.Mutex
	var writes []string
	r.linear.OnMutation(func(m fakelinear.Mutation) fakelinear.Verdict {
		mu.Lock()
		defer mu.Unlock()
		if m.Applied {
			writes = append(writes, m.Operation)
		}
		return fakelinear.Proceed
	})
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix"}).Identifier
	r.beat()
	r.linear.SetDown(true)
	_, err := r.engine.Approve(t.Context(), id, "Ada", "")
	r.must(err)
	r.end(id, failure)
	r.wantIssue(id, "Todo")
	if got := r.condition().Code; got != task.ReasonOutage {
		t.Errorf("got the condition %q, want an outage", got)
	}

	r.linear.SetDown(false)
	r.settle()
	mu.Lock()
	defer mu.Unlock()
	if want := []string{"moveIssue", "createComment", "createLabel", "addLabel", "moveIssue", "createComment"}; !slices.Equal(writes, want) {
		t.Errorf("got the writes %q, want %q", writes, want)
	}
	if condition, alerts := r.condition(), r.events(task.EventAlert); condition.Code != "" || len(alerts) > 0 {
		t.Errorf("got the condition %+v and the alerts %v, want neither", condition, alerts)
	}
	r.wantAtRest(id, task.Failed)
}

// Each write loses its reply, and each effect is then delivered again by a new
// tracker, and once more as if the process had died before settling it.
func TestEveryEffectIsSafeToRepeat(t *testing.T) {
	var dropping atomic.Bool
	r := setup(t, options{sender: func(r *rig) outbox.Sender {
		return func(ctx context.Context, delivery outbox.Delivery) (err error) {
			for _, drop := range []bool{true, true, false, false} {
				dropping.Store(drop)
				err = r.newSyncer().Deliver(ctx, delivery)
			}
			return err
		}
	}})
	r.linear.OnMutation(func(m fakelinear.Mutation) fakelinear.Verdict {
		if m.Applied && dropping.Load() {
			return fakelinear.Drop
		}
		return fakelinear.Proceed
	})
	id := r.start(fakelinear.Issue{})
	r.finish(id, failure)
	r.wantIssue(id, "Todo", runner.LabelStuck)
	r.wantAtRest(id, task.Failed)

	r.linear.Move(id, "In Progress")
	r.beat()
	r.awaitWorking(id)
	r.publish(id, "swarm/eng-1-fix", pullRequest)
	r.finish(id, success)
	r.wantIssue(id, "In Review")
	r.wantComments(id, "has started", "Remove the label `swarm:stuck`", "has started", "has finished")
	if attachments, notes := r.linear.Issue(id).Attachments, r.events(task.EventNote); len(attachments) != 1 || len(notes) > 0 {
		t.Errorf("got the attachments %v and the notes %v, want one and none", attachments, notes)
	}
}

func TestARefusedWriteIsGivenUpAndTheRestGoAhead(t *testing.T) {
	r := setup(t, options{})
	r.linear.Forbid("createLabel")
	id := r.start(fakelinear.Issue{})
	r.finish(id, failure)
	r.wantIssue(id, "Todo")
	r.wantComments(id, "has started", "`retry "+id+"`")
	if body := r.linear.Issue(id).Comments[1].Body; strings.Contains(body, runner.LabelStuck) {
		t.Errorf("the comment names a label that is not there: %s", body)
	}
	if notes := r.events(task.EventNote); len(notes) != 1 || !strings.Contains(notes[0].Text, "linear.apiKey may write") {
		t.Errorf("got the notes %v, want one on the key's rights", notes)
	}
	r.wantAtRest(id, task.Failed)
}
