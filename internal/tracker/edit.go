package tracker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
)

// change moves or labels an issue, according to how it stands now.
func (s *Syncer) change(ctx context.Context, key string, action store.Action) error {
	memory, err := s.store.IssueMemory(ctx, s.Source(), key)
	if err != nil {
		return err
	}
	issues, err := s.lookUp(ctx, []string{key})
	if err != nil {
		return err
	}
	edit := issueEdit{tracker: s.tracker, issue: issues[0], memory: memory, now: s.engine.Now()}
	if action == store.MoveToDone && edit.isSentBack() {
		return nil
	}
	edit.memory.SeenState = edit.issue.State
	err = edit.apply(ctx, action)

	// The memory is saved even after a write that is given up:
	// no later try would save it, and the state that we saw must not pass for a person's change.
	failure, failed := errors.AsType[*Error](err)
	if givenUp := failed && failure.Final; err != nil && !givenUp {
		return err
	}
	saveErr := s.store.Update(ctx, func(tx *store.Tx) error {
		// A heartbeat may have seen a new endorsement or hand-over meanwhile.
		latest, err := tx.IssueMemory(ctx, memory.Source, memory.Key)
		if err != nil {
			return err
		}
		edit.memory.Endorsement, edit.memory.EndorsedDigest = latest.Endorsement, latest.EndorsedDigest
		edit.memory.Delegated, edit.memory.HandOverAt = latest.Delegated, latest.HandOverAt
		edit.memory.HandOverDigest = latest.HandOverDigest
		return tx.SaveIssueMemory(ctx, edit.memory)
	})
	return cmp.Or(saveErr, err)
}

// issueEdit is one change to an issue that has just been read, and to its memory.
type issueEdit struct {
	tracker Tracker
	issue   Issue
	memory  store.IssueMemory
	now     time.Time
}

func (e *issueEdit) apply(ctx context.Context, action store.Action) error {
	targets := e.issue.Targets
	switch action {
	case store.MoveToStarted:
		return e.start(ctx)
	case store.MoveToReview:
		e.memory.FinishedAt = cmp.Or(e.memory.FinishedAt, e.now)
		return e.release(ctx, targets.afterWork())
	case store.MoveToJoined:
		if targets.InReview == "" {
			return nil
		}
		return e.release(ctx, targets.InReview)
	case store.MoveToDone:
		return e.finish(ctx)
	case store.MoveBack:
		if e.memory.IsTakenOverBy(e.issue.Assignee) {
			e.memory.WorkingState = ""
		}
		return e.release(ctx, targets.Todo)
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
	e.memory.WorkingState, e.memory.FinishedAt, e.memory.Restores = "", time.Time{}, 0
	isCalled := isCalledFor(e.issue, e.memory)
	e.memory.Started, e.memory.Assignee, e.memory.CalledBack = true, e.issue.Assignee, false
	switch progress := e.issue.Progress; {
	case progress == runner.InProgress:
		e.memory.WorkingState = e.issue.State
	case progress == runner.Todo, isCalled:
		if err := e.move(ctx, e.issue.Targets.InProgress); err != nil {
			return err
		}
		e.memory.WorkingState = e.issue.Targets.InProgress
	}
	return nil
}

// release ends our claim on the issue, and moves it unless a person or an earlier try has done so.
func (e *issueEdit) release(ctx context.Context, to string) error {
	isOurs, err := e.isWhereWeWork(ctx)
	if err != nil {
		return err
	}
	e.memory.WorkingState = ""
	if to == "" || !isOurs {
		return nil
	}
	return e.move(ctx, to)
}

// isWhereWeWork reports whether the issue is in the state in which we work on it,
// or in another that an automation has chosen for work in progress.
func (e *issueEdit) isWhereWeWork(ctx context.Context) (bool, error) {
	working := e.memory.WorkingState
	if e.issue.State == working || working == "" || e.issue.Progress != runner.InProgress {
		return e.issue.State == working, nil
	}
	mover, err := lastMover(ctx, e.tracker, e.issue)
	return mover.Role == Bot, err
}

// isSentBack reports whether the issue has come back to Todo since we finished it.
func (e *issueEdit) isSentBack() bool {
	hasMoved := e.memory.Touched || e.issue.State != e.memory.SeenState
	return e.issue.Progress == runner.Todo && !e.memory.FinishedAt.IsZero() && hasMoved
}

// finish closes the issue from any open state: its work has been merged. An issue that is done already is moved too,
// since a tracker that keeps states in labels has one to take off.
func (e *issueEdit) finish(ctx context.Context) error {
	done := e.issue.Targets.Done
	if done == "" || (e.issue.Progress == runner.Closed && e.issue.State != done) {
		return nil
	}
	return e.move(ctx, done)
}

// isTakenOver reports whether a person has made the issue theirs since we started: by becoming its assignee, or by
// moving it on to another state of work.
func (e *issueEdit) isTakenOver(ctx context.Context) (bool, error) {
	if e.memory.IsTakenOverBy(e.issue.Assignee) {
		return true, nil
	}
	if e.memory.WorkingState == "" || (e.issue.Progress != runner.InProgress && e.issue.Progress != runner.InReview) {
		return false, nil
	}
	isOurs, err := e.isWhereWeWork(ctx)
	return !isOurs, err
}

func (e *issueEdit) move(ctx context.Context, to string) error {
	err := e.tracker.Move(ctx, e.issue, to)
	if err == nil {
		e.memory.SeenState = to
	}
	return err
}

func (e *issueEdit) addStuck(ctx context.Context) error {
	isTakenOver, err := e.isTakenOver(ctx)
	if isTakenOver || err != nil {
		return err
	}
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
