package pricing

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// listJSON is written by tools/prices/update, from @pydantic/genai-prices.
//
//go:embed list.json
var listJSON []byte

// list is decoded on first use, since most processes of this binary price nothing.
var list = sync.OnceValue(func() []entry {
	var entries []entry
	_ = json.Unmarshal(listJSON, &entries) // the tests read the same file
	return entries
})

// reseller has the prices of models whose makers sell none. Another host may charge more.
const reseller = "openrouter"

// entry is one model of the list.
type entry struct {
	ID       string  `json:"id"`
	Provider string  `json:"provider"`
	Match    match   `json:"match"`
	Premium  float64 `json:"premium"`
	// Periods are in the order of their dates.
	Periods []period `json:"periods"`
}

// match has the names under which a model goes, besides its id.
type match struct {
	Equals   []string `json:"equals"`
	Prefix   []string `json:"prefix"`
	Suffix   []string `json:"suffix"`
	Contains []string `json:"contains"`
	Regex    []string `json:"regex"`
}

// period has the rates that hold from a date on.
type period struct {
	From  string `json:"from"`
	Rates rates  `json:"rates"`
	// Long applies to the whole of a request with more than LongFrom tokens of input, unless that is zero.
	LongFrom int64 `json:"longFrom"`
	Long     rates `json:"long"`
}

func (m match) has(name string) bool {
	matches := func(pattern string) bool {
		found, _ := regexp.MatchString(pattern, name) // the tests compile each
		return found
	}
	return slices.Contains(m.Equals, name) ||
		slices.ContainsFunc(m.Prefix, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(m.Suffix, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) ||
		slices.ContainsFunc(m.Contains, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(m.Regex, matches)
}

func (e *entry) periodAt(at time.Time) period {
	current, today := e.Periods[0], at.UTC().Format(time.DateOnly)
	for _, later := range e.Periods[1:] {
		if later.From <= today {
			current = later
		}
	}
	return current
}

// lookUp returns nil for a model that the list lacks.
func lookUp(model string) *entry {
	name, entries := plainName(model), list()
	if name == "" {
		return nil
	}
	for i := range entries {
		if entries[i].ID == name || entries[i].Match.has(name) {
			return &entries[i]
		}
	}
	return nil
}

// plainName removes what routers, clouds and agents put around a model's name,
// as in "us.anthropic.claude-opus-5-v1:0" or "anthropic/claude-opus-5[1m]".
func plainName(model string) string {
	name := strings.ToLower(model[strings.LastIndex(model, "/")+1:])
	name, _, _ = strings.Cut(name, "[")
	_, onBedrock, found := strings.Cut(name, "anthropic.")
	if found {
		name, _, _ = strings.Cut(onBedrock, "-v1")
	}
	return name
}
