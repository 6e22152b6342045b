package github_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

func TestAMergeGoesByTheRulesMethodAndQueue(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t), t.Context()
	repo, _ := newClient(t, f.APIURL, func() string { return f.Token }).Repo(f.origin.CloneURL)
	expect := func(when string, number int, want codehost.MergeRules) {
		t.Helper()
		if got, err := repo.MergeRules(ctx, number); got != want || err != nil {
			t.Errorf("%s: got %+v and %v, want %+v", when, got, err, want)
		}
	}
	open := func(branch string) fakegithub.PullRequest {
		f.origin.Push(branch, map[string]string{branch: "new\n"})
		return f.origin.OpenPull(fakegithub.PullRequest{Head: branch, Title: branch})
	}

	linear := open("linear")
	f.origin.SetMergeRules(fakegithub.MergeRules{Methods: []string{"rebase", "squash"}})
	if err := repo.Merge(ctx, linear.Number, linear.HeadSHA); err != nil {
		t.Fatal(err)
	}
	if got := fakerepo.At(t, f.origin.Dir).Git("log", "-1", "--format=%s", "main"); got != "linear (#1)" {
		t.Errorf("main is at %q, want the squash", got)
	}

	queued := open("queued")
	f.origin.SetMergeRules(fakegithub.MergeRules{Queue: true, Approvals: 1})
	expect("without a review", queued.Number, codehost.MergeRules{Blocked: true, HasQueue: true})
	f.origin.SetMergeRules(fakegithub.MergeRules{Queue: true})
	if err := repo.Merge(ctx, queued.Number, linear.HeadSHA); !codehost.IsKind(err, codehost.Refused) {
		t.Errorf("with another head: got %v, want a refusal", err)
	}
	if err := repo.Merge(ctx, queued.Number, queued.HeadSHA); err != nil {
		t.Fatal(err)
	}
	expect("in the queue", queued.Number, codehost.MergeRules{HasQueue: true, Queued: true})
	f.origin.Dequeue(queued.Number)
	expect("thrown out", queued.Number, codehost.MergeRules{HasQueue: true})
}
