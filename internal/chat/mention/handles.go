package mention

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// handle is an @name in a text, by its offsets.
type handle struct {
	name       string
	start, end int
}

// findHandles returns each @name of message that is not part of code, an address or a longer word.
func findHandles(message string, names []string) []handle {
	if !strings.Contains(message, "@") {
		return nil
	}
	var handles []handle
	prose := withoutCode(message)
	for at, lastEnd := 0, 0; at < len(prose); at++ {
		if at < lastEnd || prose[at] != '@' || continuesWord(message[lastEnd:at], lastEnd > 0) {
			continue
		}
		longest := ""
		for _, name := range names {
			if rest, ok := strings.CutPrefix(message[at+1:], name); ok && len(name) > len(longest) && endsName(rest) {
				longest = name
			}
		}
		if longest != "" {
			lastEnd = at + 1 + len(longest)
			handles = append(handles, handle{name: longest, start: at, end: lastEnd})
		}
	}
	return handles
}

// continuesWord reports whether an @ after before is inside an e-mail address or a path.
func continuesWord(before string, afterHandle bool) bool {
	if afterHandle && before == "/" {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, "_"))
	return isWordPart(last) || strings.ContainsRune(`/\@`, last)
}

// endsName is false before the rest of "@coder-2", "@coder.com" or "@coder/package".
func endsName(rest string) bool {
	next, size := utf8.DecodeRuneInString(rest)
	if strings.ContainsRune("-_./", next) {
		next, _ = utf8.DecodeRuneInString(strings.TrimLeft(rest[size:], "_"))
	}
	return !isWordPart(next)
}

// isWordPart is false for the scripts that put no space around a name.
func isWordPart(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// withoutCode returns message with zeros in place of what Markdown takes for code.
func withoutCode(message string) []byte {
	source := []byte(message)
	// The other inline parsers are left out, since the parser for links takes minutes over a long run of "[a](".
	codeOnly := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 0)))
	_ = ast.Walk(codeOnly.Parse(text.NewReader(source)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			for i := range node.Lines().Len() {
				line := node.Lines().At(i)
				clear(source[line.Start:line.Stop])
			}
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				clear(source[node.Segment.Start:node.Segment.Stop])
			}
		}
		return ast.WalkContinue, nil
	}) // the walker returns no error
	return source
}
