package tracker_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tracker/linear"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestCandidatesDescribeEveryOpenIssue(t *testing.T) {
	r := setup(t, options{linear: "teamId: [ENG, OPS], label: swarm"})
	r.linear.AddTeam("OPS", fakelinear.UsualStates()...)
	for range 60 {
		r.linear.AddIssue(fakelinear.Issue{Title: "Filler"})
	}
	issue := r.linear.AddIssue(fakelinear.Issue{
		Team: "OPS", State: "In Progress", Title: "Fix", Description: "It breaks.", Assignee: "Ada", Project: "API", Priority: 2, DueDate: "2030-01-31",
		Labels: []string{runner.LabelStuck}, BlockedBy: []string{"ENG-1"}, Comments: []fakelinear.Comment{{Author: "Ada", Body: "Often."}},
	})
	r.linear.Edit("ENG-2", func(child *fakelinear.Issue) { child.Parent = issue.Identifier })

	candidates := r.beat()
	want := runner.Candidate{
		SourceTitle: "Linear", RequiredLabelKey: "linear.label",
		Source: linear.Name, Key: issue.ID, Identifier: "OPS-1", URL: issue.URL,
		Text: task.Text{
			Title: "Fix", Body: "It breaks.",
			Background: task.Background{Blockers: []task.Relative{{Identifier: "ENG-1", Title: "Filler", State: "Todo"}}},
		},
		Remarks:  []runner.Remark{{Comment: task.Comment{Author: "Ada", Body: "Often.", Key: issue.Comments[0].ID}, At: issue.Comments[0].CreatedAt}},
		Version:  candidates["OPS-1"].Version,
		Progress: runner.InProgress, Assigned: true, Labels: []string{"stuck", runner.LabelStuck}, RequiredLabel: "swarm", TrackerProject: "API",
		Priority: 2, Due: time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC), CreatedAt: issue.CreatedAt, Blockers: []string{"ENG-1"}, OpenChildren: true,
	}
	if got := candidates["OPS-1"]; len(candidates) != 61 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d candidates, among them\n%+v, want 61 with\n%+v", len(candidates), got, want)
	}
	decision, err := r.db.Decision(t.Context(), "ENG-60")
	if err != nil || decision.Reason.Code != task.ReasonMissingLabel {
		t.Errorf("got the decision %+v, %v, want one on the missing label", decision, err)
	}
}

func TestWhichStatesCountAsInReview(t *testing.T) {
	r := setup(t, options{linear: "teamId: OPS, states: {inReview: Checking}", needsApproval: true})
	states := []fakelinear.State{{Name: "Todo", Type: "unstarted"}, {Name: "Done", Type: "completed"}}
	for _, name := range []string{"Design REVIEW", "Doing", "Checking", "QA"} {
		states = append(states, fakelinear.State{Name: name, Type: "started"})
	}
	r.linear.AddTeam("OPS", states...)
	for state, want := range map[string]runner.Progress{
		"Todo": runner.Todo, "Design REVIEW": runner.InReview, "Doing": runner.InProgress, "Checking": runner.InReview, "QA": runner.InReview,
	} {
		id := r.linear.AddIssue(fakelinear.Issue{Team: "OPS", State: state, Title: state}).Identifier
		if got := r.beat()[id].Progress; got != want {
			t.Errorf("an issue in %s is %q, want %q", state, got, want)
		}
	}
}

func TestUnfinishedTasksAreFollowedOffTheList(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	r.linear.AddTeam("OPS", append(fakelinear.UsualStates(), fakelinear.State{Name: "Duplicate", Type: "duplicate"})...)
	edit := func(change func(*fakelinear.Issue)) func(string) {
		return func(id string) { r.linear.Edit(id, change) }
	}
	tests := []struct {
		name  string
		leave func(id string)
		want  task.ReasonCode
	}{
		{"backlog", edit(func(i *fakelinear.Issue) { i.State = "Backlog" }), task.ReasonNotReady},
		{"another team", edit(func(i *fakelinear.Issue) { i.Team = "OPS" }), task.ReasonNotReady},
		{"review", edit(func(i *fakelinear.Issue) { i.State = "In Review" }), task.ReasonInReview},
		{"canceled", edit(func(i *fakelinear.Issue) { i.State = "Canceled" }), task.ReasonIssueClosed},
		{"duplicate", edit(func(i *fakelinear.Issue) { i.Team, i.State = "OPS", "Duplicate" }), task.ReasonIssueClosed},
		{"archived", edit(func(i *fakelinear.Issue) { i.Archived = true }), task.ReasonIssueClosed},
		{"trashed", r.linear.Delete, task.ReasonIssueClosed},
	}
	var ids []string
	for _, test := range tests {
		ids = append(ids, r.linear.AddIssue(fakelinear.Issue{Title: test.name}).Identifier)
	}
	r.beat()
	for i, test := range tests {
		test.leave(ids[i])
	}
	before := r.linear.Requests()
	r.beat()
	if got := r.linear.Requests() - before; got != 2 {
		t.Errorf("the heartbeat made %d requests, want the changes and one batch", got)
	}
	for i, test := range tests {
		if got := r.task(ids[i]).Code; got != test.want {
			t.Errorf("%s: the task's reason is %q, want %q", test.name, got, test.want)
		}
	}
	if candidate, err := r.tracker.Reread(t.Context(), uuid.NewString()); err != nil || candidate.Progress != runner.Closed {
		t.Errorf("rereading a missing issue gave %+v, %v, want it closed", candidate, err)
	}
}

