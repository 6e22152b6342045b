package console

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openswarm/openswarm/internal/chat/screen"
	"github.com/openswarm/openswarm/internal/chat/styled"
)

// lines stands in for a [screen.Screen] on a pipe, or on a terminal that cannot be redrawn.
type lines struct {
	in      io.Reader
	typed   bool
	prompts io.Writer
}

func (l *lines) Read(deliver func(screen.Input)) {
	in := l.in
	if !l.typed { // the search for a BOM would wait for a third byte
		in = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	scanner := bufio.NewScanner(in)
	for scanner.Buffer(nil, maxMessageBytes+len("\r\n")); scanner.Scan(); {
		for line := range strings.SplitSeq(scanner.Text(), "\r") {
			deliver(screen.Input{Kind: screen.Entered, Text: line})
		}
	}
	err := scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = errTooLong
	}
	deliver(screen.Input{Kind: screen.Ended, Err: err})
}

func (l *lines) SetPrompt(prompt styled.Line) {
	if l.typed {
		_, _ = io.WriteString(l.prompts, prompt.String()) // there is nowhere left to complain
	}
}

func (*lines) Discard() {}
