// Package tasklog keeps what a task's agents and commands print, and the records that its stages leave for people.
// They are files in the data directory, or rows of a shared database so that every machine can show them.
package tasklog

import (
	"context"
	"io"
	"os"

	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Record is a kind of text that a stage keeps for people to read.
type Record string

// The records of a stage.
const (
	Prompt Record = "prompt" // the last prompt that the stage sent
	Output Record = "output" // the end of its first command's output
)

// maxRecordedOutput is enough for a failure. The log has the rest.
const maxRecordedOutput = 16 << 10

// backend is where logs and records are kept.
type backend interface {
	// open returns an empty log for a task that has none. The caller calls done when it has read the log.
	open(ctx context.Context, taskID string) (log *io.SectionReader, done func(), err error)
	appendTo(taskID string) (io.WriteCloser, error)
	hasRecord(ctx context.Context, id store.RecordID) (bool, error)
	// record returns "" for one that is not there.
	record(ctx context.Context, id store.RecordID) (string, error)
	saveRecord(ctx context.Context, id store.RecordID, text string) error
}

// Logs has the logs and records of all tasks.
type Logs struct {
	store   *store.Store
	secrets *redact.Secrets
	files   files
	backend backend
}

// New returns the logs of the data directory home, whose database is db.
func New(db *store.Store, home string, secrets *redact.Secrets) *Logs {
	logs := &Logs{store: db, secrets: secrets, files: files{home}, backend: files{home}}
	if db.Shared() {
		logs.backend = database{db}
	}
	return logs
}

// Open returns a task's output so far, which is read under ctx. The caller calls done when it has read it.
func (l *Logs) Open(ctx context.Context, taskID string) (log *io.SectionReader, done func(), err error) {
	return l.backend.open(ctx, taskID)
}

// HasRecord reports whether the stage that began with the given event has kept a record that can be read.
func (l *Logs) HasRecord(ctx context.Context, started task.Event, record Record) bool {
	has, err := l.backend.hasRecord(ctx, recordID(started, record))
	return has && err == nil
}

// Record returns a record of the stage that began with the given event, or "" if none can be read.
func (l *Logs) Record(ctx context.Context, started task.Event, record Record) string {
	text, _ := l.backend.record(ctx, recordID(started, record)) // most stages have none
	return text
}

// RemoveFiles deletes the log and the records that a task has in the data directory.
func (l *Logs) RemoveFiles(taskID string) error {
	if err := os.RemoveAll(l.files.logPath(taskID)); err != nil {
		return err
	}
	return os.RemoveAll(l.files.recordsDir(taskID))
}

func recordID(started task.Event, record Record) store.RecordID {
	return store.RecordID{TaskID: started.TaskID, StageStarted: started.ID, Kind: string(record)}
}
