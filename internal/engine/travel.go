package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// On a shared database a run can move between machines: each stage's commit holds a
// snapshot, from which a node that lacks the task's files makes them again.

// maxStoredPatch bounds what `diff` shows on a machine that lacks the task's files.
const maxStoredPatch = 8 << 20

// arrive brings the worktree to the task's last snapshot, unless that was taken here.
func (d *driver) arrive(ctx context.Context) error {
	db, t := d.node.engine.store, &d.task
	if !db.Shared() || t.Progress.BaseCommit == "" {
		return nil
	}
	files, err := db.Whereabouts(ctx, t.ID)
	if err != nil || files.Site == "" || files.Pinned || (files.Site == db.Site() && d.worktree.IsWhole()) {
		return err
	}
	start, startErr := d.wayToOrigin(ctx)
	parcel, parcelErr := db.Parcel(ctx, t.ID)
	if err := errors.Join(startErr, parcelErr); err != nil {
		return err
	}
	if t.Parent != "" {
		if err := d.gatherFamily(ctx, t.Parent); err != nil {
			return err
		}
	}
	// What is left of an earlier stay would have agents resume conversations that have gone on since.
	if err := d.premises().tearDown(ctx); err != nil && ctx.Err() == nil {
		d.log.printf("Cleaning up after an earlier stay on this machine: %v.\n", err)
	}
	if err := workspace.RemoveAll(d.premises().private()); err != nil {
		return err
	}
	d.log.printf("Going on from the last snapshot, on %s.\n", d.node.name())
	wasSetUp, err := d.worktree.Unpack(ctx, parcel, start)
	if err != nil {
		return err
	}
	return d.furnish(ctx, start.Checkout, wasSetUp)
}

// recoverFiles undoes what a kill has left half done. A run that has begun may also have lost its
// worktree, as one has that was restored from a backup.
func (d *driver) recoverFiles(ctx context.Context) error {
	lost, wasSetUp := !d.worktree.HasFiles() && d.task.Stage != stagePrepare, !d.worktree.NeedsSetup()
	if err := d.worktree.Recover(ctx); err != nil || !lost {
		return err
	}
	checkout, err := d.node.workspaces.Inspect(ctx, d.task.Path)
	if err != nil {
		return err
	}
	return d.furnish(ctx, checkout, wasSetUp)
}

// furnish gives a worktree that was made from a snapshot the ignored files that it had.
// The work may be what stops the setup, so that is left to the checks.
func (d *driver) furnish(ctx context.Context, checkout workspace.Checkout, wasSetUp bool) error {
	if err := d.worktree.Copy(ctx, checkout, d.project.Copy); err != nil || !wasSetUp || d.project.Setup == "" || d.task.Stage == stagePrepare {
		return err
	}
	setup := flow.Command{Script: d.project.Setup, KeepNewFiles: true, Timeout: d.cast.Tester.Timeout, Silence: d.cast.Tester.Silence}
	var result flow.CommandResult
	var runErr error
	err := d.worktree.Scratch(ctx, workspace.ScratchOptions{KeepNewFiles: true}, func([]string) {
		result, runErr = d.premises().runScript(ctx, setup, false, d.log)
	})
	if result.Failure != "" {
		d.log.printf("The setup failed on this machine (%s).\n", result.Failure)
	}
	return errors.Join(err, runErr)
}

func (d *driver) wayToOrigin(ctx context.Context) (workspace.Start, error) {
	checkout, err := d.node.workspaces.Inspect(ctx, d.task.Path)
	repository, _ := d.node.opts.GitHub.Repository(checkout.Origin...) // elsewhere there is no token
	return workspace.Start{Checkout: checkout, Token: repository.Token}, err
}

