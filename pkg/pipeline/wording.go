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
	field     = regexp.MustCompile("(?m)^[ \t*_#`-]*(TITLE|COMMIT|LABEL|UNLABEL)[*_]*:[*_]*(.*)\n?")
	bodyStart = regexp.MustCompile(`(?m)^[ \t*_#-]*BODY[*_]*:[*_]*`)
	bodyEnd   = regexp.MustCompile(`(?m)^[ \t*_#>-]*(REPLY \d+|DISAGREE)[*_]*:|\z`)
)

// cutFields takes the lines NAME: VALUE out of a message, and returns their values in order.
func cutFields(message, name string) (rest string, values []string) {
	rest = field.ReplaceAllStringFunc(message, func(line string) string {
		match := field.FindStringSubmatch(line)
		if match[1] != name {
			return line
		}
		if value := undecorated(match[2], line); value != "" && len(values) < maxLabels {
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
		if isClosed && !strings.Contains(inner, mark) && (isOpened || strings.HasPrefix(strings.TrimLeft(line, " -"), mark)) {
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
// It returns the rest of the message, and whether the title or the edits have changed.
func (s *step) takeWording(message string) (rest string, changed bool) {
	if s.run.Repair != nil {
		return s.takeEdits(message)
	}
	rest, title := cutField(withoutPreamble(message), "TITLE")
	changed = title != "" && title != s.state.Title
	s.state.Title = cmp.Or(title, s.state.Title)
	return rest, changed
}

// withoutPreamble drops what a model says before its title, such as "Here is the description".
// If more comes before the title than after it, that is the description itself.
func withoutPreamble(message string) string {
	at := field.FindStringIndex(message)
	if at == nil || at[0] > len(message)-at[1] {
		return message
	}
	return message[at[0]:]
}

// takeEdits goes by the latest message alone, so that the Worker can withdraw an edit.
// An objection to the Reviewer that names no edit stands by the earlier ones.
func (s *step) takeEdits(message string) (rest string, changed bool) {
	var edits flow.PullEdits
	rest, subject := cutField(message, "COMMIT")
	rest, edits.Title = cutField(rest, "TITLE")
	rest, edits.AddLabels = cutFields(rest, "LABEL")
	rest, edits.RemoveLabels = cutFields(rest, "UNLABEL")
	rest, edits.Description = cutBody(rest)
	s.state.Title = cmp.Or(subject, s.state.Title)
	if !edits.Any() && disagreeMark.MatchString(rest) {
		return rest, false
	}
	changed = describeEdits(edits) != describeEdits(s.state.Run.Edits)
	s.state.Run.Edits = edits
	return rest, changed
}

// cutBody takes out of a message what follows BODY:, up to any answer to a comment or objection.
func cutBody(message string) (rest, body string) {
	start := bodyStart.FindStringIndex(message)
	if start == nil {
		return message, ""
	}
	end := start[1] + bodyEnd.FindStringIndex(message[start[1]:])[0]
	return message[:start[0]] + message[end:], flow.Clip(strings.TrimSpace(message[start[1]:end]), maxDescriptionBytes)
}

// answersWithWords reports whether a new title or new edits, with the same files, are the Worker's answer to REVISE.
// If so, it readies the work for another review.
func (s *step) answersWithWords(reply string) bool {
	work := &s.state.Run.Work
	withdrewAll := work.Tree == s.run.BaseTree && s.run.Repair != nil && !s.onlyEdits()
	if !work.wasSentBack() || withdrewAll || disagreeMark.MatchString(reply) {
		return false
	}
	// Otherwise the reply may only say that the title has been corrected.
	if s.run.Repair != nil || aboutDescription.MatchString(work.Review.Feedback) {
		s.state.Summary = cmp.Or(flow.Clip(reply, maxDescriptionBytes), s.state.Summary)
	}
	work.Review, work.Objection, work.Unreadable = nil, "", nil
	return true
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
