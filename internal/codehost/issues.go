package codehost

import (
	"context"

	"github.com/openswarm/openswarm/pkg/task"
)

// IssueReader is a [Repo] at a host that also has issues, which commits refer to as #12.
type IssueReader interface {
	// Issue returns the issue or the pull request with the number, in any state.
	Issue(ctx context.Context, number int) (Issue, error)
}

// Issue has a title and a body, and no comments.
type Issue struct {
	Text   task.Text
	IsPull bool
}

// IssueJSON is an issue as both GitHub and Gitea send it.
type IssueJSON struct {
	Title string    `json:"title"`
	Body  string    `json:"body"`
	Pull  *struct{} `json:"pull_request"`
}

// Issue returns it in the seam's terms.
func (i IssueJSON) Issue() Issue {
	return Issue{Text: task.Text{Title: i.Title, Body: i.Body}, IsPull: i.Pull != nil}
}
