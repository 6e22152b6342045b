package sandbox

import (
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/sandbox/launcher"
)

const maxComplaintBytes = 1 << 10

// firstWords keeps the start of a process's standard error,
// which shows whether the launcher itself has failed or the program that it launched.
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

// complaint returns what bubblewrap or the launcher has said, if that is all that there is.
func (w *firstWords) complaint() (string, bool) {
	line, rest, _ := strings.Cut(string(w.start), "\n")
	return line, rest == "" &&
		(strings.HasPrefix(line, bubblewrapComplaint) || strings.HasPrefix(line, launcher.Complaint))
}
