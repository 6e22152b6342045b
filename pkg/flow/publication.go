package flow

import (
	"regexp"

	"github.com/openswarm/openswarm/pkg/task"
)

// Publication is finished work.
type Publication struct {
	Tree string
	// LeftOut are the files that Tree lacks. The pull request points them out.
	LeftOut []Finding
	// Summary and Checks describe the work in its pull request.
	Summary string
	Checks  []task.Check
	// Title, if set, replaces the task's title in the pull request and its commit. In a repair it is only the
	// subject of the commit. IsFix says that the work corrects a bug.
	Title string
	IsFix bool
	// Remarks are agents' reviews, which get a place of their own in the pull request.
	Remarks []string
	// Draft, Labels and Reviewers are what agents have asked for, beside the project's own settings.
	Draft             bool
	Labels, Reviewers []string
	// Commits, if there are several, are the steps that lead to Tree, which is the last commit's tree.
	// A commit that the guards would not let through is folded into the next.
	Commits []Commit
	// Replies answer the comments of a repair, in their order. Summary stands in for an empty reply.
	Replies []string
	// Edits are a repair's changes to the pull request itself.
	Edits PullEdits
}

// Commit is the work as of some point, with a line that says what it adds.
type Commit struct {
	Tree    string `json:"tree"`
	Subject string `json:"subject"`
}

// Conventions show how a repository's contributors word their commits and pull requests.
// All of their text comes from outside, and any of it may be missing.
type Conventions struct {
	// Subjects are the first lines of recent commits. Conventional says that they follow Conventional Commits.
	Subjects     []string
	Conventional bool
	// Guide is what the contributor guide says of submitting changes.
	Guide string
	// Template is the template for a pull request's body.
	Template string
}

var bugWords = regexp.MustCompile(
	`(?i)\b(?:(?:bug|hot)?fix(?:es|ed)?|bugs?|regress\w*|crash\w*|panics?|broken|wrong(?:ly)?|incorrect(?:ly)?|fail(?:s|ing|ure)?)\b`)

// SoundsLikeBug reports whether a task's title suggests a bug fix, for where no agent has judged that.
func SoundsLikeBug(title string) bool { return bugWords.MatchString(title) }
