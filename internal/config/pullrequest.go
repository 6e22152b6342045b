package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/convention"
)

// PullRequest has a repository's rules for branches, commits and pull requests, as a person has written them
// in the config or in the [RecipeFile]. An empty pattern and a nil field are not set.
type PullRequest struct {
	// Branch and Title are patterns, as package convention fills them in.
	Branch    string    `yaml:"branch"`
	Title     string    `yaml:"title"`
	Draft     *bool     `yaml:"draft"`
	Labels    OneOrMany `yaml:"labels"`
	Reviewers OneOrMany `yaml:"reviewers"`
	SignOff   *bool     `yaml:"signOff"`
	Stack     *bool     `yaml:"stack"`
}

// The values of a project's Merge.
const (
	MergeOff      = "off"
	MergeApproved = "approved"
	MergeGreen    = "green"
)

const defaultMaxOpen = 10

// ProjectPullRequest is a project's [PullRequest], with the keys that no repository may set for itself.
type ProjectPullRequest struct {
	PullRequest
	// MaxOpen is the number of our open pull requests at which new work waits.
	MaxOpen Count  `yaml:"maxOpen"`
	Merge   string `oneOf:"off approved green" yaml:"merge"`
	// MergePaths are the patterns of the files that [MergeGreen] merges without an approval.
	MergePaths OneOrMany `yaml:"mergePaths"`
}

// Over returns p, with each key that it does not set taken from below.
func (p PullRequest) Over(below PullRequest) PullRequest {
	p.Branch, p.Title = cmp.Or(p.Branch, below.Branch), cmp.Or(p.Title, below.Title)
	p.Draft, p.SignOff = cmp.Or(p.Draft, below.Draft), cmp.Or(p.SignOff, below.SignOff)
	p.Stack = cmp.Or(p.Stack, below.Stack)
	if p.Labels == nil {
		p.Labels = below.Labels
	}
	if p.Reviewers == nil {
		p.Reviewers = below.Reviewers
	}
	return p
}

func (r *reader) validatePullRequest(key string, settings PullRequest) {
	if err := convention.CheckBranchPattern(settings.Branch); settings.Branch != "" && err != nil {
		r.fail(key+".branch", "%v", err)
	}
	if err := convention.CheckTitlePattern(settings.Title); settings.Title != "" && err != nil {
		r.fail(key+".title", "%v", err)
	}
	for i, reviewer := range settings.Reviewers {
		if strings.ContainsAny(reviewer, " ,") {
			r.fail(fmt.Sprintf("%s.reviewers[%d]", key, i), "want a list of logins and teams, such as [alice, acme/web]")
		}
	}
}

func (r *reader) validateProjectPullRequest(key string, settings ProjectPullRequest) {
	r.validatePullRequest(key, settings.PullRequest)
	r.validatePatterns(key+".mergePaths", settings.MergePaths)
	for i, pattern := range settings.MergePaths {
		if strings.Contains(pattern, ", ") {
			r.fail(fmt.Sprintf("%s.mergePaths[%d]", key, i), `want a list of patterns, such as [docs/, "*.md"]`)
		}
	}
	switch isGreen := settings.Merge == MergeGreen; {
	case isGreen && len(settings.MergePaths) == 0:
		r.warn(key+".merge", "mergePaths is empty, so every pull request still needs an approval")
	case !isGreen && len(settings.MergePaths) > 0:
		r.warn(key+".mergePaths", "it has no effect without merge: green")
	}
}
