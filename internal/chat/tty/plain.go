package tty

import (
	"io"
	"strings"
	"sync"
)

// Plain stands in for a [Screen] where the output is a pipe or a file: it has no
// colours, wrapping or live part. It is safe for concurrent use.
type Plain struct {
	out, notes io.Writer

	mu      sync.Mutex
	midLine bool
}

// NewPlain returns a display that writes the conversation to out, and all that is said about it to notes.
func NewPlain(out, notes io.Writer) *Plain { return &Plain{out: out, notes: notes} }

// Print writes a line, after ending any stream.
func (p *Plain) Print(line Line) { p.writeLine(p.out, line.String()+"\n") }

// Note is [Plain.Print] for what is no part of the conversation.
func (p *Plain) Note(line Line) { p.writeLine(p.notes, line.String()+"\n") }

// EndStream ends the current line, if one has begun.
func (p *Plain) EndStream() { p.writeLine(p.out, "") }

// Stream adds text to the current line.
func (p *Plain) Stream(text Line) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if piece := text.String(); piece != "" {
		_, _ = io.WriteString(p.out, piece) // there is nowhere left to complain
		p.midLine = !strings.HasSuffix(piece, "\n")
	}
}

// SetStatus does nothing.
func (*Plain) SetStatus([]Line) {}

// Clear does nothing.
func (*Plain) Clear() {}

func (p *Plain) writeLine(to io.Writer, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.midLine {
		_, _ = io.WriteString(p.out, "\n") // as above
	}
	p.midLine = false
	_, _ = io.WriteString(to, text) // as above
}

// String returns the line's text, inert and without its styles.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(inert(span.Text))
	}
	return text.String()
}
