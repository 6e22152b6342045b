package repair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/publish"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// mended is a repair that has been published.
type mended struct {
	gatekeeper.Admitted
	repair prstate.Repair
	// host is the name of the pull request's code host. commit is empty if no file was changed.
	host, commit string
	edited       edited
	// byGitAlone says that the commit only merges the base. concern is as in [prstate.Addition].
	byGitAlone bool
	concern    string
}

// publishUnchanged publishes a repair that has changed no file: its answers, and any edits to the pull request.
func (s stage) publishUnchanged(ctx context.Context, p flow.Publication) (repowork.Finish, error) {
	return s.publishWith(ctx, gatekeeper.Admitted{Publication: p},
		func(ctx context.Context, _ publisher.Wording) (string, error) { return "", s.CloseSteering(ctx) })
}

// publish adds the work to the pull request as one commit.
func (s stage) publish(ctx context.Context, work gatekeeper.Admitted) (repowork.Finish, error) {
	return s.publishWith(ctx, work,
		func(ctx context.Context, wording publisher.Wording) (string, error) {
			return s.push(ctx, wording, work)
		})
}

// publishWith has push add any commit, and then edits the pull request, so that it describes nothing that it lacks.
func (s stage) publishWith(
	ctx context.Context, work gatekeeper.Admitted, push func(context.Context, publisher.Wording) (string, error),
) (repowork.Finish, error) {
	checkout, err := s.Machine.Workspaces.Inspect(ctx, s.Task.Path)
	if err != nil {
		return nil, err
	}
	wording, err := publisher.NewWording(ctx, s.Stage, checkout)
	if err != nil {
		return nil, err
	}
	result := mended{Admitted: work, repair: s.repair, host: s.Hosts.Of(s.Task.Pull().Repository).Name}
	result.byGitAlone = s.isMergedByGitAlone(work.Tree)
	if result.byGitAlone { // so it has needed no review
		work.Checks = slices.DeleteFunc(slices.Clone(work.Checks), func(c task.Check) bool { return c.Gate == flow.GateReview })
	}
	result.concern = publisher.Concern(s.Project, work)
	result.commit, err = push(ctx, wording)
	if err != nil {
		return nil, dropIfOvertaken(err)
	}
	result.edited, err = s.edit(ctx, wording, work.Edits)
	if err != nil {
		return nil, dropIfOvertaken(err)
	}
	return result.finish, s.askToLookAgain(ctx, result)
}

// askToLookAgain asks for a new review from each person who wants changes, and whose comments the repair has answered.
// After an agent's commit, it also asks those whose approval that has ended.
func (s stage) askToLookAgain(ctx context.Context, result mended) error {
	id := s.Task.Pull()
	repository, err := s.Hosts.Named(id.Repository)
	if err == nil && result.commit != "" && !result.byGitAlone {
		err = publisher.AskApproversAgain(ctx, s.Stage, repository, id.Number)
	}
	if err != nil || len(s.repair.Comments) == 0 {
		return err
	}
	comments, err := repository.Comments(ctx, id.Number)
	if err != nil {
		return err
	}
	// Whoever cannot be asked still gets the answers, so a refusal is no news.
	requests := publisher.NewRequests(ctx, s.Stage, repository, id.Number)
	for _, login := range codehost.WantChanges(comments) {
		if slices.ContainsFunc(s.repair.Comments, func(c prstate.ReviewComment) bool { return c.Author == login && !c.Bot }) {
			requests.Try(func() error { return repository.RequestReview(ctx, id.Number, codehost.Reviewer{Name: login}) })
		}
	}
	return requests.Err
}

