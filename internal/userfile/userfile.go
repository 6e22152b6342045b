// Package userfile reads the files that people write for OpenSwarm: configs, workflows, squads and teams.
// It is the one place that knows about encodings, size limits, YAML's aliases and merges, and what comes along
// with pasted text. Its errors are worded for the file's author, and name the line where they can.
package userfile

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the usual limit on a file's size.
const MaxBytes = 1 << 20

// Error is a fault in a file that its author can mend.
type Error struct {
	// Line is 0 for a fault in the file as a whole.
	Line int
	Text string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Text
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Text)
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Text: fmt.Sprintf(format, args...)}
}

// ReadText returns a file's text in UTF-8 and without a byte order mark, however an editor has saved it.
// Text of over limit bytes, which is a whole number of MiB, is refused without being read to its end.
func ReadText(file io.Reader, limit int) ([]byte, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(limit)+1))
	if len(text) > limit {
		return nil, errorAt(0, "the file is over the limit of %d MiB; check that it is the right one", limit>>20)
	}
	return text, err
}

// ReadFile is [ReadText] for the file at path, with the usual limit.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadText(file, MaxBytes)
}

// NearestKey returns the known key that is most like an unknown one, and whether it is close enough to be
// what the author meant.
func NearestKey(unknown string, known []string) (nearest string, isClose bool) {
	if len(known) == 0 {
		return "", false
	}
	distance := func(key string) int {
		return levenshtein.ComputeDistance(strings.ToLower(unknown), strings.ToLower(key))
	}
	nearest = slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return nearest, distance(nearest) <= len(nearest)/2
}

// SuggestKey tells the author of an unknown key which known one to write.
func SuggestKey(unknown string, known []string) string {
	nearest, isClose := NearestKey(unknown, known)
	if isClose {
		return "did you mean " + nearest + "?"
	}
	return fmt.Sprintf("the nearest of the keys here (%s) is %s", strings.Join(known, ", "), nearest)
}
