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

func recordsDir(home, taskID string) string {
	return filepath.Join(workspace.TaskDir(home, taskID), "stages")
}

// recordOf names a record of the stage that began with the given event.
func recordOf(started task.Event, record Record) store.RecordID {
	return store.RecordID{TaskID: started.TaskID, StageStarted: started.ID, Kind: string(record)}
}

// recordPath is where a record is kept on SQLite.
func (e *Engine) recordPath(id store.RecordID) string {
	return filepath.Join(recordsDir(e.home, id.TaskID), fmt.Sprintf("%d.%s", id.StageStarted, id.Kind))
}

// HasRecord reports whether the stage that began with the given event has kept a record that can be read.
func (e *Engine) HasRecord(ctx context.Context, started task.Event, record Record) bool {
	if e.store.Shared() {
		has, _ := e.store.HasRecord(ctx, recordOf(started, record))
		return has
	}
	_, err := os.Stat(e.recordPath(recordOf(started, record)))
	return err == nil
}

// Record returns one that a stage has kept, or "".
func (e *Engine) Record(ctx context.Context, started task.Event, record Record) string {
	if e.store.Shared() {
		text, _ := e.store.Record(ctx, recordOf(started, record))
		return text
	}
	content, _ := os.ReadFile(e.recordPath(recordOf(started, record))) // most stages have none
	return string(content)
}

// keep stores a record of the current stage. Like the log, it never fails one.
func (d *driver) keep(ctx context.Context, record Record, text string) {
	e := d.node.engine
	started, err := e.store.LastEventAmong(ctx, d.task.ID, task.EventStageStarted)
	if err != nil || (record == RecordOutput && e.HasRecord(ctx, started, record)) {
		return
	}
	if record == RecordOutput {
		text = text[max(len(text)-maxRecordedOutput, 0):]
	}
	if id := recordOf(started, record); e.store.Shared() {
		_ = e.store.SaveRecord(ctx, id, e.secrets.Clean(text))
	} else if os.MkdirAll(recordsDir(e.home, id.TaskID), 0o700) == nil {
		_ = os.WriteFile(e.recordPath(id), []byte(e.secrets.Clean(text)), 0o600)
	}
}
