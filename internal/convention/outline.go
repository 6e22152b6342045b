package convention

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// comment matches an HTML comment that begins a line or ends one. Any other may be an example in backticks.
	comment = lazyregexp.New(`(?m)^ {0,3}<!--(?s:.*?)-->[ \t]*\n?|[ \t]+<!--.*?-->[ \t]*$`)
	// boldLine matches a line that many templates have in place of a heading.
	boldLine  = lazyregexp.New(`^\*\*[^*]+\*\*:?\s*$`)
	notInName = lazyregexp.New(`[^\pL\pN]+`)
	checkbox  = lazyregexp.New(`(?m)^[ \t]*[-*+] \[[ xX]\].*$`)
)

// section is a heading with the text under it. The text before the first heading is a section without one.
type section struct {
	// heading is as it was written. words are without its markup.
	heading, words string
	text           string
}

// name is the same for two headings that differ only in markup, case and punctuation.
func (s section) name() string { return notInName().ReplaceAllString(strings.ToLower(s.words), "") }

// checklist returns the section's lines that have a box to tick.
func (s section) checklist() string { return strings.Join(checkbox().FindAllString(s.text, -1), "\n") }

func parse(source string) ast.Node {
	return goldmark.DefaultParser().Parse(text.NewReader([]byte(source)))
}

// outline splits Markdown at its headings, and drops its comments. The first section has no heading, and may be empty.
func outline(source string) []section {
	source = comment().ReplaceAllString(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "")
	sections := []section{{}}
	textStart := 0
	for block := parse(source).FirstChild(); block != nil; block = block.NextSibling() {
		start, end, words, isHeading := headingAt(source, block)
		if !isHeading {
			continue
		}
		sections[len(sections)-1].text = trimLines(source[textStart:start])
		sections = append(sections, section{heading: trimLines(source[start:end]), words: words})
		textStart = end
	}
	sections[len(sections)-1].text = trimLines(source[textStart:])
	return sections
}

// headingAt returns the bytes of source that a block's heading takes, and its words.
func headingAt(source string, block ast.Node) (start, end int, words string, isHeading bool) {
	lines := block.Lines()
	if lines.Len() == 0 {
		return 0, 0, "", false
	}
	first, last := lines.At(0), lines.At(lines.Len()-1)
	start = strings.LastIndexByte(source[:first.Start], '\n') + 1
	firstLine := source[start:endOfLine(source, first.Start)]
	switch {
	case block.Kind() == ast.KindParagraph && boldLine().MatchString(firstLine):
		return start, start + len(firstLine), strings.Trim(firstLine, "*: \t\n"), true
	case block.Kind() != ast.KindHeading:
		return 0, 0, "", false
	}
	end = endOfLine(source, last.Start)
	if start+strings.IndexFunc(firstLine, func(r rune) bool { return r != ' ' }) == first.Start {
		end = endOfLine(source, end) // nothing comes before the words, so the next line underlines them
	}
	return start, end, strings.Trim(source[first.Start:last.Stop], "*: \t\n"), true
}

// endOfLine returns where the line after the one at index begins.
func endOfLine(source string, index int) int {
	if length := strings.IndexByte(source[index:], '\n'); length >= 0 {
		return index + length + 1
	}
	return len(source)
}

// trimLines keeps the indentation of the first line, which has a meaning.
func trimLines(text string) string { return strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n") }

// closeFence ends a block of code that source has left open, and which would swallow whatever follows.
func closeFence(source string) string {
	for _, mark := range []string{"`", "~"} {
		if !endsInCode(source) {
			break
		}
		fence := strings.Repeat(mark, 3)
		for strings.Contains(source, fence+mark) {
			fence += mark
		}
		if closed := source + "\n" + fence; !endsInCode(closed) {
			return closed
		}
	}
	return source
}

func endsInCode(source string) bool {
	return parse(source+"\n\nafter").LastChild().Kind() == ast.KindFencedCodeBlock
}
