package convention

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gosimple/unidecode"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const (
	defaultBranchPattern = "swarm/{id}-{slug}"
	maxSlugLength        = 40
)

var (
	placeholder = lazyregexp.New(`\{[^{}]*\}`)
	notInSlug   = lazyregexp.New(`[^a-z0-9]+`)
	// slugWithSeparator matches {slug} and what joins it to the rest of a pattern.
	slugWithSeparator = lazyregexp.New(`\{slug\}[-_./]+|[-_./]*\{slug\}$`)
	// plainBranch is stricter than git, so that a name is also safe in a shell and in a URL.
	plainBranch = lazyregexp.New(`^\w[\w-]*([./][\w-]+)*$`)
)

// Branch returns the name of a task's branch. An empty pattern stands for swarm/{id}-{slug}.
func Branch(pattern, id, title string) string {
	pattern = cmp.Or(pattern, defaultBranchPattern)
	slug := slugOf(title)
	if slug == "" && strings.Contains(pattern, "{id}") {
		pattern = slugWithSeparator().ReplaceAllString(pattern, "")
	}
	return strings.NewReplacer("{id}", id, "{slug}", cmp.Or(slug, id)).Replace(pattern)
}

// slugOf turns a title in any script into a few ASCII words. It is empty for a title without letters or digits.
func slugOf(title string) string {
	title = title[:min(len(title), 8*maxSlugLength)]
	if utf8.RuneCountInString(title) < len(title) { // loading the tables takes 10 ms
		title = unidecode.Unidecode(title)
	}
	words := strings.Trim(notInSlug().ReplaceAllString(strings.ToLower(title), "-"), "-")
	if len(words) <= maxSlugLength {
		return words
	}
	if lastBreak := strings.LastIndexByte(words[:maxSlugLength+1], '-'); lastBreak > 0 {
		return words[:lastBreak]
	}
	return words[:maxSlugLength]
}

// CheckBranchPattern returns an error unless pattern gives each task a valid branch name of its own.
func CheckBranchPattern(pattern string) error {
	if err := checkPlaceholders(pattern, "{id}", "{slug}"); err != nil {
		return err
	}
	example := Branch(pattern, "T1", "title")
	switch {
	case example == pattern:
		return errors.New("every task would get the same branch; add {id} or {slug}")
	case pattern == "{slug}":
		return errors.New("an issue's title could then name any branch, such as release; add {id} or a prefix")
	case !plainBranch().MatchString(example) || strings.Contains(example+"/", ".lock/"):
		return fmt.Errorf("%q is no plain branch name; use letters, digits, - and _, with single dots or slashes between",
			example)
	}
	return nil
}

func checkPlaceholders(pattern string, known ...string) error {
	for _, found := range placeholder().FindAllString(pattern, -1) {
		if !slices.Contains(known, found) {
			return fmt.Errorf("%s stands for nothing; use %s", found, strings.Join(known, " and "))
		}
	}
	return nil
}
