package tty

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	pasteModeOn  = "\x1b[?2004h"
	pasteModeOff = "\x1b[?2004l"
	// libraryLimit is the length of line at which the library would drop what is typed.
	libraryLimit = 4096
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

// Editor reads messages from a terminal, while a [Screen] goes on changing.
//
// Editing, history and pasting come from [term.Terminal].
// Its drawing is not used, since it knows neither wide characters nor a line that has line feeds.
type Editor struct {
	in       *os.File
	screen   *Screen
	complete func(word string) []string
	restore  *term.State

	mu     sync.Mutex
	prompt Line
	// before and after are the text on either side of the cursor.
	before, after string
	// discard has the next key find an empty line.
	discard, closed bool
}

// NewEditor puts the terminal into raw mode until it is closed. complete returns the words that start with a word.
func NewEditor(in *os.File, screen *Screen, complete func(word string) []string) (*Editor, error) {
	restore, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(screen.out, pasteModeOn)
	return &Editor{in: in, screen: screen, complete: complete, restore: restore}, err
}

// Close gives the terminal back as it was.
func (e *Editor) Close() error {
	e.show(func() { e.closed = true })
	e.screen.Close()
	_, _ = io.WriteString(e.screen.out, pasteModeOff) // the terminal may be gone
	return term.Restore(int(e.in.Fd()), e.restore)
}

// SetPrompt changes what stands before the input.
func (e *Editor) SetPrompt(prompt Line) { e.show(func() { e.prompt = prompt }) }

// Discard empties the line.
func (e *Editor) Discard() { e.show(func() { e.before, e.after, e.discard = "", "", true }) }

func (e *Editor) show(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	if !e.closed {
		e.screen.setInput(append(e.prompt[:len(e.prompt):len(e.prompt)], Span{Text: withLineFeeds(e.before)}),
			Line{{Text: withLineFeeds(e.after)}})
	}
}

// Read passes on each input, until that is [Ended]. Nothing else can end its wait for a key.
func (e *Editor) Read(deliver func(Input)) {
	keys := &keyboard{in: e.in, clearScreen: e.screen.Clear, discarded: e.takeDiscard}
	keys.interrupt = func() {
		e.mu.Lock()
		typed := e.before + e.after
		e.mu.Unlock()
		deliver(Input{Kind: Interrupted, Text: typed})
	}
	library := term.NewTerminal(keys, "")
	library.AutoCompleteCallback = e.onKey
	for {
		line, err := library.ReadLine()
		if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
			deliver(Input{Kind: Ended})
			return
		}
		e.show(func() { e.before, e.after = "", "" })
		deliver(Input{Kind: Entered, Text: withLineFeeds(line)})
	}
}

func (e *Editor) takeDiscard() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	discard := e.discard
	e.discard = false
	return discard
}

// onKey sees each key for which the library has no use of its own.
func (e *Editor) onKey(line string, pos int, key rune) (newLine string, newPos int, handled bool) {
	before, after := line[:pos], line[pos:]
	switch {
	case key == keyReport:
		e.show(func() { e.before, e.after = before, after })
		return "", 0, false
	case key == '\t':
		before = e.completed(before)
	case unicode.IsGraphic(key) && utf8.RuneCountInString(line) == libraryLimit:
		before += string(key)
	default:
		return "", 0, false
	}
	return before + after, len(before), true
}

// completed extends the last word of text as far as all candidates agree, and else lists them.
func (e *Editor) completed(text string) string {
	word := text[len(strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })):]
	candidates := e.complete(word)
	if len(candidates) == 0 {
		return text
	}
	shared := candidates[0] + " "
	for _, other := range candidates[1:] {
		for !strings.HasPrefix(other, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	if shared == word {
		e.screen.Print(Line{{Text: strings.Join(candidates, "  ")}})
	}
	return strings.TrimSuffix(text, word) + shared
}

func withLineFeeds(line string) string { return strings.ReplaceAll(line, lineBreak, "\n") }
