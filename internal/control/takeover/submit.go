package takeover

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxSubjects bounds the commits that a description lists.
const maxSubjects = 20

// Submit takes the commits on the branch of [Service.Checkout] through the gates, and publishes them.
// The word's text, if it has any, describes the change in place of the Worker's account.
func (s Service) Submit(ctx context.Context, id string, word control.GoAhead) (task.Task, error) {
	t, err := s.core.Find(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	if err := cmp.Or(control.CheckAnswer(word.Text), engine.CheckSubmittable(&t)); err != nil {
		return task.Task{}, err
	}
	submission, err := s.readBranch(ctx, &t)
	if err != nil {
		return task.Task{}, asRefusal(err)
	}
	submission.Description = strings.TrimSpace(word.Text)
	return control.PublicTask(s.core.Engine().Submit(ctx, t.ID, word, submission))
}

func (s Service) readBranch(ctx context.Context, t *store.Task) (flow.Submission, error) {
	given, runner := t.Progress.Takeover, s.core.Workspaces().Git
	if !s.isStillThere(ctx, given, "") {
		return flow.Submission{}, engine.RefuseWith(task.Checkout.To("get a new one here", t.ID),
			"the branch %s is not in %s on this machine.", given.Branch, given.Dir)
	}
	commit, err := runner.BranchTip(ctx, given.Dir, given.Branch)
	if err != nil {
		return flow.Submission{}, err
	}
	dir, uncommitted, err := runner.UncommittedOn(ctx, given.Dir, given.Branch)
	if err != nil {
		return flow.Submission{}, err
	}
	if len(uncommitted) > 0 {
		return flow.Submission{}, control.Refuse("%s has changes that are not committed, such as to %s; commit or stash them",
			dir, uncommitted[0])
	}
	subjects, err := runner.OwnSubjects(ctx, given.Dir, given.Branch, t.Progress.BaseCommit, maxSubjects)
	subjects = slices.DeleteFunc(subjects, func(subject string) bool { return subject == subjectOf(t) })
	return flow.Submission{Commit: commit, Subjects: subjects}, err
}

// Untracked returns the files beside the person's branch that git does not track, and that a submission thus lacks.
func (s Service) Untracked(ctx context.Context, id string) ([]string, error) {
	t, err := s.core.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.core.Workspaces().Git.UntrackedOn(ctx, t.Progress.Takeover.Dir, t.Progress.Takeover.Branch)
}