func (s stage) push(ctx context.Context, wording publisher.Wording, work gatekeeper.Admitted) (string, error) {
	if err := s.checkMergedCommit(ctx, wording.Checkout); err != nil {
		return "", err
	}
	repository, _, err := s.openPull(ctx)
	if err != nil {
		return "", err
	}
	if err := s.CloseSteering(ctx); err != nil {
		return "", err
	}
	subject := describeRepair(s.repair)
	if s.repair.Merge == nil { // title checks know a merge by its usual subject
		subject = wording.Subject(cmp.Or(work.Title, subject), true)
	}
	return s.Worktree.Advance(ctx, publish.Request{
		Commit: git.Commit{
			Tree: work.Tree, Parent: s.repair.Head, Merged: s.repair.Merged, Time: s.Task.Progress.RunStartedAt,
			Message: wording.Message(subject, cmp.Or(work.Summary, strings.Join(work.Replies, "\n\n"))),
		},
		Branch: s.repair.Branch, Checkout: wording.Checkout, ToOrigin: true, Token: repository.Token(),
		Journal: publisher.Journal(s.Stage.Stage, repository, work.Tree),
	})
}

// checkMergedCommit returns [publish.ErrBranchMoved] if the base branch has
// since lost the commit that the repair merged from it. The push would bring that commit back.
func (s stage) checkMergedCommit(ctx context.Context, checkout git.Checkout) error {
	if s.repair.Merged == "" {
		return nil
	}
	contained, err := s.BranchContains(ctx, checkout, s.repair.Base, s.repair.Merged)
	if err == nil && !contained {
		return publish.ErrBranchMoved
	}
	return err
}

// openPull returns the pull request and its repository, or errNothingToRepair if the pull request is not open.
func (s stage) openPull(ctx context.Context) (codehost.Repo, codehost.Pull, error) {
	id := s.Task.Pull()
	repository, err := s.Hosts.Named(id.Repository)
	if err != nil {
		return nil, codehost.Pull{}, err
	}
	pull, err := repository.Pull(ctx, id.Number)
	if err == nil && pull.State != codehost.PullOpen {
		err = errNothingToRepair
	}
	return repository, pull, err
}

// describeRepair words a repair as the subject of its commit.
func describeRepair(repair prstate.Repair) string {
	var names []string
	for _, check := range repair.Failures {
		names = append(names, check.Name)
	}
	failed := strings.Join(names, ", ")
	switch {
	case repair.Merge != nil:
		return "Merge " + repair.Base + " into " + repair.Branch
	case failed != "" && len(repair.Comments) > 0:
		return "Address review comments, and fix CI: " + failed
	case failed != "":
		return "Fix CI: " + failed
	case len(repair.Comments) > 0:
		return "Address review comments"
	}
	return "Make the requested change"
}

// finish stores the repair, and queues its comments.
func (m mended) finish(ctx context.Context, tx *engine.Txn, t *store.Task, _ flow.Outcome) error {
	t.Progress.RepairedTree = m.Tree
	err := tx.EditPull(ctx, t.Pull(), func(pull *prstate.Pull) {
		countRepair(pull, m.repair)
		pull.LookAt = tx.Now
		if m.commit != "" {
			pull.Add(prstate.Addition{
				Commit: m.commit, Parent: m.repair.Head, At: tx.Now, Concern: m.concern, OnlyMergesBase: m.byGitAlone,
			})
		}
		if m.repair.Merged != "" && (!m.byGitAlone || m.repair.Ancestor != "") {
			pull.NeedsItsMerges = true
		}
		if m.repair.Merged != "" && pull.Below.Number != 0 {
			pull.Below.Commit = m.repair.Merged
		}
		if len(m.edited.parts) > 0 {
			pull.Head.EditedAt = tx.Now
		}
		for _, comment := range m.repair.Comments {
			pull.Handled = append(pull.Handled, comment.Key)
		}
	})
	if err != nil {
		return err
	}
	for _, answer := range m.answers() {
		if err := tx.QueuePullComment(ctx, m.host, t.ID, answer.thread, answer.body); err != nil {
			return err
		}
	}
	if err := tx.ClearCondition(ctx, executor.OriginSubject(t)); err != nil {
		return err
	}
	text := "Answered the comments, and changed nothing."
	switch {
	case m.commit != "":
		text = fmt.Sprintf("Pushed %.12s: %s.\n%s", m.commit, describeRepair(m.repair), m.Summary)
	case len(m.edited.parts) > 0:
		text = fmt.Sprintf("The repair has %s.\n%s", m.edited, m.Summary)
	}
	return endRun(ctx, tx, t, task.EventRepaired, text)
}
