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

// Sayf logs a line.
func (p Progress) Sayf(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Log, format+"\n", args...) // a broken log must not cost the work
}

// ToolUse logs that the agent uses a tool on a subject, such as a command or a file.
func (p Progress) ToolUse(tool, subject string) {
	p.Sayf("> %.*s", maxLoggedToolRunes, strings.Join(strings.Fields(tool+" "+subject), " "))
}
