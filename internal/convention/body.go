package convention

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/markdown"
)

// evidenceMark is hidden in a pull request's body, between the description and OpenSwarm's evidence.
const evidenceMark = "<!-- openswarm evidence -->"

var (
	// describingHeading matches a heading under which a template wants the change described, unless sortingHeading
	// matches it too.
	describingHeading = lazyregexp.New(`(?i)descri|summary|problem|what|change|why|motivation|overview|context|purpose`)
	sortingHeading    = lazyregexp.New(`(?i)type|kind|check|breaking|log`)
	// command matches a line that orders a bot, as /approve does, and sortingCommand one that only sorts the change.
	command        = lazyregexp.New(`(?m)^[ \t]*/[A-Za-z-]+(?:\s|$)`)
	sortingCommand = lazyregexp.New(`/(?:kind|area|sig|component|type)\s`)
)

// Body returns the body of a pull request: an agent's description under the headings of the repository's template,
// and then the evidence. The description stays text, and the template may be empty.
func Body(template, description, evidence string) string {
	written := outline(description)
	for i := range written {
		written[i].heading, written[i].words = markdown.Inert(written[i].heading), markdown.Inert(written[i].words)
		written[i].text = inert(written[i].text)
	}
	return join(fill(outline(template), written), evidence)
}

// inert is [markdown.Inert] for text that is not quoted, and in which a line could therefore command a bot.
func inert(text string) string {
	return command().ReplaceAllStringFunc(markdown.Inert(text), func(line string) string {
		if sortingCommand().MatchString(line) {
			return line
		}
		return markdown.BreakAfter(line, "/")
	})
}

// Redescribe returns body with another description, and with the evidence that it had. The lines that the two
// descriptions share stay as they are, since a person may have written them to close an issue.
// A body that is all a person's own is kept whole, folded away below the new description.
func Redescribe(body, description string) string {
	old, evidence, hasEvidence := strings.Cut(body, evidenceMark)
	if !hasEvidence && strings.TrimSpace(body) != "" {
		evidence = "<details><summary>The earlier description</summary>\n\n" + body + "\n\n</details>"
	}
	oldLines := strings.Split(strings.ReplaceAll(old, "\r\n", "\n"), "\n")
	lines := strings.Split(render(outline(description)), "\n")
	for i, line := range lines {
		if !slices.Contains(oldLines, line) || strings.Contains(line, "<") {
			lines[i] = inert(line)
		}
	}
	return join([]section{{text: strings.Join(lines, "\n")}}, strings.TrimSpace(evidence))
}

// Description returns a pull request's body without OpenSwarm's evidence.
func Description(body string) string {
	description, _, _ := strings.Cut(body, evidenceMark)
	return strings.TrimSpace(description)
}

func join(sections []section, evidence string) string {
	description := closeFence(render(sections))
	if evidence == "" {
		return description
	}
	return description + "\n\n" + evidenceMark + "\n\n" + evidence
}

func render(sections []section) string {
	var parts []string
	for _, s := range sections {
		parts = append(parts, s.heading, s.text)
	}
	return paragraphs(parts...)
}

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// fill returns the template's sections, with the text that was written under each heading. Text under any other
// heading stays with the section before it. A section for which nothing was written keeps only its checklist.
func fill(template, written []section) []section {
	if len(template) == 1 { // it has no headings
		if !checkbox().MatchString(render(written)) {
			written = append(written, section{text: markdown.Unlinked(template[0].checklist())})
		}
		return written
	}
	texts := make([]string, len(template))
	current := 0
	for _, s := range written {
		sameName := func(other section) bool { return other.heading != "" && other.name() == s.name() }
		if i := slices.IndexFunc(template, sameName); i >= 0 {
			current = i
		} else if s.heading != "" {
			s.text = paragraphs("**"+s.words+"**", s.text)
		}
		texts[current] = paragraphs(texts[current], closeFence(s.text))
	}
	if main := describingSection(template); main > 0 && texts[main] == "" {
		texts[main], texts[0] = texts[0], ""
	}
	filled := slices.Clone(template)
	for i, s := range template {
		filled[i].text = texts[i]
		if !checkbox().MatchString(texts[i]) {
			filled[i].text = paragraphs(texts[i], markdown.Unlinked(s.checklist()))
		}
	}
	return filled
}

// describingSection returns the index of the first section that describes the change, or -1.
func describingSection(sections []section) int { return slices.IndexFunc(sections, section.describes) }

func (s section) describes() bool {
	return describingHeading().MatchString(s.words) && !sortingHeading().MatchString(s.words)
}
