package github_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
)

func TestBranchGathersWhatIsRequired(t *testing.T) {
	f := setUp(t)
	equal(t, "unprotected", must(f.repository.DefaultBranch(t.Context())), codehost.Branch{Name: "main", SHA: f.origin.Head("main")})

	const name = "release/1#é%"
	sha := f.origin.Push(name, map[string]string{"a": "a"})
	f.origin.Require(name, "test", "lint")
	f.origin.RequireByRuleset(name, "test", "build")
	equal(t, "protected", must(f.repository.Branch(t.Context(), name)), codehost.Branch{Name: name, SHA: sha, Required: []string{"build", "lint", "test"}})

	_, err := f.repository.Branch(t.Context(), "gone")
	_ = wantError(t, err, codehost.NotFound, "branch gone")
}

func TestRulesetsThatAreWithheldAreAskedForOnce(t *testing.T) {
	f := setUp(t)
	f.origin.Require("main", "test")
	f.SetForbidden("/rules/", true)
	for range 3 {
		equal(t, "required", must(f.repository.Branch(t.Context(), "main")).Required, []string{"test"})
	}
	equal(t, "the rate limit used", f.RateLimitUsed(), 2)
}
