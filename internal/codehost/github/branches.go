package github

import (
	"context"
	"net/url"
	"slices"

	"github.com/openswarm/openswarm/internal/codehost"
)

const readContents = "read contents"

type branchJSON struct {
	Name   string `json:"name"`
	Commit struct {
		SHA string `json:"sha"`
	} `json:"commit"`
	// Unlike the protection itself, this summary needs no administrator.
	Protection struct {
		Checks struct {
			Enforcement string   `json:"enforcement_level"`
			Contexts    []string `json:"contexts"`
		} `json:"required_status_checks"`
	} `json:"protection"`
}

// DefaultBranch returns the repository's default branch.
func (r Repository) DefaultBranch(ctx context.Context) (codehost.Branch, error) {
	repository, _, err := get[struct {
		DefaultBranch string `json:"default_branch"`
	}](ctx, r, call{"", "find the default branch", readContents})
	if err != nil {
		return codehost.Branch{}, err
	}
	return r.Branch(ctx, repository.DefaultBranch)
}

// Branch returns a branch. The required checks come from its protection, and from the rulesets that the token may read.
func (r Repository) Branch(ctx context.Context, name string) (codehost.Branch, error) {
	c := call{"/branches/" + url.PathEscape(name), "read the branch " + name, readContents}
	answer, _, err := get[branchJSON](ctx, r, c)
	if err != nil {
		return codehost.Branch{}, err
	}
	required, err := r.requiredByRulesets(ctx, answer.Name)
	if err != nil {
		return codehost.Branch{}, err
	}
	if checks := answer.Protection.Checks; checks.Enforcement != "off" {
		required = append(required, checks.Contexts...)
	}
	slices.Sort(required)
	return codehost.Branch{Name: answer.Name, SHA: answer.Commit.SHA, Required: slices.Compact(required)}, nil
}

// IsByBot reports whether an app or a workflow wrote a commit.
func (r Repository) IsByBot(ctx context.Context, sha string) (bool, error) {
	commit, _, err := get[struct {
		Author codehost.Author `json:"author"`
	}](ctx, r, call{"/git/commits/" + url.PathEscape(sha), "read the commit " + sha, readContents})
	return commit.Author.IsBot(), err
}

// IsAncestor reports whether ancestor is commit, or is in its history.
func (r Repository) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	path := "/compare/" + url.PathEscape(commit) + "..." + url.PathEscape(ancestor) + "?per_page=1"
	comparison, _, err := get[struct {
		Status string `json:"status"`
	}](ctx, r, call{path, "compare two commits", readContents})
	return comparison.Status == "behind" || comparison.Status == "identical", err
}
