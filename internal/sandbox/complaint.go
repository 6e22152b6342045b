package sandbox

import (
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
)

const maxComplaintBytes = 1 << 10

// firstWords keeps the start of a process's standard error, which tells a
// launcher's own failure from that of its program.
type firstWords struct {
	to    io.Writer
	start []byte
}

func watchFirstWords(spec *proc.Spec) *firstWords {
	words := &firstWords{to: spec.Stderr}
	if spec.Stderr == nil {
		words.to = io.Discard
	} else if spec.Stdout == spec.Stderr {
		spec.Stdout = words
	}
	spec.Stderr = words
	return words
}

func (w *firstWords) Write(p []byte) (int, error) {
	w.start = append(w.start, p[:min(len(p), maxComplaintBytes-len(w.start))]...)
	return w.to.Write(p)
}

// lineStarting returns the first line, if it has the prefix and is the only one.
func (w *firstWords) lineStarting(prefix string) (string, bool) {
	line, rest, _ := strings.Cut(string(w.start), "\n")
	return line, rest == "" && strings.HasPrefix(line, prefix)
}
