package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/openswarm/openswarm/internal/markdown"
)

// Colour is the escape code of a colour or a weight of text.
type Colour string

// The colours and weights that the commands use.
const (
	Bold   Colour = "1"
	Dim    Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// Screen is where a command prints. All that passes through it is made safe for
// a terminal, so outside text cannot move the cursor or retitle the window.
type Screen struct {
	Raw io.Writer
	// Terminal says that lines can be redrawn.
	Terminal, Coloured bool
}

func newScreen(file *os.File) *Screen {
	terminal := term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Screen{Raw: file, Terminal: terminal, Coloured: terminal && os.Getenv("NO_COLOR") == ""}
}

func (s *Screen) Write(p []byte) (int, error) {
	_, err := io.WriteString(s.Raw, markdown.ForTerminal(string(p)))
	return len(p), err
}

// Printf prints formatted text, made safe for a terminal.
func (s *Screen) Printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s, format, args...) // there is nowhere left to complain
}

// control writes one of our own escape sequences.
func (s *Screen) control(sequence string) { _, _ = io.WriteString(s.Raw, sequence) }

// Paint prints text in a colour, if the screen has colours.
func (s *Screen) Paint(c Colour, text string) {
	if s.Coloured {
		s.control("\x1b[" + string(c) + "m")
		defer s.control("\x1b[0m")
	}
	s.Printf("%s", text)
}

// PrintJSON prints one value. Unlike text it is exact, since JSON escapes what a terminal obeys.
func PrintJSON[T any](s *Screen, value T) error {
	encoder := json.NewEncoder(s.Raw)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// PrintView prints something that words itself.
func PrintView[View fmt.Stringer](s *Session, view View, err error) error {
	switch {
	case err != nil:
		return err
	case s.JSONFlag:
		return PrintJSON(s.Out, view)
	}
	s.Out.Printf("%s\n", view)
	return nil
}

// PrintJSONLine prints a value as JSON on one line.
func PrintJSONLine[T any](s *Screen, value T) error { return json.NewEncoder(s.Raw).Encode(value) }

// Indent puts prefix before each line of text.
func Indent(text, prefix string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines.WriteString(strings.TrimRight(prefix+line, " \n") + "\n")
	}
	return lines.String()
}
