package harness

import (
	"fmt"
	"io"
	"strings"
)

const maxLoggedToolRunes = 200

// Progress writes a call's log, in the same form for every runtime.
type Progress struct {
	Log io.Writer
}

// Watcher is a log that also wants to know of a call's steps, to show them live.
type Watcher interface {
	// Wrote gets the agent's text piece by piece, from the runtimes that report it so.
	// A secret that spans two pieces is not redacted, so they must not be stored.
	Wrote(piece string)
	Used(tool string)
}

// Piece passes a part of the agent's text to a [Watcher].
func (p Progress) Piece(text string) {
	if watcher, ok := p.Log.(Watcher); ok && text != "" {
		watcher.Wrote(text)
	}
}

// Sayf logs a line.
func (p Progress) Sayf(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Log, format+"\n", args...) // a broken log must not cost the work
}

// ToolUse logs that the agent uses a tool on a subject, such as a command or a file.
func (p Progress) ToolUse(tool, subject string) {
	if watcher, ok := p.Log.(Watcher); ok {
		watcher.Used(tool)
	}
	p.Sayf("> %.*s", maxLoggedToolRunes, strings.Join(strings.Fields(tool+" "+subject), " "))
}
