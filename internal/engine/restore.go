package engine

import (
	"context"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// PauseIfRestored pauses all work, and alerts people, when a database that was restored from a backup is first opened.
func (e *Engine) PauseIfRestored(ctx context.Context) error {
	if backedUpAt, err := e.Store.BackedUpAt(ctx); err != nil || backedUpAt.IsZero() {
		return err
	}
	return e.Update(ctx, func(tx *Txn) error {
		backedUpAt, err := tx.BackedUpAt(ctx) // another process may have been quicker
		if err != nil || backedUpAt.IsZero() {
			return err
		}
		if err := tx.DropBackupMarks(ctx); err != nil {
			return err
		}
		tx.Settings.Paused, tx.Settings.RestoredFrom = true, backedUpAt
		if err := tx.SaveSettings(ctx, tx.Settings); err != nil {
			return err
		}
		hold := RestoreHold(tx.Settings)
		return tx.Broadcast(ctx, task.EventAlert, hold.Text, hold.Actions...)
	})
}

// RestoreHold returns why a restored database is paused, or the zero reason. Unlike a person's pause, it also holds
// the runs that have begun, since those are the likeliest to have finished after the backup.
func RestoreHold(settings store.Settings) task.Reason {
	if !settings.Paused || settings.RestoredFrom.IsZero() {
		return task.Reason{}
	}
	return task.Reasonf(task.ReasonPaused, "Paused, since the database was restored from a backup of %s. "+
		"First cancel the open tasks whose issues or pull requests show them done. "+
		"The spend and the work since the backup are forgotten, so budgets count too little and tasks can run again.",
		settings.RestoredFrom.Local().Format("2006-01-02 15:04 MST"),
	).Offering(task.ResumeAuto.To("lift the pause", ""))
}
