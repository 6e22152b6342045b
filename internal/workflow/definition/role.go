package definition

import (
	"slices"
	"strings"
	"time"
)

// Role decides what an agent may do, and for how long by default.
type Role string

const (
	analysis     Role = "analysis"
	coding       Role = "coding"
	verification Role = "verification"
	testing      Role = "testing"
	pullRequest  Role = "pr"
	scanning     Role = "scanning"
)

func roles() []Role { return []Role{analysis, coding, verification, testing, pullRequest, scanning} }

// Edits reports whether the role's changes to files are kept.
func (r Role) Edits() bool { return r == coding }

// RunsCode reports whether the role is expected to run the project or its tests.
func (r Role) RunsCode() bool { return r == coding || r == verification || r == testing }

// Searches reports whether the role gets tools for the web.
func (r Role) Searches() bool { return r == testing || r == scanning }

func (r Role) timeout() time.Duration {
	if r == coding || r == testing {
		return 30 * time.Minute
	}
	return 20 * time.Minute
}

// roleOf infers the role of an agent that names none.
func roleOf(id string) Role {
	id = strings.ToLower(id)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(id, word) })
	}
	switch {
	case has("planner", "prioritizer", "reviewer", "investigator", "triager"):
		return analysis
	case has("verifier"):
		return verification
	case has("tester"):
		return testing
	case has("scanner"):
		return scanning
	case id == "pr":
		return pullRequest
	}
	return coding
}
