// Package parse reads the facts in source files and manifests. It does so in
// short-lived processes, which take a parser's crashes, hangs and memory with them.
package parse

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// maxFileBytes is the size of the largest file that is parsed.
const maxFileBytes = 1 << 20

// A parser sets the Status to Parsed, Faulty, Generated or PathOnly.
type parser func(text []byte) source.Facts

var parsers = withGrammars(map[source.Format]parser{
	source.Format(source.Go): parseGo,
	source.GoMod:             parseGoMod,
	source.OtherCode:         parseOtherCode,
})

func parseOtherCode(text []byte) source.Facts {
	if hasGeneratedMark(text) || isMinified(text) {
		return only(source.Generated)
	}
	return only(source.PathOnly)
}

// Reads reports whether this build has a parser for a format.
func Reads(format source.Format) bool { return parsers[format] != nil }

func parse(format source.Format, content []byte) source.Facts {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return only(source.Binary)
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))

	facts := parsers[format](text)
	if facts.Outline.Status == source.Generated {
		facts.Outline = source.Outline{Status: source.Generated}
		return facts
	}
	for range bytes.Lines(text) {
		facts.Outline.Lines++
	}
	facts.Outline.Words = source.WordsOf(string(text), facts.Outline.Symbols)
	return facts
}

func only(status source.Status) source.Facts {
	return source.Facts{Outline: source.Outline{Status: status}}
}
