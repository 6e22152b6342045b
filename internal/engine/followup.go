package engine

import (
	"context"

	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// FollowUp is a person's order to go on from a task that has succeeded.
type FollowUp struct {
	// Of is the id of that task.
	Of   string
	Text task.Text
	By   string
	// ForegroundNode is as in [Engine.AddRun].
	ForegroundNode string
}

// canBeFollowedUp reports whether t has left work of its own in a repository.
func canBeFollowedUp(t *store.Task) bool {
	return t.Status == task.Succeeded && t.Parent == "" && t.Path != ""
}

// AddFollowUp creates the task for a follow-up. The order counts as its approval.
func (e *Engine) AddFollowUp(ctx context.Context, order FollowUp) (store.Task, error) {
	var t store.Task
	_, err := e.UpdateTask(ctx, order.Of, func(tx *Txn, earlier *store.Task) error {
		if err := e.checkFollowUp(order, earlier); err != nil {
			return err
		}
		t = newFollowUp(earlier)
		t.ForegroundNode, t.Approval.OrderedAt = order.ForegroundNode, tx.Now
		if err := tx.Create(ctx, &t, order.Text); err != nil {
			return err
		}
		if err := tx.Record(ctx, &t, task.EventApproved, "Ordered by "+order.By+", to follow up "+earlier.ID+"."); err != nil {
			return err
		}
		return tx.linkFollowUp(ctx, earlier, &t)
	})
	return t, err
}

// linkFollowUp records that t goes on from earlier, whose pull request is then not merged without it.
func (tx *Txn) linkFollowUp(ctx context.Context, earlier, t *store.Task) error {
	if err := tx.Record(ctx, earlier, task.EventNote, "It is followed up by "+t.ID+"."); err != nil {
		return err
	}
	pull, err := tx.PullOfTask(ctx, earlier)
	if err != nil || pull.State != prstate.Open {
		return err
	}
	return tx.EditPull(ctx, pull.ID, func(pull *prstate.Pull) {
		pull.FollowUps, pull.LookAt = append(pull.FollowUps, t.ID), tx.Now
	})
}

func (e *Engine) checkFollowUp(order FollowUp, earlier *store.Task) error {
	switch {
	case earlier.IsReplay():
		return refuseForReplay(earlier)
	case earlier.Parent != "":
		return Refuse("%s is a part of %s; follow that up instead", earlier.ID, earlier.Parent)
	case earlier.Path == "":
		return Refuse("%s has no repository, so there is no work to go on from; dispatch a new operation", earlier.ID)
	case earlier.Status.GivenUp():
		return RefuseAsItStands("only a task that has succeeded can be followed up", earlier)
	case earlier.Status != task.Succeeded:
		return RefuseWith(task.Steer.To("add to it", earlier.ID).WithText(),
			"%s has not succeeded yet: it %s.", earlier.ID, earlier.Status.Predicate())
	case order.ForegroundNode != "" && (earlier.Source != task.FromRun || earlier.Options.Site != e.Store.Site()):
		return notOrderedHere(earlier)
	}
	return nil
}

// newFollowUp returns a task that works where earlier did, with the same agents. It follows no workflow.
func newFollowUp(earlier *store.Task) store.Task {
	was := earlier.Options
	t := store.Task{
		Task: task.Task{Source: task.FromOrder, Project: earlier.Project, Path: earlier.Path},
		Rank: RankFirst,
		Options: store.RunOptions{
			Follows: earlier.ID, Base: was.Base, Adapter: was.Adapter, Model: was.Model,
			PullRequest: earlier.PullRequestURL != "", Site: was.Site,
		},
	}
	if earlier.Source == task.FromRun { // its checkout need be no allowed project
		t.Source = task.FromRun
	}
	return t
}
