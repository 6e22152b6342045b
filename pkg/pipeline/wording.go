package pipeline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	maxFieldBytes = 300
	maxLabels     = 10
	// maxDescriptionBytes leaves room for a long template, filled in.
	maxDescriptionBytes = 16 << 10
)

// The lines of a Worker's message that are not its description. Models like to decorate them.
var (
	field     = regexp.MustCompile("(?m)^[ \t*_#`]*(TITLE|COMMIT|LABEL|UNLABEL)[*_]*:[*_]*(.*)\n?")
	bodyStart = regexp.MustCompile(`(?m)^[ \t*_#]*BODY[*_]*:[*_]*`)
)

// cutFields takes the lines NAME: VALUE out of a message, and returns their values in order.
func cutFields(message, name string) (rest string, values []string) {
	rest = field.ReplaceAllStringFunc(message, func(line string) string {
		match := field.FindStringSubmatch(line)
		if match[1] != name {
			return line
		}
		if value := undecorated(match[2], line); value != "" {
			values = append(values, flow.Clip(value, maxFieldBytes))
		}
		return ""
	})
	return rest, values
}

// undecorated returns a field's value without the marks that surround it, or its whole line.
func undecorated(value, line string) string {
	value = strings.TrimSpace(value)
	for _, mark := range []string{"**", "`", `"`} {
		inner, isClosed := strings.CutSuffix(value, mark)
		inner, isOpened := strings.CutPrefix(inner, mark)
		if isClosed && !strings.Contains(inner, mark) && (isOpened || strings.HasPrefix(line, mark)) {
			value = inner
		}
	}
	return strings.TrimSpace(value)
}

// cutField is [cutFields] for a field that has one value. The first counts.
func cutField(message, name string) (rest, value string) {
	rest, values := cutFields(message, name)
	return rest, cmp.Or(values...)
}

// takeWording stores the title that the Worker's message gives or, in a repair, its edits to the pull request.
// What a message does not mention stays as an earlier one had it.
// takeWording returns the rest of the message, and whether anything has changed.
func (s *step) takeWording(message string) (rest string, changed bool) {
	if s.run.Repair != nil {
		return s.takeEdits(message)
	}
	rest, title := cutField(message, "TITLE")
	changed = title != "" && title != s.state.Title
	s.state.Title = cmp.Or(title, s.state.Title)
	return rest, changed
}

func (s *step) takeEdits(message string) (rest string, changed bool) {
	rest, subject := cutField(message, "COMMIT")
	rest, title := cutField(rest, "TITLE")
	rest, added := cutFields(rest, "LABEL")
	rest, removed := cutFields(rest, "UNLABEL")
	var description string
	if at := bodyStart.FindStringIndex(rest); at != nil {
		rest, description = rest[:at[0]], flow.Clip(strings.TrimSpace(rest[at[1]:]), maxDescriptionBytes)
	}
	s.state.Title = cmp.Or(subject, s.state.Title)
	edits := &s.state.Run.Edits
	before := describeEdits(*edits)
	edits.Title, edits.Description = cmp.Or(title, edits.Title), cmp.Or(description, edits.Description)
	if len(added)+len(removed) > 0 {
		edits.AddLabels, edits.RemoveLabels = added[:min(len(added), maxLabels)], removed[:min(len(removed), maxLabels)]
	}
	return rest, describeEdits(*edits) != before
}

// describeEdits words edits as the Worker writes them.
func describeEdits(edits flow.PullEdits) string {
	var lines []string
	add := func(name string, values ...string) {
		for _, value := range slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" }) {
			lines = append(lines, name+": "+value)
		}
	}
	add("TITLE", edits.Title)
	add("LABEL", edits.AddLabels...)
	add("UNLABEL", edits.RemoveLabels...)
	add("BODY", edits.Description)
	return strings.Join(lines, "\n")
}

// onlyEdits reports whether a repair changes the pull request's title, body or labels, and none of its files.
func (s *step) onlyEdits() bool {
	repair, run := s.run.Repair, s.state.Run
	return repair != nil && repair.Merge == nil && run.Edits.Any() && run.Work.Tree == s.run.BaseTree
}
