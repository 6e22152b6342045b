package store

import (
	"context"
	"io"
	"slices"
)

// The queries here are for a shared database only. What they write is of no weight in
// any decision, so it does not wait for the write lock.

// maxLogChunk bounds what a read fetches beyond the bytes that it wants.
const maxLogChunk = 128 << 10

// AppendLog adds to the end of a task's log, and returns how much of text it has stored.
func (q Queries) AppendLog(ctx context.Context, taskID string, text []byte) (stored int, err error) {
	for chunk := range slices.Chunk(text, maxLogChunk) {
		if _, err := q.conn.ExecContext(ctx, `INSERT INTO log_chunks (task_id, ends_at, content)
			SELECT $1, coalesce(max(ends_at), 0) + $2, $3 FROM log_chunks WHERE task_id = $1`,
			taskID, len(chunk), chunk); err != nil {
			return stored, classified(err)
		}
		stored += len(chunk)
	}
	return stored, nil
}

// Log returns a task's log as far as it has been stored. It is read under ctx.
func (q Queries) Log(ctx context.Context, taskID string) (*io.SectionReader, error) {
	size, err := One(ctx, q, Single[int64], `SELECT coalesce(max(ends_at), 0) FROM log_chunks WHERE task_id = $1`, taskID)
	return io.NewSectionReader(
		readerAt(func(p []byte, offset int64) (int, error) { return q.readLog(ctx, taskID, p, offset) }), 0, size), err
}

type readerAt func(p []byte, offset int64) (int, error)

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) { return r(p, offset) }

func (q Queries) readLog(ctx context.Context, taskID string, p []byte, offset int64) (read int, err error) {
	pieces, err := All(ctx, q, Single[[]byte], `SELECT substring(content
		FROM greatest($2 - ends_at + length(content), 0)::int + 1) FROM log_chunks
		WHERE task_id = $1 AND ends_at > $2 AND ends_at < $3::bigint + $4 AND ends_at - length(content) < $3
		ORDER BY ends_at`,
		taskID, offset, offset+int64(len(p)), maxLogChunk)
	for _, piece := range pieces {
		read += copy(p[read:], piece)
	}
	if err == nil && read < len(p) {
		err = io.EOF
	}
	return read, err
}

// RecordID names something that a stage keeps for people to read.
type RecordID struct {
	TaskID string
	// StageStarted is the event with which the stage began.
	StageStarted int64
	Kind         string
}

// SaveRecord replaces a record.
func (q Queries) SaveRecord(ctx context.Context, id RecordID, text string) error {
	_, err := q.conn.ExecContext(ctx, `INSERT INTO stage_records (task_id, event_id, kind, content) VALUES ($1, $2, $3, $4)
		ON CONFLICT (task_id, event_id, kind) DO UPDATE SET content = excluded.content`,
		id.TaskID, id.StageStarted, id.Kind, text)
	return classified(err)
}

const recordByID = ` FROM stage_records WHERE task_id = $1 AND event_id = $2 AND kind = $3`

// Record returns a record, or "".
func (q Queries) Record(ctx context.Context, id RecordID) (string, error) {
	return OrZero(One(ctx, q, Single[string], `SELECT content`+recordByID, id.TaskID, id.StageStarted, id.Kind))
}

// HasRecord reports whether there is such a record.
func (q Queries) HasRecord(ctx context.Context, id RecordID) (bool, error) {
	return OrZero(One(ctx, q, Single[bool], `SELECT TRUE`+recordByID, id.TaskID, id.StageStarted, id.Kind))
}
