// Package learner makes the one call that turns the evidence of an ended pull request into proposed lessons.
// The call counts as one of the task that opened the pull request, so every budget of that task applies.
package learner

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// maxTries bounds how often a call begins that crashes and outages keep from ending.
	maxTries = 3
	// owedFor is how long after the end of its pull request a call is still made.
	owedFor = outcome.RevertWindow
	// recheckInterval is the longest sleep, and the wait for a hold that names no time.
	recheckInterval = time.Minute
	// afterOutage is the wait after a try that has failed.
	afterOutage = 15 * time.Minute
)

// Learner makes the calls that are owed, one at a time. Only the leader runs it.
type Learner struct {
	Engine  *engine.Engine
	Machine *execenv.Machine
	Logger  *zap.Logger
}

// Run works until ctx ends.
func (l Learner) Run(ctx context.Context) {
	hasRecovered := false
	for ctx.Err() == nil {
		changed := l.Engine.Changed()
		owed, err := lessonstore.OwedCalls(ctx, l.Engine.Store.Queries)
		if err == nil && !hasRecovered {
			err = l.releaseShares(ctx, owed)
			hasRecovered = err == nil
		}
		for _, call := range owed {
			if ctx.Err() == nil && hasRecovered && !call.DueAt.After(l.Engine.Now()) {
				err = errors.Join(err, l.learn(ctx, call))
			}
		}
		if err != nil && ctx.Err() == nil {
			l.Logger.Warn("cannot learn from a pull request; trying again", zap.Error(err))
			changed = nil
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(recheckInterval):
		}
	}
}

// releaseShares frees what calls that a crash cut short have reserved of the budgets. No reaper looks at an ended task.
func (l Learner) releaseShares(ctx context.Context, owed []lessonstore.Call) error {
	for _, call := range owed {
		if call.Tries == 0 {
			continue
		}
		err := l.Engine.Update(ctx, func(tx *engine.Txn) error {
			opener, err := tx.Task(ctx, call.TaskID)
			if err != nil || opener.Node != "" {
				return err
			}
			return tx.EndAgentCalls(ctx, opener.ID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// learn makes a call that is due, unless something holds it, and stores what comes of it.
func (l Learner) learn(ctx context.Context, call lessonstore.Call) error {
	opener, err := l.Engine.Store.Task(ctx, call.TaskID)
	if err != nil {
		return err
	}
	if isHeld, err := l.isHeld(ctx, &opener); isHeld || err != nil {
		return err
	}
	evidence, err := lessonstore.Evidence(ctx, l.Engine.Store.Queries, call)
	if err != nil {
		return err
	}
	if !l.isWanted(&opener) || call.Tries >= maxTries || l.Engine.Now().Sub(evidence.Whole.At) > owedFor {
		return l.finish(ctx, call, nil)
	}
	lock, err := l.Machine.LockTask(ctx, opener.ID) // or the janitor could remove the folders in use
	if err != nil {
		return err
	}
	defer lock.Close()

	call.Tries++
	if isOwed, err := l.save(ctx, call); !isOwed || err != nil {
		return err
	}
	proposals, callErr := l.ask(ctx, &opener, evidence)
	if callErr != nil && ctx.Err() != nil {
		return nil // the next leader tries again
	}
	if later, mayWork := postponed(call, callErr, l.Engine.Now()); mayWork {
		_, err := l.save(ctx, later)
		return err
	}
	if callErr != nil {
		l.Logger.Warn("there are no lessons from "+evidence.Whole.Pull, zap.String("task", opener.ID), zap.Error(callErr))
	}
	// The reply is paid for, so it outlasts a stop and waits for a database that is away.
	return engine.RetryWhileUnavailable(ctx.Done(), func() error { return l.finish(context.WithoutCancel(ctx), call, proposals) })
}

// isHeld reports whether the call has to wait: for a pause to be lifted, or for a task that was retried to end.
func (l Learner) isHeld(ctx context.Context, opener *store.Task) (bool, error) {
	settings, err := l.Engine.Store.Settings(ctx)
	return settings.Paused || settings.Projects[opener.Path].Paused || !opener.Status.Ended() || opener.Node != "", err
}

func (l Learner) isWanted(opener *store.Task) bool {
	cfg := l.Machine.Config()
	return cfg.ProjectAt(opener.Path).HasLessons() && (cfg.Allows(opener.Path) || !l.Engine.NeedsAllowedProject(opener))
}

// postponed returns the call with its next time, if it has failed in a way that passes. A hold costs no try.
func postponed(call lessonstore.Call, callErr error, now time.Time) (later lessonstore.Call, mayWork bool) {
	stageErr, ok := errors.AsType[*flow.StageError](callErr)
	switch {
	case !ok:
		return call, engine.IsTransient(callErr)
	case stageErr.Reason.Until.After(now): // a daily budget is spent, or the runtime is paused
		call.DueAt, call.Tries = stageErr.Reason.Until, call.Tries-1
	case stageErr.Recovery == flow.Requeue: // running agents have reserved the budget
		call.DueAt, call.Tries = now.Add(recheckInterval), call.Tries-1
	case stageErr.Cause != nil:
		call.DueAt = now.Add(afterOutage)
	default: // the task's own budget is spent, or the sandbox cannot be had
		return call, false
	}
	return call, true
}

func (l Learner) save(ctx context.Context, call lessonstore.Call) (isOwed bool, err error) {
	err = l.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		isOwed, err = lessonstore.SaveCall(ctx, tx.Tx, call)
		return err
	})
	return isOwed, err
}

// finish ends the call and stores its proposals, in one transaction.
func (l Learner) finish(ctx context.Context, call lessonstore.Call, proposals []lesson.Lesson) error {
	return l.Engine.Update(ctx, func(tx *engine.Txn) error {
		if wasOwed, err := lessonstore.EndCall(ctx, tx.Tx, call); !wasOwed || err != nil {
			return err
		}
		opener, err := tx.Task(ctx, call.TaskID) // whose checkout may have moved during the call
		for i := 0; err == nil && i < len(proposals); i++ {
			err = propose(ctx, tx, &opener, proposals[i])
		}
		return err
	})
}
