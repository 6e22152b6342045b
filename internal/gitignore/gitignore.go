// Package gitignore matches paths against the patterns that users write in the style of a .gitignore.
package gitignore

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Match reports whether a path from the repository's root is one that pattern names, or lies in a folder that
// it names. A pattern with no slash before its end applies at any depth. Case counts, and there is no negation.
func Match(pattern, path string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
}
