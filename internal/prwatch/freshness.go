package prwatch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/prstate"
)

// noteUnread marks the chosen open pull requests as out of date, if failure is a code host's.
func (w *Watcher) noteUnread(ctx context.Context, failure error, chosen func(prstate.ID) bool) error {
	refusal, isHosts := errors.AsType[*codehost.Error](failure)
	if !isHosts {
		return nil
	}
	return w.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		pulls, err := tx.OpenPulls(ctx)
		if err != nil {
			return err
		}
		why := tx.Secrets.Clean(refusal.Reason().Text)
		for _, pull := range pulls {
			if !chosen(pull.ID) || pull.Unread == why {
				continue
			}
			repository, err := tx.Repository(ctx, pull.Repository)
			if err != nil {
				return err
			}
			pull.ReadAt, pull.Unread = pull.LastRead(repository), why
			if err := tx.SavePull(ctx, pull); err != nil {
				return err
			}
		}
		return nil
	})
}

// giveUpOn marks all open pull requests of a repository as out of date, and returns failure.
func (w *Watcher) giveUpOn(ctx context.Context, repository string, failure error) error {
	w.looking.Lock()
	defer w.looking.Unlock()
	return cmp.Or(w.noteUnread(ctx, failure, func(pull prstate.ID) bool { return pull.Repository == repository }), failure)
}

// noteSurvey records how a survey of a whole repository, which began at the given time, has ended.
// The pull requests that it could not read have been marked, so the time holds for all others.
func (w *Watcher) noteSurvey(ctx context.Context, name string, began time.Time, failure error) error {
	refusal, isHosts := errors.AsType[*codehost.Error](failure)
	if (failure != nil && !isHosts) || ctx.Err() != nil {
		return nil
	}
	w.looking.Lock()
	defer w.looking.Unlock()
	return w.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		repository, err := tx.Repository(ctx, name)
		if err != nil {
			return err
		}
		repository.ReadAt, repository.Unread = began.Truncate(time.Millisecond), ""
		if isHosts {
			repository.Unread = tx.Secrets.Clean(refusal.Reason().Text)
		}
		return tx.SaveRepository(ctx, repository)
	})
}
