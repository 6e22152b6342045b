package tasklog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
)

// copyChunk is how much of a log is copied to a shared database at a time.
const copyChunk = 1 << 20

// files is the backend on SQLite, in each task's folder.
type files struct {
	home string
}

func (f files) logPath(taskID string) string {
	return filepath.Join(workspace.TaskDir(f.home, taskID), "log")
}

func (f files) recordsDir(taskID string) string {
	return filepath.Join(workspace.TaskDir(f.home, taskID), "stages")
}

func (f files) recordPath(id store.RecordID) string {
	return filepath.Join(f.recordsDir(id.TaskID), fmt.Sprintf("%d.%s", id.StageStarted, id.Kind))
}

func (f files) open(_ context.Context, taskID string) (*io.SectionReader, func(), error) {
	file, err := os.Open(f.logPath(taskID))
	if errors.Is(err, fs.ErrNotExist) {
		return io.NewSectionReader(strings.NewReader(""), 0, 0), func() {}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	return io.NewSectionReader(file, 0, size), func() { _ = file.Close() }, err
}

func (f files) appendTo(taskID string) (io.WriteCloser, error) {
	path := f.logPath(taskID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func (f files) hasRecord(_ context.Context, id store.RecordID) (bool, error) {
	_, err := os.Stat(f.recordPath(id))
	return err == nil, err
}

func (f files) record(_ context.Context, id store.RecordID) (string, error) {
	content, err := os.ReadFile(f.recordPath(id))
	return string(content), err
}

func (f files) saveRecord(_ context.Context, id store.RecordID, text string) error {
	if err := os.MkdirAll(f.recordsDir(id.TaskID), 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.recordPath(id), []byte(text), 0o600)
}

// CopyFilesTo copies a task's log and records from the data directory into tx, which is on a shared database.
// It reports whether the task has a log.
func (l *Logs) CopyFilesTo(ctx context.Context, tx *store.Tx, taskID string) (hasLog bool, err error) {
	log, done, err := l.files.open(ctx, taskID)
	if err != nil {
		return false, err
	}
	defer done()
	chunk := make([]byte, min(log.Size(), copyChunk))
	for {
		read, err := log.Read(chunk)
		if errors.Is(err, io.EOF) {
			return log.Size() > 0, l.files.copyRecordsTo(ctx, tx, taskID)
		}
		if err != nil {
			return false, err
		}
		if _, err := tx.AppendLog(ctx, taskID, chunk[:read]); err != nil {
			return false, err
		}
	}
}

func (f files) copyRecordsTo(ctx context.Context, tx *store.Tx, taskID string) error {
	entries, err := os.ReadDir(f.recordsDir(taskID))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		number, kind, _ := strings.Cut(entry.Name(), ".")
		started, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			continue // the file is not one of ours
		}
		id := store.RecordID{TaskID: taskID, StageStarted: started, Kind: kind}
		text, err := f.record(ctx, id)
		if err != nil {
			return err
		}
		if err := tx.SaveRecord(ctx, id, text); err != nil {
			return err
		}
	}
	return nil
}
