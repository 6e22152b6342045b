package tracker

import (
	"cmp"
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
)

// Deliver makes an effect's write, and is safe to repeat. The tracker's failures come back as an [*outbox.Error].
func (s *Syncer) Deliver(ctx context.Context, delivery outbox.Delivery) error {
	err := s.deliver(ctx, delivery)
	if failure, ok := errors.AsType[*Error](err); ok {
		return &outbox.Error{Reason: failure.Reason, Final: failure.Final}
	}
	return err
}

func (s *Syncer) deliver(ctx context.Context, delivery outbox.Delivery) error {
	subIssuer, hasSubIssues := s.tracker.(SubIssuer)
	if delivery.Task.Parent != "" && !hasSubIssues {
		return nil
	}
	key := delivery.Task.SourceKey
	memory, err := s.store.IssueMemory(ctx, s.Source(), key)
	if err != nil {
		return err
	}
	switch delivery.Action {
	case store.Post:
		body := comment(delivery, memory.Labelled)
		return s.tracker.Comment(ctx, NewComment{ID: delivery.UUID, IssueKey: key, Body: body})
	case store.CreateSubIssue:
		return s.createSubIssue(ctx, subIssuer, &delivery.Task)
	case store.AttachPR:
		if linker, ok := s.tracker.(PullLinker); ok {
			return linker.LinkPull(ctx, key, delivery.Task.PullRequestURL)
		}
		return nil
	default:
		return s.change(ctx, memory, delivery.Action)
	}
}

// change moves or labels an issue, according to how it stands now.
func (s *Syncer) change(ctx context.Context, memory store.IssueMemory, action store.Action) error {
	issues, err := s.lookUp(ctx, []string{memory.Key})
	if err != nil {
		return err
	}
	edit := issueEdit{tracker: s.tracker, issue: issues[0], memory: memory}
	edit.memory.SeenState = edit.issue.State
	err = edit.apply(ctx, action)

	// The memory is saved even after a write that is given up:
	// no later try would save it, and the state that we saw must not pass for a person's change.
	failure, failed := errors.AsType[*Error](err)
	if givenUp := failed && failure.Final; err != nil && !givenUp {
		return err
	}
	saveErr := s.store.Update(ctx, func(tx *store.Tx) error {
		// A heartbeat may have seen a new endorsement meanwhile.
		latest, err := tx.IssueMemory(ctx, memory.Source, memory.Key)
		if err != nil {
			return err
		}
		edit.memory.Endorsement, edit.memory.EndorsedDigest = latest.Endorsement, latest.EndorsedDigest
		return tx.SaveIssueMemory(ctx, edit.memory)
	})
	return cmp.Or(saveErr, err)
}

// issueEdit is one change to an issue that has just been read, and to its memory.
type issueEdit struct {
	tracker Tracker
	issue   Issue
	memory  store.IssueMemory
}

func (e *issueEdit) apply(ctx context.Context, action store.Action) error {
	targets := e.issue.Targets
	switch action {
	case store.MoveToStarted:
		return e.start(ctx)
	case store.MoveToReview:
		return e.handOver(ctx, cmp.Or(targets.InReview, targets.Done))
	case store.MoveToJoined:
		if targets.InReview == "" {
			return nil
		}
		return e.handOver(ctx, targets.InReview)
	case store.MoveToDone:
		return e.finish(ctx)
	case store.MoveBack:
		return e.handOver(ctx, targets.Todo)
	case store.AddStuck:
		return e.addStuck(ctx)
	case store.RemoveStuck:
		return e.removeStuck(ctx)
	case store.Look:
		return nil
	default:
		return GiveUp("This version of OpenSwarm does not know the action %q.", action)
	}
}

// start makes the issue ours, unless a person has put it where no work is due.
func (e *issueEdit) start(ctx context.Context) error {
	e.memory.WorkingState = ""
	switch e.issue.Progress {
	case runner.Todo:
		if err := e.move(ctx, e.issue.Targets.InProgress); err != nil {
			return err
		}
		e.memory.WorkingState = e.issue.Targets.InProgress
	case runner.InProgress:
		e.memory.WorkingState = e.issue.State
	default:
	}
	return nil
}

// handOver ends our claim on the issue. It moves the issue only out of the state in which we worked on it:
// any other state was set by a person, or by an earlier try.
func (e *issueEdit) handOver(ctx context.Context, to string) error {
	working := e.memory.WorkingState
	e.memory.WorkingState = ""
	if to == "" || e.issue.State != working {
		return nil
	}
	return e.move(ctx, to)
}

// finish closes the issue from any open state: its work has been merged.
func (e *issueEdit) finish(ctx context.Context) error {
	if e.issue.Targets.Done == "" || e.issue.Progress == runner.Closed {
		return nil
	}
	return e.move(ctx, e.issue.Targets.Done)
}

func (e *issueEdit) move(ctx context.Context, to string) error {
	err := e.tracker.Move(ctx, e.issue, to)
	if err == nil {
		e.memory.SeenState = to
	}
	return err
}

func (e *issueEdit) addStuck(ctx context.Context) (err error) {
	if e.issue.State == StateGone {
		err = GiveUp("The issue was deleted or archived.")
	} else if !e.issue.HasLabel(runner.LabelStuck) {
		err = e.tracker.AddLabel(ctx, e.issue, runner.LabelStuck)
	}
	e.memory.Labelled = err == nil
	return err
}

func (e *issueEdit) removeStuck(ctx context.Context) error {
	// A person's act revives the task once, whether or not the label comes off.
	e.memory.Touched = false
	if err := e.tracker.RemoveLabel(ctx, e.issue, runner.LabelStuck); err != nil {
		return err
	}
	e.memory.Labelled = false
	return nil
}