func TestWatchAsksNothingWhileNothingRuns(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	r.linear.AddIssue(fakelinear.Issue{Title: "Fix"})
	r.beat()
	before := r.linear.Requests()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	r.tracker.SetWatchInterval(time.Millisecond)
	r.tracker.Watch(ctx)
	if got := r.linear.Requests() - before; got != 0 {
		t.Errorf("Watch made %d requests, want none", got)
	}
}

// post tries a comment outside the node, and returns how the tracker classified the failure.
func (r *rig) post(issueID string) *outbox.Error {
	r.t.Helper()
	err := r.tracker.Deliver(r.t.Context(), outbox.Delivery{Effect: store.Effect{Action: store.Post, UUID: uuid.NewString()}, Task: store.Task{SourceKey: issueID}})
	failure, ok := errors.AsType[*outbox.Error](err)
	if !ok {
		r.t.Fatalf("got %v, want a DeliveryError", err)
	}
	return failure
}

func TestWhatNeedsAPersonAlertsOnce(t *testing.T) {
	for name, test := range map[string]struct {
		linear      string
		spoil, mend func(*fakelinear.Server)
		want        string
	}{
		"a revoked key": {
			spoil: func(s *fakelinear.Server) { s.SetKeyRevoked(true) },
			mend:  func(s *fakelinear.Server) { s.SetKeyRevoked(false) },
			want:  "set it as linear.apiKey",
		},
		"an unknown team": {
			linear: "teamId: [ENG, OPS]",
			spoil:  func(*fakelinear.Server) {},
			mend:   func(s *fakelinear.Server) { s.AddTeam("OPS", fakelinear.UsualStates()...) },
			want:   `"OPS"; the API key can see ENG. Correct linear.teamId`,
		},
		"a renamed state": {
			linear: "teamId: ENG, states: {inReview: In Review}",
			spoil:  func(s *fakelinear.Server) { s.RenameState("ENG", "In Review", "Code Review") },
			mend:   func(s *fakelinear.Server) { s.RenameState("ENG", "Code Review", "In Review") },
			want:   `no state called "In Review". Set linear.states.inReview to one of Backlog, Todo, In Progress, Code Review,`,
		},
		"a working state that is not started": {
			linear: "teamId: ENG, states: {inProgress: Mine}",
			spoil:  func(s *fakelinear.Server) { s.RenameState("ENG", "Done", "Mine") },
			mend: func(s *fakelinear.Server) {
				s.RenameState("ENG", "Mine", "Done")
				s.RenameState("ENG", "In Progress", "Mine")
			},
			want: "Set linear.states.inProgress to a started state",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, options{linear: test.linear, needsApproval: true})
			issue := r.linear.AddIssue(fakelinear.Issue{Title: "Fix"})
			_, _ = r.tracker.Candidates(t.Context()) // fills the cache, where the config is sound so far
			test.spoil(r.linear)
			r.tracker.AgeFullRead(time.Hour) // which has the states read again
			for range 3 {
				if _, err := r.tracker.Candidates(t.Context()); err == nil || !strings.Contains(err.Error(), test.want) {
					t.Fatalf("got %v, want an error with %q", err, test.want)
				}
			}
			if failure := r.post(issue.ID); failure.Final || failure.Reason.Code != task.ReasonCredentials {
				t.Errorf("a write failed with %+v, want it to wait for a person", failure)
			}
			if alerts := r.events(task.EventAlert); len(alerts) != 1 || r.condition().Code != task.ReasonCredentials {
				t.Errorf("got the alerts %v and the condition %+v, want one of each", alerts, r.condition())
			}
			test.mend(r.linear)
			if candidates := r.beat(); len(candidates) != 1 || r.condition().Code != "" {
				t.Errorf("once mended, got %d candidates and the condition %+v, want 1 and none", len(candidates), r.condition())
			}
		})
	}
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	issue := r.linear.AddIssue(fakelinear.Issue{Title: "Fix"})
	reset := time.UnixMilli(time.Now().Add(10 * time.Minute).UnixMilli())
	r.linear.RateLimit(reset)

	_, listErr := r.tracker.Candidates(t.Context())
	_, rereadErr := r.tracker.Reread(t.Context(), issue.ID)
	failure := r.post(issue.ID)
	if slices.Contains([]error{listErr, rereadErr}, nil) || r.linear.Requests() != 1 {
		t.Errorf("got %v and %v after %d requests, want two errors after one", listErr, rereadErr, r.linear.Requests())
	}
	for _, reason := range []task.Reason{r.condition().Reason, failure.Reason} {
		if reason.Code != task.ReasonRateLimited || !reason.Until.Equal(reset) || failure.Final {
			t.Errorf("got %+v, want a rate limit until %v", reason, reset)
		}
	}
}

func TestAWriteToADeletedIssueIsFinal(t *testing.T) {
	r := setup(t, options{})
	if failure := r.post(uuid.NewString()); !failure.Final {
		t.Errorf("got %+v, want it final", failure)
	}
}
