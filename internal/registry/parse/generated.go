package parse

import (
	"bytes"
	"regexp"
	"sync"
)

// generatedMark matches the comments by which tools sign their output. Go has a convention of its own.
var generatedMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^\s*(//|#|/?\*|""").*(@generated\b|generated\b.*\bdo not (edit|modify)|\bdo not (edit|modify)\b.*generated\b|` +
		`\b(file|code) (is|was|has been) (auto-?|automatically )generated)`)
})

func hasGeneratedMark(text []byte) bool {
	const headBytes = 1 << 10
	return generatedMark().Match(text[:min(len(text), headBytes)])
}

// isMinified reports whether lines are, on average, longer than a person would write them.
func isMinified(text []byte) bool {
	const longLine = 1 << 10
	return len(text) > longLine*(bytes.Count(text, []byte("\n"))+4)
}
