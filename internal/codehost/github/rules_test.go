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

func TestEnterpriseCloudsRemotesAreOnTheServerOfItsAPI(t *testing.T) {
	t.Parallel()
	hosts := newClient(t, "https://api.acme.ghe.com", func() string { return "token" })
	for address, want := range map[string]bool{
		"https://acme.ghe.com/acme/api.git": true, "acme@acme.ghe.com:acme/api.git": true,
		"https://other.ghe.com/acme/api.git": false,
	} {
		if _, got := hosts.Repo(address); got != want {
			t.Errorf("%s is on the host: %v", address, got)
		}
	}
}

func TestGitHubsOwnRunsCountOnlyIfTheyAreRequired(t *testing.T) {
	f := setUp(t)
	sha := f.origin.Head("main")
	f.origin.AddWorkflowRun(sha, fakegithub.WorkflowRun{Jobs: []fakegithub.Job{{Name: "test", Conclusion: "success"}}})
	f.origin.AddWorkflowRun(sha, fakegithub.WorkflowRun{
		Workflow: "npm in /. - Update", Event: "dynamic", Jobs: []fakegithub.Job{{Name: "Dependabot", Conclusion: "failure"}},
	})
	for required, want := range map[string]codehost.CheckState{"test": codehost.ChecksPassed, "Dependabot": codehost.ChecksFailed} {
		if checks, err := f.repository.Checks(t.Context(), sha, []string{required}); err != nil || checks.State != want {
			t.Errorf("requiring %s gave %+v, want %s: %v", required, checks, want, err)
		}
	}
}
