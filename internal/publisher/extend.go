package publisher

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/publish"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Extend adds work as one commit to the branch that the stage's task extends. pull is that branch's pull request,
// or zero. If the branch has moved or its pull request has ended, the work moves and is checked again.
func Extend(
	ctx context.Context, stage *repowork.Stage, work gatekeeper.Admitted, pull prstate.ID,
) (repowork.Finish, error) {
	e := &extension{publication: publication{Stage: stage, work: work}, pull: pull}
	var err error
	e.checkout, err = e.Machine.Workspaces.Inspect(ctx, e.Task.Path)
	if err != nil {
		return nil, err
	}
	e.wording, err = NewWording(ctx, stage, e.checkout)
	if err != nil {
		return nil, err
	}
	if pull.Number != 0 {
		if err := e.readPull(ctx); err != nil {
			return nil, err
		}
	}
	if e.commit == "" {
		e.commit, err = e.advance(ctx)
	}
	if err != nil || e.repository == nil {
		return e.finish, err
	}
	// A push still lands on the branch of a pull request that was merged a moment before.
	latest, err := e.repository.Pull(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	if latest.State != codehost.PullOpen && latest.HeadSHA != e.commit {
		return nil, e.leave(latest)
	}
	return e.finish, AskApproversAgain(ctx, stage, e.repository, pull.Number)
}

// extension is one try at adding to a branch.
type extension struct {
	publication
	pull prstate.ID
	// url is the pull request's. commit is set once it is known to be on the branch.
	url, commit string
}

// readPull finds whether the pull request can still take the commit, or has it from an earlier try.
func (e *extension) readPull(ctx context.Context) (err error) {
	e.repository, err = e.Hosts.Named(e.pull.Repository)
	if err != nil {
		return err
	}
	pull, err := e.repository.Pull(ctx, e.pull.Number)
	if err != nil {
		return err
	}
	e.url = pull.URL
	earlier := e.Task.Progress.Publication
	head := store.BranchPush{Branch: e.Task.Progress.Extends, Commit: pull.HeadSHA}
	switch {
	case isSameWork(earlier, &e.Task, e.work.Tree) && slices.Contains(earlier.Pushes, head):
		e.commit = pull.HeadSHA
	case pull.State != codehost.PullOpen:
		return e.leave(pull)
	}
	return nil
}

func (e *extension) advance(ctx context.Context) (string, error) {
	if err := e.CloseSteering(ctx); err != nil {
		return "", err
	}
	progress := e.Task.Progress
	subject := e.wording.Subject(cmp.Or(e.work.Title, e.Task.Title), e.work.IsFix)
	request := publish.Request{
		Commit: git.Commit{
			Tree: e.work.Tree, Parent: progress.BaseCommit, Time: progress.RunStartedAt,
			Message: e.wording.Message(subject, e.description()),
		},
		Branch: progress.Extends, Checkout: e.checkout,
	}
	if e.repository != nil {
		request.ToOrigin, request.Token = true, e.repository.Token()
		request.Journal = Journal(e.Stage.Stage, e.repository, e.work.Tree)
	}
	commit, err := e.Worktree.Advance(ctx, request)
	if errors.Is(err, publish.ErrBranchMoved) {
		return "", executor.Divert(err, e.followBase("has moved"))
	}
	return commit, err
}

// finish ends the task, and tells the pull request's readers what was added.
func (e *extension) finish(ctx context.Context, tx *engine.Txn, t *store.Task, outcome flow.Outcome) error {
	t.Branch, t.PullRequestURL = t.Progress.Extends, e.url
	if e.url == "" {
		return executor.Succeed(ctx, tx, t, outcome.Summary)
	}
	err := tx.EditPull(ctx, e.pull, func(pull *prstate.Pull) {
		pull.Add(prstate.Addition{
			Commit: e.commit, Parent: t.Progress.BaseCommit, At: tx.Now, Concern: Concern(e.Project, e.work),
		})
		pull.History.FollowUps = append(pull.History.FollowUps, t.ID)
		pull.Streak, pull.LookAt = prstate.Streak{}, tx.Now // a person's order gives it a fresh start, as their push does
	})
	if err != nil {
		return err
	}
	paragraphs := []string{"**OpenSwarm** has pushed " + e.commit + ", as the follow-up " + t.ID + ".", markdown.Quote(e.work.Summary)}
	comment := strings.Join(append(paragraphs, Warnings(e.work)...), "\n\n")
	if err := tx.QueuePullComment(ctx, e.repository.Info().Name, t.ID, 0, comment); err != nil {
		return err
	}
	return executor.Succeed(ctx, tx, t, outcome.Summary)
}