// gatherFamily fetches what other machines have made of the branch that a task's subtasks share,
// as far as that was recorded before the call.
func (d *driver) gatherFamily(ctx context.Context, parentID string) error {
	db := d.node.engine.store
	if !db.Shared() {
		return nil
	}
	subtasks, err := db.Subtasks(ctx, parentID)
	if err != nil {
		return err
	}
	makers := []string{parentID}
	for i := range subtasks {
		if subtasks[i].Status == task.Succeeded {
			makers = append(makers, subtasks[i].ID)
		}
	}
	for _, id := range makers {
		if err := d.gather(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) gather(ctx context.Context, id string) error {
	db := d.node.engine.store
	switch files, err := db.Whereabouts(ctx, id); {
	case err != nil, files.Site == "", files.Site == db.Site():
		return err
	case files.Pinned:
		return &setbackError{lasting: true, reason: because(task.ReasonOtherMachine,
			"It builds on %s, whose work is too large to leave its machine. Stop the daemons on all others.", id)}
	}
	start, startErr := d.wayToOrigin(ctx)
	parcel, parcelErr := db.Parcel(ctx, id)
	if err := errors.Join(startErr, parcelErr); err != nil {
		return err
	}
	return d.worktree.Gather(ctx, parcel, start)
}

// takeSnapshot readies one for the commit that follows a stage, which ended with stageErr.
func (d *driver) takeSnapshot(ctx context.Context, stageErr error) (err error) {
	db, t := d.node.engine.store, &d.task
	if !db.Shared() || !d.recovered {
		return nil
	}
	if isOperation(t) {
		d.snapshot, err = d.node.engine.packFolder(ctx, t.ID, db.Site())
		return err
	}
	movesBase := t.Stage == stagePrepare || t.Stage == stageCombine
	// A stage that fails to move the base may leave it out of step with the task.
	if (stageErr != nil && movesBase) || (t.Progress.BaseCommit == "" && d.worktree.LastTree() == "") {
		return nil
	}
	if stageErr != nil {
		if err := d.worktree.Recover(ctx); err != nil {
			return err
		}
	}
	tree, err := d.worktree.Snapshot(ctx)
	if err == nil {
		d.snapshot, err = pack(ctx, d.worktree, t, tree, db.Site(), d.node.engine.secrets)
	}
	return err
}

// pack returns nil if the worktree's last snapshot still holds.
func pack(ctx context.Context, worktree *workspace.Worktree, t *store.Task, tree, site string, secrets *redact.Secrets) (*store.Snapshot, error) {
	parcel, err := worktree.Pack(ctx, tree, t.Parent != "")
	pinned := errors.Is(err, workspace.ErrParcelTooLarge)
	if parcel == nil && !pinned {
		return nil, err
	}
	patch := proc.NewCapture(maxStoredPatch)
	err = worktree.WriteChange(ctx, patch, tree)
	return &store.Snapshot{Whereabouts: store.Whereabouts{Site: site, Pinned: pinned}, Parcel: parcel, Patch: []byte(secrets.Hide(patch.String()))}, err
}

// uploadSnapshot sends the one that waits for the commit, if any.
func (d *driver) uploadSnapshot(ctx, run context.Context) error {
	if d.snapshot == nil {
		return nil
	}
	return outlastOutage(run.Done(), func() error { return d.node.engine.store.Upload(ctx, d.task.ID, d.job.ID, *d.snapshot) })
}

func (d *driver) keepSnapshot(ctx context.Context, c *change, t *store.Task) error {
	snapshot := d.snapshot
	if d.snapshot = nil; snapshot == nil {
		return nil
	}
	if snapshot.Pinned {
		if before, err := c.Whereabouts(ctx, t.ID); err != nil {
			return err
		} else if !before.Pinned {
			text := fmt.Sprintf("It can go on only on %s, since %v.", d.node.name(), workspace.ErrParcelTooLarge)
			if err := c.record(ctx, t, task.EventNote, text); err != nil {
				return err
			}
		}
	}
	return c.KeepUpload(ctx, t.ID, d.job.ID)
}
