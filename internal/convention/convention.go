// Package convention words branches, titles, commits and pull requests as a repository's own contributors do.
// It is pure: the caller reads the repository, and hands in what it found.
package convention

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const (
	maxTemplateBytes = 16 << 10
	maxGuideBytes    = 6 << 10
)

// Folders returns the folders in which code hosts look for templates and guides, in the order in which they do.
func Folders() []string {
	return []string{
		".forgejo", ".gitea", ".github", ".", "docs", ".github/PULL_REQUEST_TEMPLATE", ".github/pull_request_template",
	}
}

var (
	templateName = lazyregexp.New(`(?i)^pull_request_template(\.md|\.txt)?$`)
	guideName    = lazyregexp.New(`(?i)^contributing(\.(md|markdown|rst|adoc|txt))?$`)
	// aboutSubmitting matches the parts of a guide that concern commits and pull requests.
	aboutSubmitting = lazyregexp.New(`(?i)\b(commits?|pull[ -]requests?|PRs?|changelog|changesets?|sign[ -]off)\b`)
)

// FindTemplate returns which of paths is the pull request template, or "".
// A folder of templates counts only if it has a single one, since a choice among several is the author's.
func FindTemplate(paths []string) string {
	if found := find(paths, templateName()); found != "" {
		return found
	}
	choices := slices.DeleteFunc(slices.Clone(paths), func(file string) bool {
		return !strings.EqualFold(path.Dir(file), ".github/PULL_REQUEST_TEMPLATE") || path.Ext(file) != ".md"
	})
	if len(choices) != 1 {
		return ""
	}
	return choices[0]
}

// FindGuide returns which of paths is the contributor guide, or "".
func FindGuide(paths []string) string { return find(paths, guideName()) }

func find(paths []string, name *regexp.Regexp) string {
	for _, folder := range Folders() {
		for _, file := range paths {
			if path.Dir(file) == folder && name.MatchString(path.Base(file)) {
				return file
			}
		}
	}
	return ""
}

// frontMatter matches the settings with which Gitea lets a template begin.
var frontMatter = lazyregexp.New(`(?s)\A---\n\s*[a-z]+:.*?\n---\n`)

// ReadTemplate returns the text of a template file, with its comments, which are advice for the author.
func ReadTemplate(content []byte) string {
	text := frontMatter().ReplaceAllString(plainText(content), "")
	return strings.TrimSpace(cut(text, maxTemplateBytes))
}

// ReadGuide returns the text of a contributor guide. Of a long guide it keeps the paragraphs about submitting changes.
func ReadGuide(content []byte) string {
	text := plainText(content)
	if len(text) <= maxGuideBytes {
		return strings.TrimSpace(text)
	}
	var kept []string
	inWantedSection := false
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		isWanted := aboutSubmitting().MatchString(paragraph)
		if strings.HasPrefix(paragraph, "#") {
			inWantedSection = isWanted
		}
		if isWanted || inWantedSection {
			kept = append(kept, paragraph)
		}
	}
	return strings.TrimSpace(cut(strings.Join(kept, "\n\n"), maxGuideBytes))
}

func plainText(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.ToValidUTF8(string(content), ""), "\ufeff"), "\r\n", "\n")
}

func cut(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}
