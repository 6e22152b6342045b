// Package screen runs a chat on a terminal, through Bubble Tea. What is finished goes to the terminal's own
// scrollback. Below that is the live part: the unfinished block of a reply, the status lines and the user's input.
package screen

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/openswarm/openswarm/internal/chat/styled"
)

const (
	framesPerSecond = 120
	usualWidth      = 80
	usualHeight     = 24
)

// Options say where a screen is, and what it can do.
type Options struct {
	// In is nil for a screen that only shows progress. That leaves the keys, and Ctrl+C, to the terminal.
	In, Out  *os.File
	Coloured bool
	// Complete returns the words that start with a word.
	Complete func(word string) []string
}

// Screen is a terminal that Bubble Tea has taken over. It is safe for concurrent use.
type Screen struct {
	out     *os.File
	colours colorprofile.Profile
	program *tea.Program
	inputs  chan Input
	// ended is closed when the program has ended, and err is set before that.
	ended chan struct{}
	err   error

	mu sync.Mutex
	// reply is the one that is being streamed, if any, and replyWidth is the width at which it was last drawn.
	reply      *styled.Reply
	replyWidth int
	// redraw is set while a drawing of the reply is due, and drawTime is how long the last one took.
	redraw   *time.Timer
	drawTime time.Duration
}

// Open takes over the terminal until the screen is closed.
func Open(opts Options) *Screen {
	s := &Screen{out: opts.Out, colours: colorprofile.ASCII, inputs: make(chan Input, 1), ended: make(chan struct{})}
	if opts.Coloured {
		s.colours = max(colorprofile.Env(os.Environ()), colorprofile.ANSI256)
	}
	var in io.Reader
	if opts.In != nil {
		in = keyboard{File: opts.In, gone: func() { s.program.Quit() }}
	}
	s.program = tea.NewProgram(newModel(opts, s.size(), s.inputs), tea.WithInput(in), tea.WithOutput(opts.Out),
		tea.WithColorProfile(s.colours), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	go func() {
		defer close(s.ended)
		_, s.err = s.program.Run()
	}()
	return s
}

// Close removes the live part, and gives the terminal back as it was.
func (s *Screen) Close() error {
	s.EndStream()
	s.program.Send(closeMsg{})
	<-s.ended
	return s.err
}

// Print adds a line to the scrollback.
func (s *Screen) Print(line styled.Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drawReply() // what a reply has finished came first
	s.print(line.Wrap(s.size().Width))
	if s.reply != nil {
		s.reply.RepeatLabel()
		s.drawReply()
	}
}

// Note is [Screen.Print]: a terminal has one place for all.
func (s *Screen) Note(line styled.Line) { s.Print(line) }

// Stream adds a piece of Markdown to the current reply, or starts a reply under label.
func (s *Screen) Stream(label styled.Span, piece string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reply == nil {
		s.reply = styled.NewReply(label)
	}
	s.reply.Add(piece)
	if s.redraw != nil {
		return
	}
	// Pieces gather for as long as a drawing takes, so a long block cannot hold up a quick stream.
	s.redraw = time.AfterFunc(s.drawTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		started := time.Now()
		s.drawReply()
		s.redraw, s.drawTime = nil, time.Since(started)
	})
}

// EndStream moves the rest of the current reply, if there is one, to the scrollback.
func (s *Screen) EndStream() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reply == nil {
		return
	}
	width := s.size().Width
	rows := s.reply.TakeFinished(width)
	rows = append(rows, s.reply.Unfinished(width)...)
	s.reply = nil
	s.program.Send(replyMsg(nil))
	s.print(rows)
}

// SetStatus replaces the status lines. It also fits the current reply to a terminal whose width has changed.
func (s *Screen) SetStatus(lines []styled.Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.program.Send(statusMsg(lines))
	if s.size().Width != s.replyWidth {
		s.drawReply()
	}
}

// Clear empties the screen, but for its live part.
func (s *Screen) Clear() { s.program.Send(clearMsg{}) }

func (s *Screen) drawReply() {
	if s.reply == nil {
		return
	}
	s.replyWidth = s.size().Width
	finished := s.reply.TakeFinished(s.replyWidth)
	s.program.Send(replyMsg(s.reply.Unfinished(s.replyWidth)))
	s.print(finished)
}

// print hands rows over in batches, since Bubble Tea can insert only as many as fit above the live part.
func (s *Screen) print(rows []string) {
	height := s.size().Height
	for batch := range slices.Chunk(rows, max(height-liveHeight(height), 1)) {
		var text strings.Builder // Bubble Tea fits only the live part to the terminal's colours
		writer := colorprofile.Writer{Forward: &text, Profile: s.colours}
		_, _ = writer.WriteString(strings.Join(batch, "\n")) // a builder cannot fail
		s.program.Println(cmp.Or(text.String(), " "))        // an empty text would print no row
		s.program.Send(printedMsg{})
	}
}

func (s *Screen) size() tea.WindowSizeMsg {
	width, height, _ := term.GetSize(int(s.out.Fd())) // some terminals have no size
	return tea.WindowSizeMsg{Width: cmp.Or(width, usualWidth), Height: cmp.Or(height, usualHeight)}
}
