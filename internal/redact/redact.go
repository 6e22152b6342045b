// Package redact keeps known secrets out of all that is stored or sent.
package redact

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"
)

const (
	// Mask stands in place of a secret.
	Mask = "[redacted]"
	// minLength keeps a placeholder such as "x" from mangling ordinary text.
	minLength = 6
)

var jsonEscaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// Secrets is a set of values to hide. The zero value is empty and ready to use.
type Secrets struct {
	mu     sync.RWMutex
	values [][]byte // longest first, so that a secret wins over its own prefix
}

// New returns a set that holds values.
func New(values ...string) *Secrets {
	s := &Secrets{}
	s.Add(values...)
	return s
}

// Add hides values from now on, also in streams that are already open.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		// Agents write JSON, and decoding it would bring back a secret that was escaped.
		for _, form := range []string{value, jsonEscaper.Replace(value)} {
			known := slices.ContainsFunc(s.values, func(v []byte) bool { return string(v) == form })
			if len(value) >= minLength && !known {
				s.values = append(s.values, []byte(form))
			}
		}
	}
	slices.SortFunc(s.values, func(a, b []byte) int { return cmp.Compare(len(b), len(a)) })
}

// Values returns the secrets, but for any that spans lines.
func (s *Secrets) Values() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var values []string
	for _, value := range s.values {
		if !bytes.Contains(value, []byte("\n")) {
			values = append(values, string(value))
		}
	}
	return values
}

// Clean returns text without secrets, as UTF-8 without NULs: fit for any database.
func (s *Secrets) Clean(text string) string {
	return s.Hide(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", ""))
}

// Hide returns text without secrets, and otherwise byte for byte.
func (s *Secrets) Hide(text string) string {
	safe, _ := s.hide([]byte(text), true)
	return string(safe)
}

// hide masks the secrets in data. Unless data is the end of its stream, a tail
// that may yet turn out to be a secret is returned apart.
func (s *Secrets) hide(data []byte, final bool) (safe, held []byte) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var starts [256]bool
	for _, value := range s.values {
		starts[value[0]] = true
	}
	copied := 0
	for i := 0; i < len(data); i++ {
		if !starts[data[i]] {
			continue
		}
		for _, value := range s.values {
			if bytes.HasPrefix(data[i:], value) {
				safe = append(append(safe, data[copied:i]...), Mask...)
				copied = i + len(value)
				i = copied - 1
				break
			}
			if !final && bytes.HasPrefix(value, data[i:]) {
				return append(safe, data[copied:i]...), data[i:]
			}
		}
	}
	if copied == 0 {
		return data, nil
	}
	return append(safe, data[copied:]...), nil
}

// Stream returns a writer that passes all but the secrets on to out, even a
// secret that is split over writes. Closing it flushes it and leaves out open.
func (s *Secrets) Stream(out io.Writer) io.WriteCloser { return &stream{secrets: s, out: out} }

type stream struct {
	secrets *Secrets
	out     io.Writer
	held    []byte
}

func (s *stream) Write(p []byte) (int, error) { return len(p), s.pass(p, false) }
func (s *stream) Close() error                { return s.pass(nil, true) }

func (s *stream) pass(data []byte, final bool) error {
	if len(s.held) > 0 {
		data = append(s.held, data...)
	}
	safe, held := s.secrets.hide(data, final)
	s.held = bytes.Clone(held)
	if len(safe) == 0 {
		return nil
	}
	_, err := s.out.Write(safe)
	return err
}
