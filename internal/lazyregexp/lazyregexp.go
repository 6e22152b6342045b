// Package lazyregexp has regular expressions that are compiled at their first use, so that the many which most
// commands never use do not slow the program's start.
package lazyregexp

import (
	"regexp"
	"strings"
	"sync"
)

// New returns a function that gives the expression which matches any of the alternatives. A flag such as (?i)
// in one alternative also applies to those after it. The function panics if the expression is not valid.
func New(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}
