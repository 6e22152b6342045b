package console

import (
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/chat/styled"
)

// plain stands in for a [screen.Screen] where the output is a pipe or a file. It has no styles, wrapping or live
// part, and leaves Markdown as it was written.
type plain struct {
	// out gets the conversation, and notes all that is said about it.
	out, notes io.Writer
	// midReply says that the next piece needs no label, and midLine that the last one left its line open.
	midReply, midLine bool
}

func (p *plain) Print(line styled.Line) { p.writeLine(p.out, line) }

func (p *plain) Note(line styled.Line) { p.writeLine(p.notes, line) }

func (p *plain) Stream(label styled.Span, piece string) {
	line := styled.Line{{Text: piece}}
	if !p.midReply {
		start := strings.TrimLeft(piece, " \r\n")
		if start == "" {
			return
		}
		line, p.midReply = styled.Line{label, {Text: " " + start}}, true
	}
	if text := line.String(); text != "" {
		_, _ = io.WriteString(p.out, text) // there is nowhere left to complain
		p.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (p *plain) EndStream() {
	if p.midLine {
		_, _ = io.WriteString(p.out, "\n") // as above
	}
	p.midReply, p.midLine = false, false
}

func (*plain) SetStatus([]styled.Line) {}

func (*plain) Clear() {}

func (p *plain) writeLine(to io.Writer, line styled.Line) {
	p.EndStream()
	_, _ = io.WriteString(to, line.String()+"\n") // as above
}
