package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/openswarm/openswarm/internal/markdown"
)

type colour string

const (
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// screen is where a command prints. All that passes through it is made safe for
// a terminal, so outside text cannot move the cursor or retitle the window.
type screen struct {
	raw io.Writer
	// terminal says that lines can be redrawn.
	terminal, coloured bool
}

func newScreen(file *os.File) *screen {
	terminal := term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &screen{raw: file, terminal: terminal, coloured: terminal && os.Getenv("NO_COLOR") == ""}
}

func (s *screen) Write(p []byte) (int, error) {
	_, err := io.WriteString(s.raw, markdown.ForTerminal(string(p)))
	return len(p), err
}

func (s *screen) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s, format, args...) // there is nowhere left to complain
}

// control writes one of our own escape sequences.
func (s *screen) control(sequence string) { _, _ = io.WriteString(s.raw, sequence) }

func (s *screen) paint(c colour, text string) {
	if s.coloured {
		s.control("\x1b[" + string(c) + "m")
		defer s.control("\x1b[0m")
	}
	s.printf("%s", text)
}

// printJSON prints one value. Unlike text it is exact, since JSON escapes what a terminal obeys.
func printJSON[T any](s *screen, value T) error {
	encoder := json.NewEncoder(s.raw)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printView prints something that words itself.
func printView[View fmt.Stringer](s *session, view View, err error) error {
	switch {
	case err != nil:
		return err
	case s.jsonFlag:
		return printJSON(s.out, view)
	}
	s.out.printf("%s\n", view)
	return nil
}

func printJSONLine[T any](s *screen, value T) error { return json.NewEncoder(s.raw).Encode(value) }

func indent(text, prefix string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines.WriteString(strings.TrimRight(prefix+line, " \n") + "\n")
	}
	return lines.String()
}
