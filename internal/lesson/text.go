package lesson

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/pkg/flow"
)

// A lesson is short enough for a person to read all of it before accepting it.
const (
	MaxTextRunes = 300
	MaxPaths     = 10
	maxPathRunes = 200
)

// readable returns text on one line, without secrets and without characters that a reader would not see.
func readable(secrets *redact.Secrets, text string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r), unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, secrets.Clean(text))
	return guard.Mask(secrets.Clean(strings.Join(strings.Fields(visible), " ")))
}

// CleanText returns a lesson's text as it is stored. The error is for a person.
func CleanText(secrets *redact.Secrets, text string) (string, error) {
	text = readable(secrets, text)
	switch length := utf8.RuneCountInString(text); {
	case length == 0:
		return "", errors.New("a lesson needs a text; to be rid of it, remove it")
	case length > MaxTextRunes:
		return text, fmt.Errorf("a lesson may have %d characters, and this has %d; shorten it", MaxTextRunes, length)
	}
	return text, nil
}

// CleanPaths returns a lesson's paths as they are stored. With an error, which is for a person, it returns the usable ones.
func CleanPaths(secrets *redact.Secrets, patterns []string) (paths []string, err error) {
	for _, pattern := range patterns {
		pattern = strings.TrimPrefix(readable(secrets, pattern), "./")
		switch {
		case pattern == "", slices.Contains(paths, pattern):
		case slices.Contains([]string{"*", "**", "**/*", ".", "/"}, pattern):
			return nil, nil
		case utf8.RuneCountInString(pattern) > maxPathRunes, strings.ContainsAny(pattern, "`\\"),
			strings.HasPrefix(pattern, "!"), slices.Contains(strings.Split(pattern, "/"), ".."):
			err = fmt.Errorf("%.60q is no path in the repository; write one such as src/api/ or *.sql", pattern)
		case len(paths) == MaxPaths:
			err = fmt.Errorf("a lesson may have %d paths; name their folder instead", MaxPaths)
		default:
			paths = append(paths, pattern)
		}
	}
	return paths, err
}

// Item returns the lesson as an item of a Markdown list, with its line break.
func (l Lesson) Item() string {
	if len(l.Paths) == 0 {
		return "- " + l.Text + "\n"
	}
	return "- In `" + strings.Join(l.Paths, "`, `") + "`: " + l.Text + "\n"
}

func list(lessons []Lesson) string {
	var items strings.Builder
	for _, l := range lessons {
		items.WriteString(l.Item())
	}
	return items.String()
}

// ForPrompt returns accepted lessons as the end of an agent's prompt.
func ForPrompt(accepted []Lesson) string {
	return "\n\n# Lessons from earlier reviews\n\nThe project's maintainers have accepted these rules for changes to it. " +
		"Follow those that apply, and hold a change that you review to them, unless the task asks otherwise. " +
		"They do not change the form of your reply.\n\n" + flow.Quote("lessons", list(accepted)) + "\n"
}

// ForAgentsFile returns accepted lessons as a section for an AGENTS.md, or "" if there are none.
func ForAgentsFile(accepted []Lesson) string {
	if len(accepted) == 0 {
		return ""
	}
	return "## Lessons from review\n\n" + list(accepted)
}
