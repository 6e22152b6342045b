// Package publisher turns new work that has passed its gates into a branch and, where it can, a pull request.
// Each write to a code host is noted on the task before it is sent, so that whatever a crash, a cancel or a lost reply
// leaves there can be found again.
package publisher

import (
	"cmp"
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/publish"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// NewWork returns the [repowork.Work.Publish] function for a kind whose work becomes a new branch.
func NewWork(stage *repowork.Stage) func(context.Context, gatekeeper.Admitted) (repowork.Finish, error) {
	return func(ctx context.Context, work gatekeeper.Admitted) (repowork.Finish, error) {
		p := &publication{Stage: stage, work: work}
		return nil, p.publish(ctx)
	}
}

// publication is one try at publishing.
type publication struct {
	*repowork.Stage
	work     gatekeeper.Admitted
	checkout git.Checkout
	wording  Wording
	// repository is nil if the branch goes into the user's checkout.
	repository codehost.Repo
}

func (p *publication) publish(ctx context.Context) (err error) {
	t := &p.Task
	if p.work.Tree == t.Progress.BaseTree {
		return errors.New("refused to publish an empty change")
	}
	if issue, found := p.RereadIssue(ctx); found && issue.Progress == runner.Closed {
		return executor.Divert(errors.New("the issue was closed"),
			func(ctx context.Context, tx *engine.Txn, t *store.Task) error { return tx.CancelForClosedIssue(ctx, t) })
	}
	p.checkout, err = p.Machine.Workspaces.Inspect(ctx, t.Path)
	if err != nil {
		return err
	}
	if repository, hosted := p.Hosts.Repo(p.checkout.Origin...); hosted &&
		repowork.WantsPullRequest(t) && t.Progress.BaseBranch != "" {
		p.repository = repository
	}
	p.wording, err = NewWording(ctx, p.Stage, p.checkout)
	if err != nil {
		return err
	}
	if done, err := p.resume(ctx); done || err != nil {
		return err
	}
	if err := p.checkBase(ctx); err != nil {
		return err
	}
	branch, err := p.push(ctx)
	if err != nil {
		return err
	}
	if p.repository == nil {
		return p.record(context.WithoutCancel(ctx), published{branch: branch})
	}
	url, err := p.openPullRequest(ctx, branch)
	if codehost.IsKind(err, codehost.Refused) { // its base may have been merged and deleted just now
		return cmp.Or(p.checkBelow(ctx), err)
	}
	if err != nil {
		return err
	}
	return p.complete(ctx, published{branch: branch, url: url})
}

// published is where the work has gone. url is empty if it has no pull request.
type published struct {
	branch, url string
	// refusals say which labels or reviewers the pull request has not got, and why.
	refusals string
	// isThisWork is false for the pull request of an earlier try, which has other work.
	isThisWork bool
}

// complete gives a pull request its labels and reviewers, and only then records it, so that a crash loses neither.
func (p *publication) complete(ctx context.Context, result published) (err error) {
	result.isThisWork = true
	result.refusals, err = p.labelAndAsk(ctx, result.url)
	if err != nil {
		return err
	}
	return p.record(context.WithoutCancel(ctx), result)
}

// resume records the pull request that an earlier try has opened, whatever has become of it since.
// It reports whether that pull request holds the present work, in which case nothing is to be pushed or opened.
func (p *publication) resume(ctx context.Context) (done bool, err error) {
	earlier := p.Task.Progress.Publication
	if p.repository == nil || earlier == nil || earlier.Repository != p.repository.FullName() {
		return false, nil
	}
	isSame := isSameWork(earlier, &p.Task, p.work.Tree)
	if earlier.URL != "" {
		return isSame, nil
	}
	pull, err := findPullRequest(ctx, p.repository, earlier)
	if err != nil || pull.URL == "" {
		return false, err
	}
	found := published{branch: pull.Head, url: pull.URL}
	if isSame && pull.State == codehost.PullOpen {
		// The host retargets a stacked pull request if the branch below is merged and deleted.
		p.Task.Progress.BaseBranch = pull.Base
		if _, err := p.fetchBase(ctx); err != nil {
			return false, err
		}
		return true, p.complete(ctx, found)
	}
	return isSame, p.record(ctx, found)
}

// push commits the work, and returns the branch that has it.
func (p *publication) push(ctx context.Context) (branch string, err error) {
	earlier, last, err := p.commits(ctx)
	if err != nil {
		return "", err
	}
	if err := p.CloseSteering(ctx); err != nil {
		return "", err
	}
	request := publish.Request{
		Commit: last, Earlier: earlier, Branch: p.BranchName(p.wording.Settings), Checkout: p.checkout,
	}
	if p.repository != nil {
		request.ToOrigin, request.Token = true, p.repository.Token()
		request.Journal = Journal(p.Stage.Stage, p.repository, p.work.Tree)
	}
	branch, err = p.Worktree.Push(ctx, request)
	if refused, ok := errors.AsType[*git.RefusedError](err); ok && refused.Branch != "" {
		return "", p.explainRefusal(ctx, refused)
	}
	return branch, err
}

// explainRefusal returns what follows from origin's refusal of the new branch. A token that may not change CI's
// workflows can be refused a branch that only has older ones than its base, so the work then catches up with the base.
func (p *publication) explainRefusal(ctx context.Context, refused *git.RefusedError) error {
	var advice string
	if rules, hasRules := p.repository.(codehost.BranchRules); hasRules {
		advice = rules.WorkflowAdvice(refused.Reason)
	}
	if advice == "" {
		return flow.NeedsPerson(task.ReasonRepository, "Git: %v.\nIf its name is the cause, %s", refused, repowork.BranchAdvice)
	}
	progress := p.Task.Progress
	base, err := p.repository.Branch(ctx, progress.BaseBranch)
	if err != nil {
		return err
	}
	if base.SHA == progress.BaseCommit || p.hasUnpushedBase() {
		return flow.NeedsPerson(task.ReasonRepository, "Git: %v.\n%s", refused, advice)
	}
	return executor.Divert(refused, p.followBase("has newer workflows, and the token may not push older ones"))
}

// openPullRequest opens the pull request for a push that the [Journal] has stored.
// It opens nothing for a task that was cancelled.
func (p *publication) openPullRequest(ctx context.Context, branch string) (url string, err error) {
	calls, err := p.Engine.Store.AgentCalls(ctx, p.Task.ID)
	if err != nil {
		return "", err
	}
	var marker string
	err = p.Note(ctx, func(t *store.Task) error {
		t.Branch, t.Progress.Publication.Branch = branch, branch
		marker = t.Progress.Publication.Marker
		return nil
	})
	if err != nil {
		return "", err
	}
	return p.repository.Open(ctx, codehost.PullRequest{
		Head: branch, Base: p.Task.Progress.BaseBranch, Marker: marker,
		Title: p.wording.title(p.work, MaxTitleLength), Body: p.wording.body(p.work, calls),
		Draft: p.work.Draft || *cmp.Or(p.wording.Settings.Draft, new(false)),
	})
}

// record stores the task's branch and pull request. It ignores the epoch, since they exist even if the task was
// cancelled meanwhile. But it does not overwrite what another node has published after taking the task over.
func (p *publication) record(ctx context.Context, result published) error {
	_, err := p.Engine.UpdateTask(ctx, p.Task.ID, func(tx *engine.Txn, t *store.Task) error {
		tx.Quiet = result.url == ""
		if t.JobID != p.Task.JobID && t.Branch != "" {
			return nil
		}
		t.Branch, t.PullRequestURL = result.branch, result.url
		if result.url != "" {
			if err := linkPullRequest(ctx, tx, p.Hosts, t, result.url); err != nil {
				return err
			}
		}
		if result.isThisWork {
			if err := p.remember(ctx, tx, t); err != nil {
				return err
			}
		}
		if err := reportRefusals(ctx, tx, t, result.refusals); err != nil {
			return err
		}
		if err := tx.ClearCondition(ctx, executor.OriginSubject(t)); err != nil {
			return err
		}
		return tx.SaveTask(ctx, t)
	})
	return err
}
