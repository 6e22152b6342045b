package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	gogithub "github.com/google/go-github/v60/github"

	"github.com/openswarm/openswarm/internal/codehost"
)

// EditPull changes a pull request's title, body or base.
func (r Repository) EditPull(ctx context.Context, number int, edit codehost.PullEdit) error {
	c := call{fmt.Sprintf("/pulls/%d", number), fmt.Sprintf("edit pull request #%d", number), writePulls}
	_, err := write[pullJSON](ctx, r, http.MethodPatch, c, struct {
		Title string `json:"title,omitempty"`
		Body  string `json:"body,omitempty"`
		Base  string `json:"base,omitempty"`
	}(edit))
	return err
}

// AddLabel puts a label on a pull request. GitHub creates a label that the repository lacks.
func (r Repository) AddLabel(ctx context.Context, number int, label string) error {
	c := call{fmt.Sprintf("/issues/%d/labels", number), "add the label " + label, writePulls}
	_, err := post[json.RawMessage](ctx, r, c, struct {
		Labels []string `json:"labels"`
	}{[]string{label}})
	return err
}

// RemoveLabel takes a label off a pull request, if it has the label.
func (r Repository) RemoveLabel(ctx context.Context, number int, label string) error {
	c := call{fmt.Sprintf("/issues/%d/labels/%s", number, url.PathEscape(label)), "remove the label " + label, writePulls}
	_, err := write[json.RawMessage](ctx, r, http.MethodDelete, c, struct{}{})
	if codehost.IsKind(err, codehost.NotFound) {
		return nil
	}
	return err
}

// RequestReview asks for a review. GitHub refuses the pull request's author, and whoever is no collaborator.
func (r Repository) RequestReview(ctx context.Context, number int, reviewer codehost.Reviewer) error {
	request := gogithub.ReviewersRequest{Reviewers: []string{reviewer.Name}}
	if reviewer.IsTeam {
		request = gogithub.ReviewersRequest{TeamReviewers: []string{reviewer.Name}}
	}
	c := call{fmt.Sprintf("/pulls/%d/requested_reviewers", number), "ask " + reviewer.Name + " for a review", writePulls}
	_, err := post[pullJSON](ctx, r, c, request)
	return err
}
