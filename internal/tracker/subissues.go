package tracker

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// createSubIssue creates a subtask's sub-issue, with its relations.
// The sub-issue's key was stored beforehand, so a repeat creates nothing twice.
func (s *Syncer) createSubIssue(ctx context.Context, issuer SubIssuer, sub *store.Task) error {
	if err := s.ensureSubIssue(ctx, issuer, sub); err != nil {
		return err
	}
	for _, id := range sub.Part.After {
		blocker, err := s.store.Task(ctx, id)
		if err != nil {
			return err
		}
		// The blocker's own effect may be waiting for another try.
		if err := s.ensureSubIssue(ctx, issuer, &blocker); err != nil {
			return err
		}
		if err := issuer.Block(ctx, blocker.SourceKey, sub.SourceKey); err != nil {
			return err
		}
	}
	return nil
}

func (s *Syncer) ensureSubIssue(ctx context.Context, issuer SubIssuer, sub *store.Task) error {
	if sub.URL != "" {
		return nil
	}
	parent, err := s.store.Task(ctx, sub.Parent)
	if err != nil {
		return err
	}
	text, err := s.store.Text(ctx, sub.ID)
	if err != nil {
		return err
	}
	found, err := s.lookUp(ctx, []string{parent.SourceKey})
	if err != nil {
		return err
	}
	if found[0].Targets.Todo == "" {
		return GiveUp("The issue that it is a part of was deleted, or moved to another team.")
	}
	lead := "**OpenSwarm** does this as its subtask " + sub.ID + ", and does not read changes to it."
	created, err := issuer.CreateSubIssue(ctx, NewSubIssue{
		Key: sub.SourceKey, Parent: found[0], Title: guard.Mask(text.Title),
		Body: lead + "\n\n" + markdown.Quote(guard.Mask(text.Body)),
	})
	if err != nil {
		return err
	}
	return s.engine.NameSubtask(ctx, sub.ID, created.Identifier, created.URL)
}

// withoutOurs leaves out the sub-issues that mirror subtasks.
// The caller must read issues from the tracker first: a subtask is stored before its sub-issue is made.
func (s *Syncer) withoutOurs(ctx context.Context, issues []Issue) ([]Issue, error) {
	keys, err := s.store.SourceKeys(ctx, task.FromPlan)
	ours := make(map[string]bool, len(keys))
	for _, key := range keys {
		ours[key] = true
	}
	return slices.DeleteFunc(issues, func(issue Issue) bool { return ours[issue.Key] }), err
}
