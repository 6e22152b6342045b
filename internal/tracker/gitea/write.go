package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/forge/gitea/api"
	"github.com/openswarm/openswarm/internal/marker"
	"github.com/openswarm/openswarm/internal/tracker"
)

const labelColour = "#f5a623"

// locate returns where the issue with a key is. The key is one that this package has made.
func (t *Tracker) locate(key string) (repo api.Repository, number int) {
	name, number, _ := parseKey(key)
	return t.repository(name), number
}

// Move takes the old state's label off last, so that a move which is cut short never leaves the issue looking sent back.
func (t *Tracker) Move(ctx context.Context, issue tracker.Issue, state string) error {
	statusLabels := []string{labelInProgress, labelInReview}
	var err error
	switch {
	case slices.Contains(statusLabels, state):
		err = t.AddLabel(ctx, issue, state)
	case state == stateClosed && issue.State != stateClosed:
		err = t.closeIssue(ctx, issue.Key)
	}
	for _, name := range statusLabels {
		if err == nil && name != state {
			err = t.RemoveLabel(ctx, issue, name)
		}
	}
	return err
}

func (t *Tracker) closeIssue(ctx context.Context, key string) error {
	repo, number := t.locate(key)
	_, err := api.Send[issueJSON](ctx, repo.Client, http.MethodPatch, issueCall(repo, number, "", "close"), struct {
		State string `json:"state"`
	}{stateClosed})
	return writeError(err)
}

// AddLabel adds the label by its id. By name, Gitea would add every label of that name, or silently none.
func (t *Tracker) AddLabel(ctx context.Context, issue tracker.Issue, name string) error {
	repo, number := t.locate(issue.Key)
	label, err := t.ensureLabel(ctx, repo, name)
	if err != nil {
		return writeError(err)
	}
	call := issueCall(repo, number, "/labels", "label")
	_, err = api.Send[[]api.Label](ctx, repo.Client, http.MethodPost, call, struct {
		IDs []int64 `json:"labels"`
	}{[]int64{label.ID}})
	return writeError(err)
}

// ensureLabel returns the repository's label of that name, and creates it if need be.
// It does not use swarm/stuck for swarm:stuck: adding that might remove a person's label of the same scope.
func (t *Tracker) ensureLabel(ctx context.Context, repo api.Repository, name string) (api.Label, error) {
	t.creating.Lock()
	defer t.creating.Unlock()
	labels, err := api.List[api.Label](ctx, repo.Client, repo.Call("/labels", "list the labels"))
	if err != nil {
		return api.Label{}, err
	}
	for _, label := range labels {
		if strings.EqualFold(label.Name, name) {
			return label, nil
		}
	}
	call := repo.Call("/labels", "create the label "+name)
	return api.Send[api.Label](ctx, repo.Client, http.MethodPost, call, struct {
		Name      string `json:"name"`
		Colour    string `json:"color"`
		Exclusive bool   `json:"exclusive"`
	}{name, labelColour, strings.Contains(name, "/")})
}

// RemoveLabel removes each label of that name. Gitea accepts the removal of a label that is already off.
func (t *Tracker) RemoveLabel(ctx context.Context, issue tracker.Issue, name string) error {
	repo, number := t.locate(issue.Key)
	for _, label := range issue.Labels {
		if !label.IsCalled(name) {
			continue
		}
		call := issueCall(repo, number, "/labels/"+label.ID, "take a label off")
		if err := repo.Client.Do(ctx, http.MethodDelete, call); err != nil {
			return writeError(err)
		}
	}
	return nil
}

// Comment hides the comment's ID in a marker.
func (t *Tracker) Comment(ctx context.Context, comment tracker.NewComment) error {
	name, number, _ := parseKey(comment.IssueKey)
	// Gitea answers 500 for the comments of an issue that is gone, which would pass for an outage.
	_, exists, err := t.reader(name).find(ctx, number)
	if err != nil {
		return readError(err)
	}
	if !exists {
		return tracker.GiveUp("The issue %s no longer exists on Gitea.", comment.IssueKey)
	}
	repo := t.repository(name)
	listed, err := repo.Comments(ctx, number)
	if err != nil {
		return writeError(err)
	}
	for _, said := range listed {
		if _, id := marker.Cut(said.Body); id == comment.ID {
			return nil
		}
	}
	_, err = repo.AddComment(ctx, number, marker.Append(comment.Body, comment.ID))
	return writeError(err)
}
