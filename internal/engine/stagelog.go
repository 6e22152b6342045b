package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/workspace"
)

const (
	// A stage's log has its first liveLogBytes as they come, and then what fits
	// in lateLogBytes of the rest.
	liveLogBytes = 8 << 20
	lateLogBytes = 512 << 10
)

// logPath returns the file that has the output of a task's agents and commands, on SQLite.
func logPath(home, taskID string) string {
	return filepath.Join(workspace.TaskDir(home, taskID), "log")
}

// OpenLog returns a task's output so far, which is read under ctx. It is empty if there is none.
func (e *Engine) OpenLog(ctx context.Context, taskID string) (log *io.SectionReader, done func(), err error) {
	if e.store.Shared() {
		log, err = e.store.Log(ctx, taskID)
		return log, func() {}, err
	}
	file, err := os.Open(logPath(e.home, taskID))
	if errors.Is(err, fs.ErrNotExist) {
		return io.NewSectionReader(strings.NewReader(""), 0, 0), func() {}, nil
	} else if err != nil {
		return nil, nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	return io.NewSectionReader(file, 0, size), func() { _ = file.Close() }, err
}

// stageLog appends one stage's output to the task's log. It is safe for
// concurrent use, and never fails: a full disk must not look like a failed agent.
type stageLog struct {
	mu       sync.Mutex
	file     io.WriteCloser
	written  int
	lastByte byte
	late     *proc.Capture
}

func (e *Engine) openStageLog(taskID, stage string) (*stageLog, error) {
	file, err := e.appendToLog(taskID)
	if err != nil {
		return nil, err
	}
	log := &stageLog{file: file, late: proc.NewCapture(lateLogBytes)}
	log.printf("== %s %s\n", time.Now().Format(time.DateTime), stage)
	return log, nil
}

func (e *Engine) appendToLog(taskID string) (io.WriteCloser, error) {
	if e.store.Shared() {
		return openSharedLog(e.store, taskID), nil
	}
	path := logPath(e.home, taskID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func (l *stageLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written >= liveLogBytes {
		return l.late.Write(p)
	}
	l.append(p)
	return len(p), nil
}

func (l *stageLog) printf(format string, args ...any) { _, _ = fmt.Fprintf(l, format, args...) }

func (l *stageLog) append(p []byte) {
	if len(p) > 0 {
		_, _ = l.file.Write(p)
		l.written, l.lastByte = l.written+len(p), p[len(p)-1]
	}
}

func (l *stageLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.append([]byte(l.late.String()))
	if l.lastByte != '\n' {
		l.append([]byte{'\n'})
	}
	_ = l.file.Close()
}
