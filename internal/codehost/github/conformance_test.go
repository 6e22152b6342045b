package github_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/codehost/codehosttest"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	codehosttest.Run(t, func(t *testing.T) codehosttest.World {
		t.Helper()
		f := newFixture(t)
		for _, branch := range []string{"fix", "other"} {
			f.origin.DeleteBranch(branch)
		}
		f.origin.SetPermission("writer", "write")
		f.origin.SetPermission("reader", "read")
		return codehosttest.World{
			Token:    f.Token,
			CloneURL: f.origin.CloneURL,
			Writer:   "writer",
			Reader:   "reader",
			Outsider: "outsider",
			Open: func(token string) codehost.Host {
				return newClient(t, f.APIURL, func() string { return token })[0]
			},
			Actions: actions{f.origin},
		}
	})
}

type actions struct{ *fakegithub.Repository }

func (a actions) Require(check string) { a.Repository.Require("main", check) }

func (a actions) RequireApproval() { a.SetMergeRules(fakegithub.MergeRules{Approvals: 1}) }

func (a actions) SetStatus(sha, name, state string) {
	a.Repository.SetStatus(sha, fakegithub.Status{Context: name, State: state})
}

func (a actions) Comment(login string, number int, body string) {
	a.AddComment(number, said{Author: login, Body: body})
}

func (a actions) CommentInline(login string, number int, path string, line int, body string) {
	a.AddComment(number, said{Author: login, Path: path, Line: line, Body: body})
}

func (a actions) Review(login string, number int, verdict codehost.ReviewState, body string) {
	a.AddComment(number, said{Author: login, State: string(verdict), Body: body})
}

// CreateLabel has nothing to do, since GitHub creates a label at its first use.
func (a actions) CreateLabel(string) {}

func (a actions) Reviewers(number int) []string { return a.PullRequest(number).Reviewers }
