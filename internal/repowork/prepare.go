package repowork

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// lookupTimeout keeps a slow service from holding a run up, where the run can do without its answer.
const lookupTimeout = 5 * time.Second

// RereadIssue fetches the task's issue as it is now. It reports false if there is none, or if the tracker cannot be
// asked: the run then goes on with the text that was approved.
func (s *Stage) RereadIssue(ctx context.Context) (runner.Candidate, bool) {
	if !s.Task.Source.IsTracker() || s.Reread == nil {
		return runner.Candidate{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	candidate, err := s.Reread(ctx, s.Task.Source, s.Task.SourceKey)
	if err != nil {
		s.Logger.Warn("cannot read the issue again; going on with it as it was",
			zap.String("task", s.Task.ID), zap.Error(err))
	}
	return candidate, err == nil
}

// reconsider returns a conclusion that admits the task anew,
// if a run is about to begin and its issue has changed since it was admitted. Otherwise it returns nil.
func (s *Stage) reconsider(ctx context.Context) (executor.Conclusion, error) {
	if s.Task.Stage != engine.StagePrepare {
		return nil, nil
	}
	candidate, found := s.RereadIssue(ctx)
	if !found {
		return nil, nil
	}
	if isSame, err := s.Engine.IsAsAdmitted(ctx, s.Machine.Config(), s.Task.ID, candidate); isSame || err != nil {
		return nil, err
	}
	if s.Task.ForegroundNode != "" { // a person waits for the task, which could now only wait for the daemon
		return nil, &flow.StageError{Recovery: flow.AskPersonAndEndRun, Reason: task.Reasonf(task.ReasonTextChanged,
			"Its issue has changed since the task was approved. Only the daemon can read it again.")}
	}
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		return tx.Readmit(ctx, s.Machine.Config(), t, candidate)
	}, nil
}

// prepare is the first stage of every run. It fetches the task's uploads and its base, and readies its worktree.
func (s *Stage) prepare(ctx context.Context) (executor.Conclusion, error) {
	if _, err := s.gatherAttachments(ctx); err != nil {
		return nil, err
	}
	prepared, err := s.ReadyWorktree(ctx)
	if err != nil {
		return nil, err
	}
	prepared.applyTo(&s.Task) // the recipe is read from the new base
	next, err := s.stageAfterPrepare(ctx)
	if err != nil {
		return nil, err
	}
	var forbidden task.Reason
	if s.Keeper.Terms.Digest != "" { // otherwise the repository's file is invalid, which the preflight reports
		forbidden, err = s.ruleAgainstBranch(ctx, prepared.repository)
	}
	if err != nil {
		return nil, err
	}
	var topFiles []string
	// A repair's text describes work that is already done, and a replay's files are in nobody's way.
	if !s.work.Base.Broken && !s.Task.IsReplay() {
		topFiles = s.analyst().impactOfText(ctx).Top
	}
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		t.Progress.TopFiles = topFiles
		if err := prepared.Store(ctx, tx, t); err != nil {
			return err
		}
		if forbidden.Code != "" {
			return tx.ParkAndForgetRun(ctx, t, forbidden)
		}
		overlap, err := tx.OverlapHold(ctx, t)
		if err != nil {
			return err
		}
		if overlap.Code == "" {
			t.Stage = next
			return NoteStart(ctx, tx, t, prepared.Base)
		}
		if err := tx.ForgetRun(ctx, t); err != nil {
			return err
		}
		return tx.Hold(ctx, t, task.Queued, overlap)
	}, nil
}

// NoteStart is [executor.NoteStart] for work on the given base.
func NoteStart(ctx context.Context, tx *engine.Txn, t *store.Task, base mirror.Base) error {
	return executor.NoteStart(ctx, tx, t, fmt.Sprintf("Working in %s, from %s.", t.Project, DescribeBase(base)))
}

// stageAfterPrepare returns the preflight if one is due, and else the flow's first stage. It leaves an invalid
// recipe for the preflight to report, so that the base is recorded first.
func (s *Stage) stageAfterPrepare(ctx context.Context) (string, error) {
	err := s.settleTerms(ctx)
	if stageErr, ok := errors.AsType[*flow.StageError](err); ok && stageErr.Reason.Code == task.ReasonInvalidRecipe {
		return stagePreflight, nil
	}
	if err != nil {
		return "", err
	}
	if needed, err := s.needsPreflight(ctx); err != nil || needed {
		return stagePreflight, err
	}
	return s.work.Flow().First(), nil
}
