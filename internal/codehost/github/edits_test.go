package github_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

func TestARuleAgainstCreationCountsUnlessTheTokenMayBypassIt(t *testing.T) {
	f := setUp(t)
	for rule, want := range map[fakegithub.BranchRule]string{
		{}:                                 "",
		{Prefix: "fix/", Bypass: true}:     "a branch's name must start with fix/",
		{Prefix: "fix/", ByCreation: true}: `the ruleset "Branch names" restricts who may create it`,
		{Prefix: "fix/", ByCreation: true, Bypass: true}: "",
		{Prefix: "swarm/", ByCreation: true}:             "",
	} {
		f.origin.SetBranchRule(rule)
		if got, err := f.repository.RuleAgainst(t.Context(), "swarm/T1"); err != nil || got != want {
			t.Errorf("%+v gave %q, want %q: %v", rule, got, want, err)
		}
	}
}

func TestARepositoryWithoutDraftsGetsAnOrdinaryPullRequest(t *testing.T) {
	f := setUp(t)
	f.origin.LackDrafts()
	_, err := f.repository.Open(t.Context(), codehost.PullRequest{Head: "fix", Base: "main", Title: "Title", Draft: true})
	if pulls := f.PullRequests(); err != nil || len(pulls) != 1 || pulls[0].Draft {
		t.Errorf("got %+v: %v", pulls, err)
	}
}
