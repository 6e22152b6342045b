package github

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

const readContents = "read contents"

// Branch is a branch as it stands.
type Branch struct {
	Name, SHA string
	// Required names, in order, the checks that a pull request into the branch must
	// pass, by its protection and by the rulesets that the token may read.
	Required []string
}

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

type ruleJSON struct {
	Parameters struct {
		Checks []struct {
			Context string `json:"context"`
		} `json:"required_status_checks"`
	} `json:"parameters"`
}

// DefaultBranch returns the repository's default branch.
func (r Repository) DefaultBranch(ctx context.Context) (Branch, error) {
	repository, _, err := get[struct {
		DefaultBranch string `json:"default_branch"`
	}](ctx, r, call{"", "find the default branch", readContents})
	if err != nil {
		return Branch{}, err
	}
	return r.Branch(ctx, repository.DefaultBranch)
}

// Branch returns the branch of that name.
func (r Repository) Branch(ctx context.Context, name string) (Branch, error) {
	answer, _, err := get[branchJSON](ctx, r, call{"/branches/" + url.PathEscape(name), "read the branch " + name, readContents})
	if err != nil {
		return Branch{}, err
	}
	required, err := r.requiredByRulesets(ctx, answer.Name)
	if err != nil {
		return Branch{}, err
	}
	if checks := answer.Protection.Checks; checks.Enforcement != "off" {
		required = append(required, checks.Contexts...)
	}
	slices.Sort(required)
	return Branch{Name: answer.Name, SHA: answer.Commit.SHA, Required: slices.Compact(required)}, nil
}

func (r Repository) requiredByRulesets(ctx context.Context, branch string) ([]string, error) {
	const feature = "rulesets" // which some plans and older servers do not have
	if r.lacks(feature) {
		return nil, nil
	}
	rules, err := getList[ruleJSON](ctx, r, call{"/rules/branches/" + url.PathEscape(branch), "read the rules of " + branch, "read metadata"})
	if isWithheld(err) {
		r.noteLack(feature)
		return nil, nil
	}
	var required []string
	for _, rule := range rules {
		for _, check := range rule.Parameters.Checks {
			required = append(required, check.Context)
		}
	}
	return required, err
}

// IsByBot reports whether an app or a workflow wrote a commit. By GitHub's custom, such an author has "[bot]" in its name or address.
func (r Repository) IsByBot(ctx context.Context, sha string) (bool, error) {
	commit, _, err := get[struct {
		Author struct {
			Name  string `json:"name"`
			Email string `json:"email"`
		} `json:"author"`
	}](ctx, r, call{"/git/commits/" + url.PathEscape(sha), "read the commit " + sha, readContents})
	return strings.Contains(commit.Author.Name+commit.Author.Email, "[bot]"), err
}
