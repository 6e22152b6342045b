package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

func (r repo) EditPull(ctx context.Context, number int, edit codehost.PullEdit) error {
	pull, err := r.readPull(ctx, number)
	if err != nil {
		return err
	}
	if pull.Draft && edit.Title != "" {
		edit.Title = draftPrefix + edit.Title
	}
	call := r.api.Call(fmt.Sprintf("/pulls/%d", number), fmt.Sprintf("edit pull request #%d", number))
	_, err = api.Send[pullJSON](ctx, r.api.Client, http.MethodPatch, call, struct {
		Title string `json:"title,omitempty"`
		Body  string `json:"body,omitempty"`
		Base  string `json:"base,omitempty"`
	}(edit))
	return err
}

func indexOfLabel(labels []api.Label, name string) int {
	return slices.IndexFunc(labels, func(label api.Label) bool { return strings.EqualFold(label.Name, name) })
}

// AddLabel looks for the label in Gitea's answer, since Gitea passes over one that it does not know without a word.
func (r repo) AddLabel(ctx context.Context, number int, label string) error {
	call := r.api.Call(fmt.Sprintf("/issues/%d/labels", number), "add the label "+label)
	labels, err := api.Send[[]api.Label](ctx, r.api.Client, http.MethodPost, call, struct {
		Labels []string `json:"labels"`
	}{[]string{label}})
	if err == nil && indexOfLabel(labels, label) < 0 {
		return api.Info.Errorf(codehost.Refused, "%s has no label %s. Create it there.", r.api.Name, label)
	}
	return err
}

func (r repo) RemoveLabel(ctx context.Context, number int, label string) error {
	pull, err := r.readPull(ctx, number)
	i := indexOfLabel(pull.Labels, label)
	if i < 0 {
		return err
	}
	call := r.api.Call(fmt.Sprintf("/issues/%d/labels/%d", number, pull.Labels[i].ID), "remove the label "+label)
	return r.api.Client.Do(ctx, http.MethodDelete, call)
}

func (r repo) RequestReview(ctx context.Context, number int, reviewer codehost.Reviewer) error {
	var request struct {
		People []string `json:"reviewers,omitempty"`
		Teams  []string `json:"team_reviewers,omitempty"`
	}
	if reviewer.IsTeam {
		request.Teams = []string{reviewer.Name}
	} else {
		request.People = []string{reviewer.Name}
	}
	call := r.api.Call(fmt.Sprintf("/pulls/%d/requested_reviewers", number), "ask "+reviewer.Name+" for a review")
	_, err := api.Send[json.RawMessage](ctx, r.api.Client, http.MethodPost, call, request)
	return err
}
