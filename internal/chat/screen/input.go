package screen

import (
	"errors"
	"io"
	"os"

	"github.com/openswarm/openswarm/internal/chat/styled"
)

// InputKind says what the user did.
type InputKind int

// The kinds of input.
const (
	Entered     InputKind = iota // Text is a whole message
	Interrupted                  // Ctrl+C; Text is what had been typed, which is still there
	Ended                        // Ctrl+D on an empty line, or the terminal is gone
)

// Input is one act of the user's.
type Input struct {
	Kind InputKind
	Text string
	// Err says why the input has [Ended], if that is a fault.
	Err error
}

// Read passes on each input, until the screen has ended. Later keys wait until deliver has returned,
// since it may change what they do.
func (s *Screen) Read(deliver func(Input)) {
	for {
		select {
		case input := <-s.inputs:
			deliver(input)
			s.program.Send(deliveredMsg{})
		case <-s.ended:
			deliver(Input{Kind: Ended})
			return
		}
	}
}

// SetPrompt shows the input, with prompt before it.
func (s *Screen) SetPrompt(prompt styled.Line) { s.program.Send(promptMsg(prompt)) }

// Discard empties the input.
func (s *Screen) Discard() { s.program.Send(discardMsg{}) }

// keyboard reports the end of a terminal's input, which Bubble Tea would outlive.
type keyboard struct {
	*os.File
	gone func()
}

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p)
	if errors.Is(err, io.EOF) {
		k.gone()
	}
	return n, err
}
