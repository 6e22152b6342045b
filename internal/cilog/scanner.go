package cilog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

const (
	// maxRawLineBytes is far enough above maxExcerptBytes that a line which fits
	// in an excerpt arrives whole, colour codes and all.
	maxRawLineBytes = 64 << 10

	cutMark = "[…]"
	escape  = 0x1b
)

// A kind is what the runner marked a line as.
type kind int

const (
	plain kind = iota
	groupStart
	groupEnd
	annotatedError
	script // a line of a step's script, which the runner echoes in cyan
)

// markers are the runner's prefixes, and how they read in an excerpt.
var markers = [...]struct {
	prefix, shown string
	kind          kind
}{
	{"##[group]", "", groupStart},
	{"##[endgroup]", "", groupEnd},
	{"##[error]", "Error: ", annotatedError},
	{"\x1b[36;1m", "", script},
	{"##[warning]", "Warning: ", plain},
	{"##[notice]", "Notice: ", plain},
	{"##[debug]", "Debug: ", plain},
	{"##[command]", "$ ", plain},
	{"[command]", "$ ", plain},
}

// A scanner reads a log's lines as a person sees them.
type scanner struct {
	kind kind
	text []byte // valid until the next scan
	err  error

	source *io.LimitedReader
	reader *bufio.Reader
	raw    []byte
	ended  bool
}

func newScanner(log io.Reader) *scanner {
	source := &io.LimitedReader{R: log, N: maxLogBytes + 1}
	return &scanner{source: source, reader: bufio.NewReaderSize(source, maxRawLineBytes)}
}

func (s *scanner) overLimit() bool { return s.source.N == 0 }

func (s *scanner) scan() bool {
	if s.ended {
		return false
	}
	cut := s.readLine()
	if s.ended && len(s.raw) == 0 {
		return false
	}
	raw := trimTimestamp(bytes.TrimPrefix(s.raw, []byte("\uFEFF")))
	s.kind, s.text = plain, s.text[:0]
	for i := range markers {
		if marker := &markers[i]; hasPrefix(raw, marker.prefix) {
			s.kind, s.text, raw = marker.kind, append(s.text, marker.shown...), raw[len(marker.prefix):]
			break
		}
	}
	s.text = bytes.TrimRight(appendVisible(s.text, raw), " \t")
	if !utf8.Valid(s.text) {
		s.text = bytes.ToValidUTF8(s.text, []byte("\uFFFD"))
	}
	if cut {
		s.text = cutLastWord(s.text)
	}
	return true
}

// readLine puts the start of the next line in s.raw, and reports whether that
// is less than all of it. Of a line that carriage returns redraw, it keeps the last drawing.
func (s *scanner) readLine() (cut bool) {
	s.raw = s.raw[:0]
	for redraw := false; ; {
		chunk, err := s.reader.ReadSlice('\n')
		chunk = bytes.TrimSuffix(chunk, []byte("\n"))
		drawn := bytes.TrimRight(chunk, "\r")
		returns := len(drawn) < len(chunk)
		if bytes.IndexByte(drawn, '\r') >= 0 {
			drawn, redraw = drawn[bytes.LastIndexByte(drawn, '\r')+1:], true
		}
		if redraw && len(drawn) > 0 {
			s.raw, cut = s.raw[:0], false
		}
		room := maxRawLineBytes - len(s.raw)
		s.raw = append(s.raw, drawn[:min(len(drawn), room)]...)
		cut, redraw = cut || len(drawn) > room, returns

		switch {
		case err == nil:
			return cut
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case !errors.Is(err, io.EOF):
			s.err = err
		}
		s.ended = true
		return cut || s.overLimit()
	}
}

// trimTimestamp removes a prefix such as "2026-01-02T15:04:05.0000000Z ".
func trimTimestamp(raw []byte) []byte {
	const seconds = len("2006-01-02T15:04:05")
	if len(raw) <= seconds || raw[4] != '-' || raw[7] != '-' || raw[10] != 'T' || raw[13] != ':' || raw[16] != ':' {
		return raw
	}
	end := seconds
	for end < len(raw) && (raw[end] == '.' || isDigit(raw[end])) {
		end++
	}
	if end == len(raw) || raw[end] != 'Z' {
		return raw
	}
	return bytes.TrimPrefix(raw[end+1:], []byte(" "))
}

// appendVisible appends raw without its escape sequences and control characters.
func appendVisible(text, raw []byte) []byte {
	for {
		n := 0
		for n < len(raw) && (raw[n] >= ' ' && raw[n] != 0x7f || raw[n] == '\t') {
			n++
		}
		text = append(text, raw[:n]...)
		if n == len(raw) {
			return text
		}
		control := raw[n]
		raw = raw[n+1:]
		if control == escape && len(raw) > 0 {
			raw = skipSequence(raw)
		}
	}
}

// skipSequence returns what follows an ECMA-48 sequence, given what follows its escape.
func skipSequence(raw []byte) []byte {
	firstFinal := byte('0')
	switch raw[0] {
	case ']': // a title or a hyperlink, which ends at a bell or at another sequence
		if end := bytes.IndexAny(raw, "\a\x1b"); end >= 0 {
			return raw[end:]
		}
		return nil
	case '[':
		raw, firstFinal = raw[1:], '@'
	}
	for i, c := range raw {
		if c < ' ' || c > '~' {
			return raw[i:]
		} else if c >= firstFinal {
			return raw[i+1:]
		}
	}
	return nil
}

// cutLastWord replaces the end of text, which may be half a word, with cutMark.
// A double quote also ends a word, since JSON often has no spaces.
func cutLastWord(text []byte) []byte {
	return append(text[:bytes.LastIndexAny(text, " \t\"")+1], cutMark...)
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
