package publisher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// lateWriteWindow is how long a code host may still apply a request whose sender has hung up.
	lateWriteWindow = 30 * time.Second
	recheckInterval = time.Second
	// foregroundCheckTimeout bounds how long a `run` that was interrupted goes on looking.
	foregroundCheckTimeout = 5 * time.Second
)

// Checker finds what a task has left on its code host if it was given up while it was being published.
// The branch or pull request stays there, since people may already be reading it.
// Checker records it on the task, and reports it.
type Checker struct {
	Engine *engine.Engine
	Hosts  codehost.Hosts
}

// Deliver delivers the effect [store.CheckPublication]. While the host may still apply a write of the task's, it
// queues another check.
func (c Checker) Deliver(ctx context.Context, taskID string) error {
	settled, err := c.check(ctx, taskID)
	if settled || err != nil {
		return err
	}
	return c.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		t, err := tx.Task(ctx, taskID)
		if err != nil || t.Progress.Publication == nil {
			return err
		}
		return tx.QueuePublicationCheck(ctx, &t, tx.Now.Add(recheckInterval))
	})
}

// Await makes the check for a process that is about to exit, since there may never be a daemon. It does nothing for
// a task that needs none. The effect stays queued for whatever Await cannot settle.
func (c Checker) Await(ctx context.Context, taskID string) error {
	ctx, cancel := context.WithTimeout(ctx, foregroundCheckTimeout)
	defer cancel()
	for {
		settled, err := c.check(ctx, taskID)
		if settled || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(recheckInterval):
		}
	}
}

// remains is what a publication has left on the host. A field is zero if nothing of the kind was found.
type remains struct {
	push store.BranchPush
	pull codehost.Pull
}

// check reports what it finds to people, and returns whether the finding is final.
func (c Checker) check(ctx context.Context, taskID string) (settled bool, err error) {
	t, err := c.Engine.Store.Task(ctx, taskID)
	if err != nil {
		return false, err
	}
	publication := t.Progress.Publication
	if publication == nil || !t.Status.GivenUp() {
		return true, nil // after a retry, the task looks for itself before it publishes
	}
	if t.Node != "" {
		return false, nil // its run may still be writing
	}
	tooLateForWrites := c.Engine.Now().Sub(publication.AbandonedAt) > lateWriteWindow
	found, err := c.find(ctx, &t)
	if err != nil {
		return false, err
	}
	pushed, askedForPull := found.push.Branch != "", publication.Branch != ""
	settled = tooLateForWrites || found.pull.URL != "" || (pushed && !askedForPull)
	if !pushed && !settled {
		return false, nil
	}
	_, err = c.Engine.UpdateTask(ctx, taskID, func(tx *engine.Txn, t *store.Task) error {
		return c.report(ctx, tx, t, found)
	})
	return settled, err
}

func (c Checker) find(ctx context.Context, t *store.Task) (remains, error) {
	publication := t.Progress.Publication
	repository, err := c.Hosts.Named(publication.Repository)
	if err != nil {
		return remains{}, err
	}
	if !onlyAdds(t) {
		pull, err := findPullRequest(ctx, repository, publication)
		if err != nil || pull.URL != "" {
			return remains{push: store.BranchPush{Branch: pull.Head}, pull: pull}, err
		}
	}
	for _, push := range publication.Pushes {
		branch, err := repository.Branch(ctx, push.Branch)
		if failure, failed := errors.AsType[*codehost.Error](err); failed && failure.Kind == codehost.NotFound {
			continue
		}
		if err != nil || branch.SHA == push.Commit || push.Branch == publication.Branch {
			return remains{push: push}, err
		}
	}
	return remains{}, nil
}

// onlyAdds reports whether t adds a commit to a branch that is there already, and so opens no pull request.
func onlyAdds(t *store.Task) bool {
	return t.Source == task.FromPullRequest || t.Progress.Extends != ""
}

// report records what was found on the task and tells people, unless they have been told the same.
func (c Checker) report(ctx context.Context, tx *engine.Txn, t *store.Task, found remains) error {
	publication := t.Progress.Publication
	if publication == nil || !t.Status.GivenUp() {
		return nil
	}
	report := tx.Secrets.Clean(describeRemains(t, found))
	if report == publication.Report {
		return nil
	}
	t.Text = strings.TrimSuffix(t.Text, cmp.Or(publication.Report, engine.PendingCheck(publication))) + report
	t.Branch = cmp.Or(found.push.Branch, t.Branch)
	publication.Report = report
	if found.pull.URL != "" {
		if err := linkPullRequest(ctx, tx, c.Hosts, t, found.pull.URL); err != nil {
			return err
		}
	}
	if onlyAdds(t) && found.push.Commit != "" {
		if err := claimCommit(ctx, tx, publication.Repository, found.push); err != nil {
			return err
		}
	}
	err := tx.SaveAndRecord(ctx, t, task.EventPublicationChecked, report)
	if err != nil || found.pull.State != codehost.PullOpen {
		return err
	}
	return tx.QueuePullComment(ctx, publication.Host, t.ID, 0, fmt.Sprintf(
		"OpenSwarm's task %s was %s after it had asked for this pull request. Close it if it is not wanted.", t.ID, t.Status))
}

// claimCommit records a push as ours on the pull request that it went to, so that it is not taken for a person's edit.
func claimCommit(ctx context.Context, tx *engine.Txn, repository string, push store.BranchPush) error {
	open, err := tx.OpenPulls(ctx)
	for _, pull := range open {
		if pull.ID == prstate.IDOf(repository, pull.Number) && pull.Branch == push.Branch {
			return tx.EditPull(ctx, pull.ID, func(pull *prstate.Pull) { pull.History.Add(push.Commit) })
		}
	}
	return err
}

func describeRemains(t *store.Task, found remains) string {
	switch {
	case found.pull.State == codehost.PullOpen:
		return fmt.Sprintf("Its pull request %s is still open. Close it if it is not wanted.", found.pull.URL)
	case found.pull.URL != "":
		return fmt.Sprintf("Its pull request %s had been opened, and is %s.", found.pull.URL, found.pull.State)
	case found.push.Branch == "":
		return "Nothing of it was found on " + t.Progress.Publication.HostTitle + "."
	case onlyAdds(t):
		return fmt.Sprintf("Its commit %.12s had already been pushed to %s.",
			found.push.Commit, cmp.Or(t.PullRequestURL, found.push.Branch))
	}
	return fmt.Sprintf("Its branch %s had been pushed to %s, and no pull request was found for it. "+
		"Delete the branch if it is not wanted.", found.push.Branch, t.Progress.Publication.Repository)
}
