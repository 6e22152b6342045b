package convention

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/markdown"
)

// minTitleWords is how many characters of a title stay, however long the rest of its pattern is.
const minTitleWords = 30

var (
	// conventionalType matches the start of a Conventional Commit: a usual type, or any type with a scope.
	conventionalType = lazyregexp.New(
		`^(?i:(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\([^()]+\))?|[a-z]+\([^()]+\))!?: +`)
	// otherType matches a type that only the repository knows, such as deps.
	otherType = lazyregexp.New(`^[a-z]+!?: `)
	// ordinaryWord matches a first word that has a capital only because it begins a sentence.
	ordinaryWord = lazyregexp.New(`^\p{Lu}\p{Ll}*(?:[ ,-]|$)`)
)

// typesByVerb has the type that a title's first word shows, where that is neither a fix nor a feature.
var typesByVerb = map[string]string{
	"document": "docs", "refactor": "refactor", "rename": "refactor", "simplify": "refactor", "test": "test",
	"bump": "chore", "upgrade": "chore", "revert": "revert", "optimise": "perf", "optimize": "perf",
}

// Style is how a repository words the subjects of its commits.
type Style struct {
	// Conventional says that they follow Conventional Commits, and Capitalised that a capital follows the type.
	Conventional, Capitalised bool
}

// StyleOf returns the style that most of a repository's recent subjects have.
func StyleOf(subjects []string) Style {
	var conventional, capitalised int
	for _, subject := range subjects {
		prefix := conventionalType().FindString(subject)
		if prefix == "" {
			continue
		}
		conventional++
		if ordinaryWord().MatchString(subject[len(prefix):]) {
			capitalised++
		}
	}
	return Style{Conventional: 2*conventional > len(subjects), Capitalised: 2*capitalised > conventional}
}

// Subject returns words in the style. Where that calls for a type and they have none, isFix helps to choose it.
func (s Style) Subject(words string, isFix bool) string {
	words = strings.Join(strings.Fields(words), " ")
	if !s.Conventional {
		return words
	}
	if prefix := conventionalType().FindString(words); prefix != "" {
		return lowerFirst(prefix) + s.description(words[len(prefix):])
	}
	if otherType().MatchString(words) {
		return words
	}
	verb, rest, _ := strings.Cut(words, " ")
	kind, isKnownVerb := typesByVerb[strings.ToLower(verb)]
	switch {
	case strings.EqualFold(verb, "fix") && rest != "":
		return "fix: " + s.description(rest)
	case isFix:
		kind = "fix"
	case !isKnownVerb:
		kind = "feat"
	}
	return kind + ": " + s.description(words)
}

// description returns what follows the type. Title checks refuse a full stop, and most refuse a capital.
func (s Style) description(words string) string {
	words = strings.TrimSuffix(words, ".")
	if !s.Capitalised && ordinaryWord().MatchString(words) {
		return lowerFirst(words)
	}
	return words
}

func lowerFirst(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToLower(first)) + text[size:]
}

// TitlePattern returns the pattern for the title of an issue's change, where none is set.
// It keeps a Conventional Commit's type in front, where title checks and release tools look for it.
func TitlePattern(subject string) string {
	if conventionalType().MatchString(subject) || otherType().MatchString(subject) {
		return "{title} ({id})"
	}
	return "{id}: {title}"
}

// Title fills in a pattern. To keep within limit it shortens the subject, and never the id.
func Title(pattern, id, subject string, limit int) string {
	frame := strings.ReplaceAll(pattern, "{id}", id)
	room := limit - utf8.RuneCountInString(strings.ReplaceAll(frame, "{title}", ""))
	return strings.ReplaceAll(frame, "{title}", markdown.Line(subject, max(room, minTitleWords)))
}

// WithoutID removes an issue's identifier from either end of a title, since the title's pattern adds it.
func WithoutID(title, id string) string {
	for _, prefix := range []string{id + ": ", "[" + id + "] ", id + " "} {
		title = strings.TrimPrefix(title, prefix)
	}
	return strings.TrimSuffix(strings.TrimSuffix(title, " ("+id+")"), " ["+id+"]")
}

// CheckTitlePattern returns an error unless pattern is one line with a place for the title.
func CheckTitlePattern(pattern string) error {
	if err := checkPlaceholders(pattern, "{title}", "{id}"); err != nil {
		return err
	}
	if strings.Count(pattern, "{title}") != 1 || strings.ContainsFunc(pattern, unicode.IsControl) {
		return errors.New(`want one line that has {title} once, such as "{title} ({id})"`)
	}
	return nil
}
