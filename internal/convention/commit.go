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

// attribution matches a line that would credit or commit somebody, which only OpenSwarm's own trailers may do.
var attribution = lazyregexp.New(`(?im)^[a-z-]+-by:.*\n?`)

// Message returns a commit's message. Its body is the prose with which a description in Markdown begins.
func Message(subject, description string, trailers ...string) string {
	return paragraphs(subject, commitBody(description), strings.Join(trailers, "\n")) + "\n"
}

func commitBody(description string) string {
	sections := outline(description)
	source := sections[0].text
	if source == "" && len(sections) > 1 {
		source = sections[describingSection(sections)].text
	}
	source = checkbox().ReplaceAllString(attribution().ReplaceAllString(source, ""), "")
	var body string
	for block := parse(source).FirstChild(); block != nil; block = block.NextSibling() {
		longer := paragraphs(body, prose(source, block))
		if body != "" && len(longer) > maxCommitBody {
			break
		}
		body = longer
	}
	if len(body) > 2*maxCommitBody { // its first block is that long
		return cut(body, 2*maxCommitBody) + "…"
	}
	return body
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
		case utf8.RuneCountInString(lines[last]+" "+word) > bodyWidth:
			lines = append(lines, rest+word)
		default:
			lines[last] += " " + word
		}
	}
	return strings.Join(lines, "\n")
}
