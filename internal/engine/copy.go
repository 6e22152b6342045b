package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// Copied says what [Engine.CopyTo] has copied.
type Copied struct {
	Tasks     int `json:"tasks"`
	Rows      int `json:"rows"`
	Logs      int `json:"logs"`
	Snapshots int `json:"snapshots"`
}

// CopyTo copies the SQLite database into an unused shared one, with the logs, records and
// snapshots that are files beside it. It is all or nothing. No node may be running.
func (e *Engine) CopyTo(ctx context.Context, target *store.Store, git *workspace.Manager) (copied Copied, err error) {
	if live, _ := e.registry.Nodes(); len(live) > 0 {
		return copied, refuse("OpenSwarm is running on %s; end each `run` and `mcp`, and stop the daemon with `openswarm stop`", e.home)
	}
	before, err := e.store.LastEventID(ctx)
	if err != nil {
		return copied, err
	}
	copied.Rows, err = e.store.CopyTo(ctx, target, func(tx *store.Tx) error {
		tasks, err := e.store.Tasks(ctx)
		for i := 0; err == nil && i < len(tasks); i++ {
			if err = e.copyFiles(ctx, tx, &tasks[i], git, target.Site(), &copied); err != nil {
				err = fmt.Errorf("copy the files of %s: %w", tasks[i].ID, err)
			}
		}
		copied.Tasks = len(tasks)
		if after, afterErr := e.store.LastEventID(ctx); err != nil || afterErr != nil || after == before {
			return cmp.Or(err, afterErr)
		}
		return refuse("a task has changed meanwhile, so nothing was copied; try again")
	})
	return copied, err
}

func (e *Engine) copyFiles(ctx context.Context, tx *store.Tx, t *store.Task, git *workspace.Manager, site string, copied *Copied) error {
	if t.Origin() == task.FromRun {
		t.Order.Site = site
		if err := tx.SaveTask(ctx, t); err != nil {
			return err
		}
	}
	if err := errors.Join(e.copyLog(ctx, tx, t.ID, copied), e.copyRecords(ctx, tx, t.ID)); err != nil {
		return err
	}
	snapshot, err := e.packWork(ctx, t, git, site)
	if snapshot == nil || err != nil {
		return err
	}
	copied.Snapshots++
	return errors.Join(tx.Upload(ctx, t.ID, t.JobID, *snapshot), tx.KeepUpload(ctx, t.ID, t.JobID))
}

// packWork returns nil for a task that has none here.
func (e *Engine) packWork(ctx context.Context, t *store.Task, git *workspace.Manager, site string) (*store.Snapshot, error) {
	if _, err := os.Stat(squad.OperationDir(e.home, t.ID)); err == nil {
		return e.packFolder(ctx, t.ID, site)
	}
	if worktree := git.Worktree(t.ID, t.Path); t.Progress.BaseCommit != "" && worktree.Exists() {
		return pack(ctx, worktree, t, cmp.Or(t.Progress.Tree, t.Progress.BaseTree), site, e.secrets)
	}
	return nil, nil //nolint:nilnil // See above.
}

func (e *Engine) copyLog(ctx context.Context, tx *store.Tx, taskID string, copied *Copied) error {
	log, done, err := e.OpenLog(ctx, taskID)
	if err != nil {
		return err
	}
	defer done()
	if log.Size() > 0 {
		copied.Logs++
	}
	for piece := make([]byte, min(log.Size(), 1<<20)); ; {
		read, err := log.Read(piece)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if _, appendErr := tx.AppendLog(ctx, taskID, piece[:read]); err != nil || appendErr != nil {
			return errors.Join(err, appendErr)
		}
	}
}

func (e *Engine) copyRecords(ctx context.Context, tx *store.Tx, taskID string) error {
	entries, err := os.ReadDir(recordsDir(e.home, taskID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		number, kind, _ := strings.Cut(entry.Name(), ".")
		if started, notOurs := strconv.ParseInt(number, 10, 64); notOurs == nil {
			text, readErr := os.ReadFile(filepath.Join(recordsDir(e.home, taskID), entry.Name()))
			err = errors.Join(err, readErr, tx.SaveRecord(ctx, store.RecordID{TaskID: taskID, StageStarted: started, Kind: kind}, string(text)))
		}
	}
	return err
}
