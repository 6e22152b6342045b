package convention

import (
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/markdown"
)

const (
	// MaxSubjectLength bounds the first line of a commit's message.
	MaxSubjectLength = 72
	bodyWidth        = 72
	maxCommitBody    = 1000
)

// trailer matches a line that would credit or commit somebody, or set a release's number. An agent may write none.
var trailer = lazyregexp.New(`(?im)^[ \t]*(?:[a-z-]+-by|release-as|openswarm-task):.*\n?`)

// Message returns a commit's message. Its body is the prose with which a description in Markdown begins.
func Message(subject, description string, trailers ...string) string {
	return paragraphs(subject, commitBody(description), strings.Join(trailers, "\n")) + "\n"
}

// commitBody takes the prose before the first heading. Where there is none, it takes the first prose from the
// describing section on, and the prose of the describing sections that follow directly.
func commitBody(description string) string {
	sections := outline(description)
	blocks := proseOf(sections[0].text)
	if len(blocks) == 0 {
		for _, s := range sections[max(describingSection(sections), 0):] {
			if len(blocks) > 0 && !s.describes() {
				break
			}
			blocks = append(blocks, proseOf(s.text)...)
		}
	}
	var body string
	for _, block := range blocks {
		if body != "" && len(body)+len(block) > maxCommitBody {
			break
		}
		body = paragraphs(body, block)
	}
	if len(body) > 2*maxCommitBody { // its first block is that long
		return cut(body, 2*maxCommitBody) + "…"
	}
	return body
}

// proseOf returns the paragraphs and lists of Markdown, each wrapped, without checklists and trailers.
func proseOf(source string) (blocks []string) {
	source = checkbox().ReplaceAllString(trailer().ReplaceAllString(source, ""), "")
	for block := parse(source).FirstChild(); block != nil; block = block.NextSibling() {
		if text := prose(source, block); text != "" {
			blocks = append(blocks, text)
		}
	}
	return blocks
}

// prose returns a paragraph or a list, wrapped. It is empty for any other block.
func prose(source string, block ast.Node) string {
	if block.Kind() == ast.KindParagraph {
		return wrap(wordsOf(source, block), "", "")
	}
	if block.Kind() != ast.KindList {
		return ""
	}
	var items []string
	for item := block.FirstChild(); item != nil; item = item.NextSibling() {
		if item.HasChildren() {
			items = append(items, wrap(wordsOf(source, item.FirstChild()), "- ", "  "))
		}
	}
	return strings.Join(items, "\n")
}

// wordsOf leaves out control characters, which would act on the terminal of whoever reads the log.
func wordsOf(source string, block ast.Node) []string {
	var words []string
	for i := range block.Lines().Len() {
		line := block.Lines().At(i)
		words = append(words, strings.Fields(markdown.Line(source[line.Start:line.Stop], len(source)))...)
	}
	return words
}

// wrap fills lines with words. The first line begins with first, and each other with rest.
func wrap(words []string, first, rest string) string {
	var lines []string
	for _, word := range words {
		last := len(lines) - 1
		switch {
		case last < 0:
			lines = append(lines, first+word)
		case utf8.RuneCountInString(lines[last]+" "+word) > bodyWidth && !trailer().MatchString(word):
			lines = append(lines, rest+word)
		default:
			lines[last] += " " + word
		}
	}
	return strings.Join(lines, "\n")
}
