package harness

import "encoding/json"

const (
	// maxStringBytes is more than a model can say in one reply.
	maxStringBytes = 1 << 20
	maxLineBytes   = 4 << 20

	cutMark = " […]"
)

// Lines is a writer that hands on JSON Lines in bounded memory. It cuts
// long strings short, which leaves their line valid, and skips a line that is
// too long even then.
type Lines struct {
	// Each must not keep the line.
	Each func(line []byte)

	line    []byte
	tooLong bool
	quoted  quotedString
}

// quotedString follows the JSON string that is being read, if any.
type quotedString struct {
	open, cut      bool
	length         int
	afterBackslash bool
	hexDigitsLeft  int
}

func (s *Lines) Write(p []byte) (int, error) {
	for _, b := range p {
		switch {
		case b == '\n':
			s.Flush()
		case s.tooLong:
		case s.quoted.open:
			s.continueString(b)
		default:
			s.quoted.open = b == '"'
			s.line = append(s.line, b)
		}
		s.tooLong = len(s.line) > maxLineBytes
	}
	return len(p), nil
}

func (s *Lines) continueString(b byte) {
	q := &s.quoted
	switch {
	case q.afterBackslash:
		q.afterBackslash = false
		if b == 'u' {
			q.hexDigitsLeft = 4
		}
	case q.hexDigitsLeft > 0:
		q.hexDigitsLeft--
	case b == '"':
		*q = quotedString{}
		s.line = append(s.line, b)
		return
	default: // between escapes, where it is safe to cut
		q.afterBackslash = b == '\\'
		if !q.cut && q.length >= maxStringBytes {
			q.cut = true
			s.line = append(s.line, cutMark...)
		}
	}
	if !q.cut {
		q.length++
		s.line = append(s.line, b)
	}
}

// Flush hands on what has been written since the last newline.
func (s *Lines) Flush() {
	if len(s.line) > 0 && !s.tooLong {
		s.Each(s.line)
	}
	s.line, s.tooLong, s.quoted = s.line[:0], false, quotedString{}
}

// Decode keeps the other fields where one has an unexpected type, as it may in
// another version of a program. What is not JSON gives the zero value.
func Decode[Value any](text []byte) Value {
	var value Value
	_ = json.Unmarshal(text, &value) // see above
	return value
}
