package tracker

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// An automation that sees our pull request may put its issue back in progress. Within restoreWindow of our finishing, we
// undo that up to maxRestores times. Any later move is taken to be meant.
const (
	restoreWindow = time.Hour
	maxRestores   = 2
)

// actedOn reports whether an issue differs from how we left it, in a way that revives its task.
func actedOn(memory store.IssueMemory, issue Issue) bool {
	return issue.State != memory.SeenState || (memory.Labelled && !issue.HasLabel(runner.LabelStuck))
}

// sighting is an issue that has just been read, with all else that OpenSwarm knows of it.
type sighting struct {
	issue Issue
	// mover has changed the issue's state since we last saw it. It is looked up only if the task had ended.
	mover *Actor
	// confirming is as in [snapshot].
	confirming bool

	memory store.IssueMemory
	// task is zero if the issue has none.
	task store.Task
	// unsettled says that a write of ours may have landed after the issue was read,
	// or is yet to. No change of state or labels can then be put down to a person.
	unsettled bool
}

// takeIn acts on what has happened to each issue, and returns the issue's candidate at the same index.
// It works in one transaction, so that tasks and effects do not change meanwhile.
func (s *Syncer) takeIn(ctx context.Context, seen snapshot) ([]runner.Candidate, error) {
	if len(seen.issues) == 0 {
		return nil, nil
	}
	movers, err := s.movers(ctx, seen.issues)
	if err != nil {
		return nil, err
	}
	candidates := make([]runner.Candidate, len(seen.issues))
	paths := s.projectPaths(ctx, seen.issues)
	err = s.engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		unsettled, err := tx.TasksUnsettledAt(ctx, s.Destination(), seen.began)
		if err != nil {
			return err
		}
		for i, issue := range seen.issues {
			sight := sighting{issue: issue, mover: movers[issue.Key], confirming: slices.Contains(seen.confirming, issue.Key)}
			if sight.task, err = s.taskOf(ctx, tx.Queries, issue.Key); err != nil {
				return err
			}
			if sight.memory, err = tx.IssueMemory(ctx, s.Source(), issue.Key); err != nil {
				return err
			}
			sight.unsettled = slices.Contains(unsettled, sight.task.ID)
			if candidates[i], err = s.react(ctx, tx, sight); err != nil {
				return err
			}
			candidates[i].Path = paths[strings.ToLower(issue.Repository)]
		}
		return nil
	})
	return candidates, err
}

// movers returns who has moved each issue whose task has ended, where that decides what the move means.
func (s *Syncer) movers(ctx context.Context, issues []Issue) (map[string]*Actor, error) {
	movers := map[string]*Actor{}
	for _, issue := range issues {
		if issue.Progress != runner.Todo && issue.Progress != runner.InProgress {
			continue
		}
		memory, err := s.store.IssueMemory(ctx, s.Source(), issue.Key)
		if err != nil {
			return nil, err
		}
		if memory.SeenState == "" || memory.SeenState == issue.State {
			continue
		}
		its, err := s.taskOf(ctx, s.store.Queries, issue.Key)
		if err != nil {
			return nil, err
		}
		if !its.Status.Ended() {
			continue
		}
		mover, err := lastMover(ctx, s.tracker, issue)
		if err != nil {
			return nil, err
		}
		movers[issue.Key] = &mover
	}
	return movers, nil
}

func lastMover(ctx context.Context, tracker Tracker, issue Issue) (Actor, error) {
	if historian, ok := tracker.(Historian); ok {
		return historian.LastMover(ctx, issue)
	}
	return Actor{Role: Member}, nil
}

// projectPaths returns [Options.Origins] if any of the issues belongs to a repository.
func (s *Syncer) projectPaths(ctx context.Context, issues []Issue) map[string]string {
	if !slices.ContainsFunc(issues, func(issue Issue) bool { return issue.Repository != "" }) {
		return nil
	}
	return s.origins(ctx)
}

// react stores the memory of an issue as it stands after a sighting, and does what cannot wait for a heartbeat.
func (s *Syncer) react(ctx context.Context, tx *engine.Txn, sight sighting) (runner.Candidate, error) {
	was, withdrawal, its := sight.memory, sight.withdrawal(s.info.Title), &sight.task
	sight.memory = sight.remember(tx.Now)
	if sight.memory != was {
		if err := tx.SaveIssueMemory(ctx, sight.memory); err != nil {
			return runner.Candidate{}, err
		}
	}
	candidate, err := s.candidate(ctx, tx.Queries, sight)
	if err != nil {
		return candidate, err
	}
	isSentBack := its.Status == task.Succeeded && sight.memory.Touched && !was.Touched
	if isSentBack || sight.memory.HandOverAt.After(was.HandOverAt) {
		tx.Settings.BeatPrompted, tx.Quiet = true, false
		if err := tx.SaveSettings(ctx, tx.Settings); err != nil {
			return candidate, err
		}
	}
	switch {
	case withdrawal.Code != "":
		tx.Quiet = false
		err = tx.GiveUp(ctx, its, task.Cancelled, withdrawal)
	case sight.memory.Restores > was.Restores:
		err = s.restore(ctx, tx, its)
	case isSentBack:
		err = askWhatIsLeft(ctx, tx, its, &candidate)
	case sight.isLeftInTodo():
		err = tellToMove(ctx, tx, sight, &candidate)
	}
	return candidate, err
}

