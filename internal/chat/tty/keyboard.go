package tty

import (
	"bytes"
	"io"
	"unicode/utf8"
)

const (
	// keyReport is no key that can be typed. It has the library's callback see the line.
	keyReport = '\x00'
	// lineBreak stands for a line feed inside a message, at which the library would end the line.
	lineBreak = "\u2028"

	escape     = '\x1b'
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	emptyLine  = "\x05\x15" // Ctrl+E, Ctrl+U

	maxSequenceBytes = 32
)

// keyboard stands between the terminal and the library, and hands over one key at a time.
type keyboard struct {
	in                     io.Reader
	interrupt, clearScreen func()
	// discarded reports whether the line is to be emptied.
	discarded func() bool

	// typed has not been handed over yet.
	typed []byte
	// previous is the last key, as it came.
	previous string
	pasting  bool
	// unreported says that the line may have changed since the last keyReport.
	unreported bool
}

// Write drops the library's drawing.
func (*keyboard) Write(p []byte) (int, error) { return len(p), nil }

func (k *keyboard) Read(p []byte) (int, error) {
	for {
		size := keySize(k.typed)
		switch {
		case k.unreported && !k.pasting && (size == 0 || k.typed[0] == '\x03'):
			k.unreported = false
			return copy(p, []byte{keyReport}), nil
		case size == 0:
			if err := k.fill(); err != nil {
				return 0, err
			}
		case k.discarded():
			return copy(p, emptyLine), nil
		default:
			key := string(k.typed[:size])
			meant := k.translate(key)
			k.typed, k.previous = k.typed[size:], key
			if meant != "" {
				k.unreported = true
				return copy(p, meant), nil
			}
		}
	}
}

func (k *keyboard) fill() error {
	var buffer [4096]byte
	n, err := k.in.Read(buffer[:])
	// An escape that nothing followed at once was the Esc key, and starts no sequence.
	if string(k.typed) == string(escape) && !k.pasting && buffer[0] != '[' {
		k.typed = nil
	}
	k.typed = append(k.typed, buffer[:n]...)
	return err
}

// keySize returns the length of the first key, or 0 if that is incomplete.
func keySize(typed []byte) int {
	switch {
	case !utf8.FullRune(typed), typed[0] == escape && len(typed) == 1:
		return 0
	case typed[0] != escape:
		_, size := utf8.DecodeRune(typed)
		return size
	case typed[1] == escape:
		return 1
	case typed[1] != '[' && typed[1] != 'O':
		return 2
	}
	if end := bytes.IndexFunc(typed[2:], func(r rune) bool { return r < ' ' || r > '?' }); end >= 0 {
		return min(end+3, maxSequenceBytes)
	}
	return 0
}

// translate returns what the library is to get for a key, if anything.
func (k *keyboard) translate(key string) string {
	char, _ := utf8.DecodeRuneInString(key)
	switch {
	case key == pasteStart || key == pasteEnd:
		if k.pasting == (key == pasteStart) {
			return ""
		}
		k.pasting = !k.pasting
		return key
	case char == utf8.RuneError, key == "\n" && k.previous == "\r": // the library would stall at the first
		return ""
	case !k.pasting:
		return k.translateTyped(key)
	case key == "\r" || key == "\n":
		return lineBreak
	case char < ' ' && char != '\t':
		return ""
	}
	return key
}

// translateTyped maps the many spellings of a key to the one that the library knows.
func (k *keyboard) translateTyped(key string) string {
	switch key {
	case "\x03":
		k.interrupt()
		return ""
	case "\x0c":
		k.clearScreen()
		return ""
	case "\x1b\r":
		return lineBreak
	case "\x1b[1~", "\x1b[7~":
		return "\x1b[H"
	case "\x1b[4~", "\x1b[8~":
		return "\x1b[F"
	case "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1bOH", "\x1bOF":
		return "\x1b[" + key[2:]
	case "\x1bb", "\x1b[1;5D", "\x1b[1;3D":
		return "\x1b[1;3D"
	case "\x1bf", "\x1b[1;5C", "\x1b[1;3C":
		return "\x1b[1;3C"
	case "\x1b\x7f":
		return "\x17"
	case "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[H", "\x1b[F", "\x1b[3~":
		return key
	}
	if key[0] == escape {
		return ""
	}
	return key
}
