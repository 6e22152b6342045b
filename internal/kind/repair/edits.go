package repair

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/pkg/flow"
)

// edited is what became of a repair's edits to its pull request.
type edited struct {
	// parts names what was changed, such as "title".
	parts    []string
	refusals []string
}

// String words the edits that were made, as in "changed the title and labels".
func (e edited) String() string {
	return "changed the " + strings.Replace(strings.Join(e.parts, " and "), " and ", ", ", max(len(e.parts)-2, 0))
}

// edit changes the pull request's title, description and labels as the Worker has asked. It is safe to repeat.
func (s stage) edit(ctx context.Context, wording publisher.Wording, edits flow.PullEdits) (edited, error) {
	if !edits.Any() {
		return edited{}, nil
	}
	repository, pull, err := s.openPull(ctx)
	if err != nil {
		return edited{}, err
	}
	opener, err := s.opener(ctx)
	if err != nil {
		return edited{}, err
	}
	var done edited
	requests := publisher.NewRequests(ctx, s.Stage, repository, pull.Number)
	send := func(part string, edit codehost.PullEdit) {
		if requests.Try(func() error { return repository.EditPull(ctx, pull.Number, edit) }) {
			done.parts = append(done.parts, part)
		}
	}
	if edits.Title != "" {
		title := wording.Unlinked(edits.Title, append(markdown.Names(pull.Title), opener.Identifier)...)
		send("title", codehost.PullEdit{Title: markdown.Line(title, publisher.MaxTitleLength)})
	}
	if edits.Description != "" {
		body := convention.Redescribe(pull.Body, wording.Clean(edits.Description))
		send("description", codehost.PullEdit{Body: markdown.Relink(body, opener.Identifier)})
	}
	relabelled := false
	for _, label := range requests.LabelsToAdd(wording, edits.AddLabels) {
		relabelled = requests.AddLabel(ctx, label) || relabelled
	}
	for _, label := range requests.LabelsToRemove(wording, edits.RemoveLabels) {
		relabelled = requests.Try(func() error { return repository.RemoveLabel(ctx, pull.Number, label) }) || relabelled
	}
	if relabelled {
		done.parts = append(done.parts, "labels")
	}
	done.refusals = requests.Refusals
	return done, requests.Err
}
