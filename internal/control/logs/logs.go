package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/textsearch"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// LogPartBytes bounds a [LogPart].
	LogPartBytes = 128 << 10

	maxLogMatches = 200
	// matchContext is how much of a long line is kept on each side of a match.
	matchContext = 150
)

// LogPart is a piece of a task's log, of whole lines where they are short enough.
type LogPart struct {
	Text string `json:"text"`
	// Offset is where the piece begins, Next is where the following piece begins, and Size is where the log ends.
	Offset int64 `json:"offset"`
	Next   int64 `json:"next"`
	Size   int64 `json:"size"`
}

// OpenLog returns a task's output so far, which is read under ctx. It is empty if there is none.
func (s Service) OpenLog(ctx context.Context, t task.Task) (log *io.SectionReader, done func(), err error) {
	return s.core.Engine().Logs.Open(ctx, t.ID)
}

// LogFrom returns the piece that begins at offset.
func (s Service) LogFrom(ctx context.Context, t task.Task, offset int64) (LogPart, error) {
	log, done, err := s.OpenLog(ctx, t)
	if err != nil {
		return LogPart{}, err
	}
	defer done()
	offset = min(max(offset, 0), log.Size())
	content, err := io.ReadAll(io.NewSectionReader(log, offset, LogPartBytes))
	content = wholeLines(content, len(content) == LogPartBytes || t.Status != task.Running)
	return LogPart{Text: string(content), Offset: offset, Next: offset + int64(len(content)), Size: log.Size()}, err
}

// wholeLines returns content without an incomplete last line.
// If content has no complete line and final is set, it leaves out only an incomplete last character.
func wholeLines(content []byte, final bool) []byte {
	if end := bytes.LastIndexByte(content, '\n') + 1; end > 0 || !final {
		return content[:end]
	}
	for end := len(content); end > max(len(content)-utf8.UTFMax, 0); end-- {
		if last, _ := utf8.DecodeLastRune(content[:end]); last != utf8.RuneError {
			return content[:end]
		}
	}
	return content
}

// LogUntil returns the piece that ends at end, or at the end of the log if end is 0.
func (s Service) LogUntil(ctx context.Context, t task.Task, end int64) (LogPart, error) {
	log, done, err := s.OpenLog(ctx, t)
	if err != nil {
		return LogPart{}, err
	}
	defer done()
	end = min(cmp.Or(max(end, 0), log.Size()), log.Size())
	offset := max(end-LogPartBytes, 0)
	content, err := io.ReadAll(io.NewSectionReader(log, offset, end-offset))
	if cut := bytes.IndexByte(content, '\n') + 1; offset > 0 && cut < len(content) {
		offset, content = offset+int64(cut), content[cut:]
	}
	content = wholeLines(content, true)
	return LogPart{Text: string(content), Offset: offset, Next: offset + int64(len(content)), Size: log.Size()}, err
}

// LogMatch is a line that has what was sought.
type LogMatch struct {
	Before, Match, After string
	// End is the offset after the line.
	End int64
}

// SearchLog returns the last lines that contain text in any letter case and with any accents, and the number of all such lines.
func (s Service) SearchLog(ctx context.Context, t task.Task, text string) (matches []LogMatch, count int, err error) {
	log, done, err := s.OpenLog(ctx, t)
	if err != nil {
		return nil, 0, err
	}
	defer done()
	sought, end := textsearch.Fold(text), int64(0)
	for lines := bufio.NewReaderSize(log, LogPartBytes); end < log.Size() && ctx.Err() == nil; {
		line, err := lines.ReadSlice('\n') // a longer line is searched in pieces
		if len(line) == 0 {
			return nil, 0, err
		}
		end += int64(len(line))
		at, after := textsearch.Find(line, sought)
		if at < 0 {
			continue
		}
		count++
		matches = append(matches[max(len(matches)+1-maxLogMatches, 0):], LogMatch{
			Before: string(line[max(at-matchContext, 0):at]), Match: string(line[at:after]),
			After: strings.TrimRight(string(line[after:min(after+matchContext, len(line))]), "\r\n"), End: end,
		})
	}
	return matches, count, context.Cause(ctx)
}
