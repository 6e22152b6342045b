package executor

import (
	"context"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// The wait after a stage that found something down grows from firstStallWait to longestStallWait.
	firstStallWait, longestStallWait = 2 * time.Second, 5 * time.Minute
	// maxStall caps the wait for something that should have come back by itself.
	maxStall = 24 * time.Hour
)

// OriginPrefix comes before a project's name in [OriginSubject].
const OriginPrefix = "the origin of "

// OriginSubject names the git remote of the project of t, as the subject of a condition.
func OriginSubject(t *store.Task) string { return OriginPrefix + t.Project }

// concludeError decides what a stage that could not end means for its task. That never costs an attempt: only a
// flow's own outcome does.
func (s *Stage) concludeError(err error) Conclusion {
	if diverted, ok := errors.AsType[*divertError](err); ok {
		return diverted.conclude
	}
	stageErr := s.classify(err)
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		if err := s.recoverFrom(ctx, tx, t, stageErr); err != nil || t.Stage != engine.StagePrepare {
			return err
		}
		return tx.ForgetRun(ctx, t)
	}
}

// classify says how to recover from an error of the database, of git or of a code host.
func (s *Stage) classify(err error) *flow.StageError {
	if stageErr, ok := errors.AsType[*flow.StageError](err); ok {
		return stageErr
	}
	if engine.IsTransient(err) {
		return &flow.StageError{Reason: task.Reasonf(task.ReasonOutage, "OpenSwarm cannot store its work just now: %v.", err)}
	}
	if refused, ok := errors.AsType[*git.RefusedError](err); ok {
		return flow.NeedsPerson(task.ReasonRepository, "Git: %v.", refused)
	}
	if remote, ok := errors.AsType[*git.RemoteError](err); ok {
		if !remote.Denied {
			unreachable := task.Reasonf(task.ReasonOutage, "The project's origin cannot be reached. (%v)", remote)
			return &flow.StageError{Reason: unreachable}
		}
		return &flow.StageError{Service: OriginSubject(&s.Task), Reason: task.Reasonf(task.ReasonCredentials,
			"The project's origin refused OpenSwarm. Check %s, or your git credentials. (%v)", s.Hosts.TokenKeys(), remote)}
	}
	if failure, ok := errors.AsType[*codehost.Error](err); ok {
		if failure.Kind == codehost.Refused {
			return &flow.StageError{Recovery: flow.AskPerson, Reason: failure.Reason()}
		}
		return &flow.StageError{Service: failure.Host.Name, Reason: failure.Reason()}
	}
	return flow.NeedsPerson(task.ReasonInternal, "OpenSwarm itself failed: %v.", err)
}

// recoverFrom applies the error's recovery to t.
// A task in the foreground waits for nothing but another call's share of the budget.
// In any other case, the person who runs it is told instead.
func (s *Stage) recoverFrom(ctx context.Context, tx *engine.Txn, t *store.Task, stageErr *flow.StageError) error {
	reason, inForeground := stageErr.Reason, t.ForegroundNode != ""
	switch {
	case stageErr.Recovery == flow.AskPersonAndEndRun:
		return tx.ParkAndForgetRun(ctx, t, reason)
	case stageErr.Recovery == flow.RetryNow:
		return tx.Record(ctx, t, task.EventNote, reason.Text)
	case stageErr.Recovery == flow.Requeue && (!inForeground || reason.Code == task.ReasonBudgetReserved):
		return tx.Hold(ctx, t, task.Queued, reason)
	}
	if stageErr.Service != "" {
		if err := tx.ReportProblem(ctx, stageErr.Service, reason); err != nil {
			return err
		}
	}
	countStall(t, reason, tx.Now)
	switch {
	case stageErr.Recovery == flow.AskPerson, inForeground:
		return tx.Park(ctx, t, reason)
	case reason.Code != task.ReasonRateLimited && tx.Now.Sub(t.Progress.StalledSince) > maxStall:
		reason.Text += " That has lasted for a day."
		return tx.Park(ctx, t, reason)
	case !reason.Until.After(tx.Now):
		wait := engine.OutageBackoff(s.Machine.Config(), firstStallWait, longestStallWait, t.Progress.Stalls)
		reason.Until = tx.Now.Add(wait)
	}
	return tx.Hold(ctx, t, task.Waiting, reason)
}

// countStall notes that the stage of t has been kept from ending once more.
func countStall(t *store.Task, reason task.Reason, now time.Time) {
	progress := &t.Progress
	if progress.Stalls == 0 {
		progress.StalledSince = now
	}
	if reason.Code == task.ReasonRateLimited && reason.Until.After(now) {
		progress.StalledSince = reason.Until // a wait with a known end does not count towards maxStall
	}
	progress.Stalls++
	progress.Crashes = 0
}
