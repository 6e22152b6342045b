// Package stack has the rules for a task that must come after others. Such a task waits until their work is merged or,
// with pullRequest.stack, builds on their open pull request.
package stack

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Standing is how a task stands with its blockers. The zero value says that all of their work has landed.
type Standing struct {
	// Below is the open pull request on which the task can build. It has the work of all the unmerged blockers.
	Below prstate.Pull
	// Hold says why the task cannot start yet.
	Hold task.Reason
}

// Of returns how t stands with the tasks in its Options.After.
func Of(ctx context.Context, db store.Queries, project config.Project, t *store.Task) (Standing, error) {
	var open []prstate.Pull
	for _, id := range t.Options.After {
		blocker, err := db.Task(ctx, id)
		if err != nil {
			return Standing{}, err
		}
		pull, err := storedCarrier(ctx, db, &blocker)
		if err != nil {
			return Standing{}, err
		}
		if hold := holdBy(&blocker, pull, project, t); hold.Code != "" {
			return Standing{Hold: hold}, nil
		}
		if pull.State == prstate.Open {
			open = append(open, pull)
		}
	}
	return topOf(ctx, db, open)
}

// holdBy returns why a blocker, whose work is in pull, keeps t from starting. It is zero if it does not.
func holdBy(blocker *store.Task, pull prstate.Pull, project config.Project, t *store.Task) task.Reason {
	hasJustPublished := blocker.Progress.Publishing && pull.State == prstate.Open
	switch {
	case blocker.Status.GivenUp():
		reason := task.Reasonf(task.ReasonBlocked, "It comes after %s, which %s.", blocker.ID, blocker.Status.Predicate())
		return reason.Offering(task.Retry.To("let both go on", blocker.ID))
	case blocker.Status != task.Succeeded && !hasJustPublished:
		return task.Reasonf(task.ReasonBlocked, "It waits for %s.", blocker.ID)
	case pull.State == prstate.Closed, pull.State == prstate.Missing:
		return Abandoned(pull.URL, t)
	case pull.State != prstate.Open:
		return task.Reason{}
	case !IsOn(project, pull) || blocker.Path != t.Path || blocker.Options.Base != t.Options.Base:
		return task.Reasonf(task.ReasonBlocked, "It waits for the merge of %s, which has the work of %s.", pull.URL, blocker.ID)
	}
	return task.Reason{}
}

// Abandoned returns why t cannot go on after the pull request at url was closed.
func Abandoned(url string, t *store.Task) task.Reason {
	reason := task.Reasonf(task.ReasonBlocked, "It needs the work in %s, which was closed without a merge. Reopen that.", url)
	return reason.Offering(task.Cancel.To("give it up instead", t.ID))
}

// IsOn reports whether the project's work may build on pull. As for any key, the config wins over the repository's file.
func IsOn(project config.Project, pull prstate.Pull) bool {
	return *cmp.Or(project.PullRequest.Stack, &pull.Stackable)
}

// topOf returns the pull request that builds on all the others among open, or a hold if there is none.
func topOf(ctx context.Context, db store.Queries, open []prstate.Pull) (Standing, error) {
	if len(open) == 0 {
		return Standing{}, nil
	}
	// A pull request is opened after the one below it.
	top := slices.MaxFunc(open, func(a, b prstate.Pull) int { return a.Number - b.Number })
	var err error
	for pull := top; pull.Number != 0 && err == nil; pull, err = below(ctx, db, pull) {
		open = slices.DeleteFunc(open, func(other prstate.Pull) bool { return other.ID == pull.ID })
	}
	if len(open) > 0 {
		return Standing{Hold: task.Reasonf(task.ReasonBlocked,
			"It needs both %s and %s, and can build on only one. It waits for a merge.", open[0].URL, top.URL)}, err
	}
	return Standing{Below: top}, err
}

// below returns the pull request on which pull builds, or the zero value.
func below(ctx context.Context, db store.Queries, pull prstate.Pull) (prstate.Pull, error) {
	if pull.Below.Number == 0 {
		return prstate.Pull{}, nil
	}
	return db.Pull(ctx, prstate.IDOf(pull.Repository, pull.Below.Number))
}

// storedCarrier is [Carrier] for the pull request of t, as the watcher last saw things. It is zero if t has none.
func storedCarrier(ctx context.Context, db store.Queries, t *store.Task) (prstate.Pull, error) {
	pull, err := db.PullOfTask(ctx, t)
	for err == nil && pull.State == prstate.Merged {
		lower, err := below(ctx, db, pull)
		if err != nil || lower.Number == 0 || lower.Branch != pull.Base {
			return pull, err
		}
		pull = lower
	}
	return pull, err
}

// Carrier asks the host for the pull request that now has the work of the one with the given number. That is the same
// one, unless a person has merged it into the branch of the pull request below it. If that had been merged already,
// the work has reached no base, and the pull request is returned as closed.
func Carrier(ctx context.Context, db store.Queries, repository codehost.Repo, number int) (codehost.Pull, error) {
	pull, err := repository.Pull(ctx, number)
	if err != nil || pull.State != codehost.PullMerged {
		return pull, err
	}
	stored, err := db.Pull(ctx, prstate.IDOf(repository.FullName(), number))
	if err != nil || stored.Below.Number == 0 {
		return pull, err
	}
	lower, err := repository.Pull(ctx, stored.Below.Number)
	if err != nil || lower.Head != pull.Base {
		return pull, err
	}
	if lower.State == codehost.PullMerged {
		// Either test may mislead alone: times are in whole seconds, and a merged head may follow its branch.
		hasIt, err := repository.IsAncestor(ctx, pull.MergeCommit, lower.HeadSHA)
		if err != nil || !hasIt || lower.MergedAt.Before(pull.MergedAt) {
			pull.State = codehost.PullClosed
			return pull, err
		}
	}
	return Carrier(ctx, db, repository, lower.Number)
}

// BranchWith returns the branch that has the work of a carrier which is open or merged.
func BranchWith(carrier codehost.Pull) string {
	if carrier.State == codehost.PullMerged {
		return carrier.Base
	}
	return carrier.Head
}
