package tracker

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// createSubIssue makes that of a subtask, with its relations. Their ids follow from
// what was stored beforehand, so a repeat makes nothing twice.
func (t *Tracker) createSubIssue(ctx context.Context, flows workflows, sub *store.Task) error {
	if err := t.ensureSubIssue(ctx, flows, sub); err != nil {
		return err
	}
	for _, id := range sub.Part.After {
		blocker, err := t.store.Task(ctx, id)
		if err != nil {
			return err
		}
		if err := t.ensureSubIssue(ctx, flows, &blocker); err != nil { // its own effect may be waiting for another try
			return err
		}
		const version = 4 // the only one that Linear takes
		relation := uuid.NewHash(sha256.New(), uuid.Nil, []byte(blocker.SourceKey+sub.SourceKey), version)
		if err := t.client.Block(ctx, linear.Blocking{ID: relation.String(), BlockerID: blocker.SourceKey, BlockedID: sub.SourceKey}); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tracker) ensureSubIssue(ctx context.Context, flows workflows, sub *store.Task) error {
	if sub.URL != "" {
		return nil
	}
	parent, err := t.store.Task(ctx, sub.Parent)
	if err != nil {
		return err
	}
	text, err := t.store.Text(ctx, sub.ID)
	if err != nil {
		return err
	}
	found, err := t.lookUp(ctx, []string{parent.SourceKey})
	if err != nil {
		return err
	}
	team, ours := flows[found[0].TeamID]
	if !ours {
		return giveUp("The issue that it is a part of was deleted, or moved to another team.")
	}
	created, err := t.client.CreateSubIssue(ctx, linear.NewSubIssue{
		ID: sub.SourceKey, ParentID: parent.SourceKey, TeamID: found[0].TeamID, StateID: team.todo.ID, Title: guard.Mask(text.Title),
		Description: "**OpenSwarm** does this as its subtask " + sub.ID + ", and does not read changes to it.\n\n" + markdown.Quote(guard.Mask(text.Body)),
	})
	if err != nil {
		return err
	}
	return t.engine.NameSubtask(ctx, sub.ID, created.Identifier, created.URL)
}

// withoutOurs leaves out the sub-issues that mirror subtasks. Read them from Linear
// first: a subtask is stored before its sub-issue is made.
func (t *Tracker) withoutOurs(ctx context.Context, issues []linear.Issue) ([]linear.Issue, error) {
	keys, err := t.store.SourceKeys(ctx, task.FromPlan)
	ours := make(map[string]bool, len(keys))
	for _, key := range keys {
		ours[key] = true
	}
	return slices.DeleteFunc(issues, func(issue linear.Issue) bool { return ours[issue.ID] }), err
}
