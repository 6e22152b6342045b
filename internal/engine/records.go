package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// Record is something that a stage keeps for people to read.
type Record string

// The records of a stage.
const (
	RecordPrompt Record = "prompt" // the last that it sent
	RecordOutput Record = "output" // the end of that of its first command
)

// maxRecordedOutput is enough for a failure. The log has the rest.
const maxRecordedOutput = 16 << 10

// RecordPath returns the file with a record of the stage that began with the given event.
func RecordPath(home, taskID string, stageStarted int64, record Record) string {
	return filepath.Join(workspace.TaskDir(home, taskID), "stages", fmt.Sprintf("%d.%s", stageStarted, record))
}

// keep stores a record of the current stage. Like the log, it never fails one.
func (d *driver) keep(ctx context.Context, record Record, text string) {
	started, err := d.node.engine.store.LastEventAmong(ctx, d.task.ID, task.EventStageStarted)
	path := RecordPath(d.node.engine.home, d.task.ID, started.ID, record)
	if err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	if record == RecordOutput {
		if _, err := os.Stat(path); err == nil {
			return
		}
		text = text[max(len(text)-maxRecordedOutput, 0):]
	}
	_ = os.WriteFile(path, []byte(d.node.engine.secrets.Clean(text)), 0o600)
}

// RemoveWorktree has that of an ended task removed now, as it would be in time: after its teardown, and with its work kept.
func (e *Engine) RemoveWorktree(ctx context.Context, id string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error {
		if !t.Status.Ended() {
			return refuse("%s still needs its worktree: it is %s. Give it up first, with `cancel %[1]s`.", t.ID, t.Status)
		}
		return c.SaveRemoval(ctx, store.Removal{TaskID: t.ID, DueAt: c.now})
	})
}