func (s *Syncer) restore(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	note := "An automation in " + s.info.Title + " has put the issue in progress again, so it is moved back."
	if err := tx.Record(ctx, t, task.EventNote, note); err != nil {
		return err
	}
	return tx.QueueEffect(ctx, store.Effect{TaskID: t.ID, Destination: s.Destination(), Action: store.MoveToReview})
}

// askWhatIsLeft replies to the sending back of an issue that says nothing new.
func askWhatIsLeft(ctx context.Context, tx *engine.Txn, t *store.Task, issue *runner.Candidate) error {
	if asksForMore, err := tx.AsksForMore(ctx, t, issue); asksForMore || err != nil {
		return err
	}
	return tx.Record(ctx, t, task.EventReplied,
		"This issue was sent back, but nothing on it is new. Say in a comment what is still to do, and work goes on.")
}

// isLeftInTodo reports whether a finished issue is in Todo although no member has sent it back, and nobody knows that.
func (s sighting) isLeftInTodo() bool {
	isSettled := !s.unsettled && s.issue.State == s.memory.SeenState
	return s.task.Status == task.Succeeded && s.issue.Progress == runner.Todo && isSettled &&
		!s.memory.Touched && !s.memory.ToldToMove
}

// tellToMove replies once to what is new on an issue that [sighting.isLeftInTodo].
func tellToMove(ctx context.Context, tx *engine.Txn, sight sighting, issue *runner.Candidate) error {
	if asksForMore, err := tx.AsksForMore(ctx, &sight.task, issue); !asksForMore || err != nil {
		return err
	}
	sight.memory.ToldToMove = true
	if err := tx.SaveIssueMemory(ctx, sight.memory); err != nil {
		return err
	}
	return tx.Record(ctx, &sight.task, task.EventReplied,
		"The work on this issue is finished, and no member has sent it back since. "+
			"To have what is new on it taken up, put it in review, and move it back to Todo later on.")
}

// remember returns the memory as it stands after the sighting.
func (s sighting) remember(now time.Time) store.IssueMemory {
	memory, issue := s.memory, s.issue
	noteEndorsement(&memory, issue)
	memory.Delegated = issue.Delegated
	if !s.unsettled && issue.State != memory.SeenState {
		memory.CalledBack, memory.ToldToMove = false, false
	}
	switch {
	case s.unsettled:
	case s.task.Status == task.Succeeded:
		s.rememberFinished(&memory, now)
	case !s.task.Status.GivenUp():
		memory.SeenState, memory.Labelled = issue.State, memory.Labelled && issue.HasLabel(runner.LabelStuck)
	case s.confirming:
		s.rememberGivenUp(&memory)
	}
	s.rememberHandOver(&memory)
	return memory
}

// rememberFinished tells an issue that a person has sent back from one that an automation has moved.
func (s sighting) rememberFinished(memory *store.IssueMemory, now time.Time) {
	issue, from := s.issue, memory.SeenState
	mayMeanSomething := issue.Progress == runner.Todo || issue.Progress == runner.InProgress
	if issue.State == from || (s.mover == nil && mayMeanSomething && from != "") { // its mover is looked up next time
		return
	}
	mover := cmp.Or(s.mover, &Actor{})
	memory.SeenState, memory.SentBackBy = issue.State, ""
	memory.Touched = issue.Progress == runner.Todo && mover.IsMember()
	if memory.Touched && mover.Role == Allowed {
		memory.SentBackBy = cmp.Or(mover.Name, "a member")
	}
	isOverwritten := mover.Role == Bot && issue.Progress == runner.InProgress && from == issue.Targets.afterWork()
	if isOverwritten && now.Sub(memory.FinishedAt) < restoreWindow && memory.Restores < maxRestores {
		memory.Restores, memory.WorkingState = memory.Restores+1, issue.State
	}
}

func (s sighting) rememberGivenUp(memory *store.IssueMemory) {
	if s.mover != nil && s.mover.Role == Bot {
		memory.SeenState = s.issue.State
	}
	if actedOn(*memory, s.issue) {
		// A task that ended with its issue closed was never handed back, so it is now.
		memory.Touched, memory.WorkingState = true, ""
	}
}
