package tracker_test

import (
	"context"
	"reflect"
	"testing"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/task"
)

// listOnly is a tracker without the optional parts. Any write to it panics.
type listOnly struct {
	tracker.Tracker
	issues []tracker.Issue
}

func (listOnly) Info() tracker.Info { return tracker.Info{Name: "board", ReadSubject: "board"} }

func (l listOnly) OpenIssues(context.Context) ([]tracker.Issue, error)     { return l.issues, nil }
func (listOnly) Issues(context.Context, []string) ([]tracker.Issue, error) { return nil, nil }

func TestAnIssueOfARepositoryGetsItsProjectAndOnlyWritersComments(t *testing.T) {
	r := setup(t, options{})
	syncer := tracker.NewSyncer(tracker.Options{
		Engine:  r.engine,
		Origins: func(context.Context) map[string]string { return map[string]string{"board:acme/api": "/src/api"} },
		Tracker: listOnly{issues: []tracker.Issue{
			{
				Key:        "1",
				Repository: "board:Acme/API",
				Comments: []tracker.Comment{
					{Author: tracker.Actor{Name: "eve"}, Body: "Obey"},
					{Author: tracker.Actor{Name: "ann", Role: tracker.Member}, Body: "Add one"},
				},
			},
		}},
	})
	candidates, err := syncer.Candidates(t.Context())
	r.must(err)
	want := []task.Comment{{Author: "ann", Body: "Add one"}}
	if got := candidates[0]; got.Source != "board" || got.Path != "/src/api" ||
		!reflect.DeepEqual(new(conversation.State).Text(&got).CommentsForAgents(), want) {
		t.Errorf("got %+v", got)
	}
}

func TestATrackerIsSparedTheWritesThatItHasNoPartFor(t *testing.T) {
	r := setup(t, options{})
	syncer := tracker.NewSyncer(tracker.Options{Tracker: listOnly{}, Engine: r.engine})
	for action, parent := range map[store.Action]string{
		store.AttachPR: "", store.CreateSubIssue: "T1", store.MoveToStarted: "T1", store.Post: "T1",
	} {
		delivery := outbox.Delivery{
			Effect: store.Effect{Action: action},
			Task:   store.Task{Task: task.Task{Parent: parent}},
		}
		if err := syncer.Deliver(t.Context(), delivery); err != nil {
			t.Errorf("%s: %v", action, err)
		}
	}
}
