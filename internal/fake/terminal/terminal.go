// Package faketerminal is a terminal emulator that a test can read, with its scrollback.
package faketerminal

import (
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/vt"
)

// Terminal shows what a program writes to it. It is safe for concurrent use.
type Terminal struct {
	mu       sync.Mutex
	emulator *vt.Emulator
}

// New returns a terminal that writes its answers to a program's queries to keys, until the test ends.
func New(tb testing.TB, columns, height int, keys io.Writer) *Terminal {
	tb.Helper()
	t := &Terminal{emulator: vt.NewEmulator(columns, height)}
	var answering sync.WaitGroup
	answering.Go(func() {
		_, _ = io.Copy(keys, t.emulator)       // the program may have ended
		_, _ = io.Copy(io.Discard, t.emulator) // an answer that nobody reads would block Write
	})
	tb.Cleanup(func() {
		if answers, ok := t.emulator.InputPipe().(io.Closer); ok { // the emulator's own Close races with its Read
			_ = answers.Close()
			answering.Wait()
		}
	})
	return t
}

func (t *Terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.Write(output)
}

// Resize changes the size. Rows that have become too wide are cut, and not wrapped again.
func (t *Terminal) Resize(columns, height int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(columns, height)
}

// Text returns the scrollback and the screen, with no blanks at the end of a row or of the whole.
func (t *Terminal) Text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var rows []string
	for _, row := range t.emulator.Scrollback().Lines() {
		rows = append(rows, row.String())
	}
	return trimmed(append(rows, strings.Split(t.emulator.String(), "\n")...))
}

// Screen is [Terminal.Text] without the scrollback.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return trimmed(strings.Split(t.emulator.String(), "\n"))
}

// Cursor returns the cursor's place on the screen, from 0.
func (t *Terminal) Cursor() (column, row int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	place := t.emulator.CursorPosition()
	return place.X, place.Y
}

func trimmed(rows []string) string {
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}
