package styled

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

// maxBlockBytes bounds what is parsed at once, which for some texts takes quadratic time.
const maxBlockBytes = 32 << 10

// Reply lays out Markdown that arrives in pieces, under its speaker's label.
//
// A terminal's scrollback cannot be changed, and later text can change a whole block, as a new row does a table.
// So a block is finished only when the next one has begun.
type Reply struct {
	label Span
	// open is the text that [Reply.TakeFinished] has not taken.
	open []byte
	// labelled says that the last rows on the screen are this reply's.
	labelled bool
	// verbatim says that a block has passed maxBlockBytes. The rest of the reply is shown as it was written.
	verbatim bool
}

// NewReply returns a reply that has no text yet.
func NewReply(label Span) *Reply { return &Reply{label: label} }

// Add appends a piece of text.
func (r *Reply) Add(piece string) { r.open = append(r.open, inert(piece)...) }

// RepeatLabel has the next rows start with the label again, since other rows have come between.
func (r *Reply) RepeatLabel() { r.labelled = false }

// TakeFinished returns the rows that no later text can change, and forgets their text.
func (r *Reply) TakeFinished(width int) []string {
	var rows []string
	for {
		size := r.finishedBytes()
		if size == 0 && !r.verbatim && len(r.open) > maxBlockBytes {
			r.verbatim = true
			continue
		}
		if size == 0 {
			return rows
		}
		rows = append(rows, r.layOut(r.open[:size], width)...)
		r.open, r.labelled = r.open[size:], true
	}
}

// Unfinished returns the rows of the text that [Reply.TakeFinished] has just left.
func (r *Reply) Unfinished(width int) []string { return r.layOut(r.open, width) }

// finishedBytes looks only at whole lines, since the start of a line does not tell which block it belongs to.
func (r *Reply) finishedBytes() int {
	if r.verbatim {
		return len(wholeLines(r.open))
	}
	source := wholeLines(r.open[:min(len(r.open), maxBlockBytes)])
	last := parse(source).LastChild()
	for last != nil && last.Kind() == extast.KindTable { // it may be the end of the paragraph before it
		last = last.PreviousSibling()
	}
	if last == nil || last.PreviousSibling() == nil {
		return 0
	}
	return len(wholeLines(source[:max(last.Pos(), 0)]))
}

func wholeLines(text []byte) []byte { return text[:bytes.LastIndexByte(text, '\n')+1] }

func (r *Reply) layOut(source []byte, width int) []string {
	if len(source) == 0 {
		return nil
	}
	var lead Line
	if !r.labelled {
		lead = Line{r.label, {Text: " "}}
	}
	if r.verbatim {
		return append(lead, Span{Text: strings.TrimSuffix(string(source), "\n")}).Wrap(width)
	}
	first, blocks := parse(source).FirstChild(), layout{source: source}
	switch {
	case first == nil:
		return nil
	case r.labelled:
		return append([]string{""}, blocks.from(first, width, true)...)
	case first.Kind() != ast.KindParagraph:
		return append(Line{r.label}.Wrap(width), blocks.from(first, width, true)...)
	}
	rows := blocks.appendInlines(lead, first, Style{}).Wrap(width)
	if second := first.NextSibling(); second != nil {
		rows = append(append(rows, ""), blocks.from(second, width, true)...)
	}
	return rows
}
