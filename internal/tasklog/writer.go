package tasklog

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// A stage's log gets its first liveBytes as they come, and then as much of the rest as fits in lateBytes.
	liveBytes = 8 << 20
	lateBytes = 512 << 10
)

// Writer appends one stage's output to the task's log. It is safe for concurrent use.
// It never fails, since a full disk must not look like a failed agent.
type Writer struct {
	// logs is nil if the output belongs to no task.
	logs   *Logs
	taskID string

	mu       sync.Mutex
	out      io.WriteCloser
	written  int
	lastByte byte
	late     *proc.Capture
}

// BeginStage returns the writer for a stage of a task. The caller must close it.
func (l *Logs) BeginStage(taskID, stage string) (*Writer, error) {
	out, err := l.backend.appendTo(taskID)
	if err != nil {
		return nil, err
	}
	w := &Writer{logs: l, taskID: taskID, out: out, late: proc.NewCapture(lateBytes)}
	w.Printf("== %s %s\n", time.Now().Format(time.DateTime), stage)
	return w, nil
}

// To returns a writer that belongs to no task, and keeps no records. Closing it leaves out open.
func To(out io.Writer) *Writer {
	return &Writer{out: nopCloser{out}, lastByte: '\n', late: proc.NewCapture(lateBytes)}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written >= liveBytes {
		return w.late.Write(p)
	}
	w.append(p)
	return len(p), nil
}

// Printf writes a remark of OpenSwarm's own.
func (w *Writer) Printf(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func (w *Writer) append(p []byte) {
	if len(p) == 0 {
		return
	}
	_, _ = w.out.Write(p)
	w.written += len(p)
	w.lastByte = p[len(p)-1]
}

// Close writes what was held back, and ends the last line.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.append([]byte(w.late.String()))
	if w.lastByte != '\n' {
		w.append([]byte{'\n'})
	}
	_ = w.out.Close()
}

// Keep stores a record of the task's current stage, without secrets. Like the log, it never fails the stage.
func (w *Writer) Keep(ctx context.Context, record Record, text string) {
	if w.logs == nil {
		return
	}
	started, err := w.logs.store.LastEventAmong(ctx, w.taskID, task.EventStageStarted)
	if err != nil || started.ID == 0 {
		return
	}
	if record == Output {
		if w.logs.HasRecord(ctx, started, record) {
			return
		}
		text = text[max(len(text)-maxRecordedOutput, 0):]
	}
	_ = w.logs.backend.saveRecord(ctx, recordID(started, record), w.logs.secrets.Clean(text))
}
