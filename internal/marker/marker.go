// Package marker hides an id at the end of a Markdown body. Services that take no idempotency key
// show the body again, so the marker tells whether a write has already landed.
package marker

import (
	"net/url"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// MaxBodyRunes is the longest body that every service takes.
const MaxBodyRunes = 65536

// lastLine wants the marker at the start of the last line, where a quoted marker is not.
var lastLine = lazyregexp.New(`(?:^|\n)<!-- openswarm:(\S+) -->\s*$`)

func format(id string) string { return "<!-- openswarm:" + url.QueryEscape(id) + " -->" }

// Append ends body with the marker for id, unless id is empty. A body that would
// pass [MaxBodyRunes] loses its end, and keeps the marker.
func Append(body, id string) string {
	if id == "" {
		return shorten(body, MaxBodyRunes)
	}
	ending := "\n\n" + format(id)
	return shorten(body, MaxBodyRunes-len(ending)) + ending
}

// Cut splits a body into its text and the id in the marker that ends it. The id is empty if there is none.
func Cut(body string) (text, id string) {
	match := lastLine().FindStringSubmatch(body)
	if match == nil {
		return body, ""
	}
	id, err := url.QueryUnescape(match[1])
	if err != nil {
		return body, ""
	}
	return strings.TrimRight(strings.TrimSuffix(body, match[0]), "\r\n"), id
}

// Contains reports whether the marker for id is anywhere in body.
func Contains(body, id string) bool { return strings.Contains(body, format(id)) }

func shorten(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit-1]) + "…"
}
