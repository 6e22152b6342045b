package repair

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/markdown"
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
	repair store.Repair
	// host is the name of the pull request's code host. commit is empty if the comments were only answered.
	host, commit string
}

func (s stage) mended(work gatekeeper.Admitted, commit string) mended {
	return mended{Admitted: work, repair: s.repair, host: s.Hosts.Of(s.Task.Pull().Repository).Name, commit: commit}
}

// answerOnly publishes a repair that has changed nothing, and so has only its answers to post.
func (s stage) answerOnly(ctx context.Context, p flow.Publication) (repowork.Finish, error) {
	return s.mended(gatekeeper.Admitted{Publication: p}, "").finish, s.CloseSteering(ctx)
}

// publish adds the work to the pull request as one commit.
func (s stage) publish(ctx context.Context, work gatekeeper.Admitted) (repowork.Finish, error) {
	commit, err := s.push(ctx, work.Tree)
	if err != nil {
		return nil, dropIfOvertaken(err)
	}
	return s.mended(work, commit).finish, nil
}

func (s stage) push(ctx context.Context, tree string) (commit string, err error) {
	checkout, err := s.Machine.Workspaces.Inspect(ctx, s.Task.Path)
	if err != nil {
		return "", err
	}
	if err := s.checkMergedCommit(ctx, checkout); err != nil {
		return "", err
	}
	repository, err := s.repositoryIfOpen(ctx)
	if err != nil {
		return "", err
	}
	if err := s.CloseSteering(ctx); err != nil {
		return "", err
	}
	subject := markdown.Line(describeRepair(s.repair), publisher.MaxSubjectLength)
	return s.Worktree.Advance(ctx, publish.Request{
		Commit: git.Commit{
			Tree: tree, Parent: s.repair.Head, Merged: s.repair.Merged, Time: s.Task.Progress.RunStartedAt,
			Message: subject + "\n\nOpenSwarm-Task: " + s.Task.ID + "\n",
		},
		Branch: s.repair.Branch, Checkout: checkout, ToOrigin: true, Token: repository.Token(),
		Journal: publisher.Journal(s.Stage.Stage, repository, tree),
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

// repositoryIfOpen returns the pull request's repository, or errNothingToRepair if the pull request is not open.
func (s stage) repositoryIfOpen(ctx context.Context) (codehost.Repo, error) {
	id := s.Task.Pull()
	repository, err := s.Hosts.Named(id.Repository)
	if err != nil {
		return nil, err
	}
	pull, err := repository.Pull(ctx, id.Number)
	if err == nil && pull.State != codehost.PullOpen {
		err = errNothingToRepair
	}
	return repository, err
}

// describeRepair words a repair as the subject of its commit.
func describeRepair(repair store.Repair) string {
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
	err := tx.EditPull(ctx, t.Pull(), func(pull *store.Pull) {
		countRepair(pull, m.repair)
		pull.LookAt = tx.Now
		if m.commit != "" {
			pull.Push = store.Push{Commit: m.commit, Parent: m.repair.Head, At: tx.Now}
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
	if m.commit != "" {
		text = fmt.Sprintf("Pushed %.12s: %s.\n%s", m.commit, describeRepair(m.repair), m.Summary)
	}
	return endRun(ctx, tx, t, task.EventRepaired, text)
}
