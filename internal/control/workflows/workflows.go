package workflows

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/kind/workflow"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// sourceShipped is the Source of a workflow that comes with OpenSwarm.
const sourceShipped = "shipped"

// Workflow describes a workflow that can be run.
type Workflow struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Steps       []string `json:"steps"`
	// Source is a folder, a git address with its commit, or "shipped".
	Source      string    `json:"source"`
	InstalledAt time.Time `json:"installedAt,omitzero"`
}

func describeWorkflow(w *definition.Workflow, source string) Workflow {
	view := Workflow{ID: w.ID, Name: w.Name, Description: w.Description, Source: source}
	for _, step := range w.Steps {
		view.Steps = append(view.Steps, step.ID)
	}
	return view
}

func (w Workflow) String() string {
	lines := []string{w.ID + " (" + w.Source + ")"}
	if about := strings.Trim(w.Name+": "+w.Description, ": "); about != "" {
		lines = append(lines, markdown.Line(about, control.MaxTitleLength))
	}
	return strings.Join(append(lines, strings.Join(w.Steps, " → ")), "\n  ")
}

// Workflows lists the workflows that can be run.
type Workflows []Workflow

func (all Workflows) String() string {
	parts := make([]string, len(all))
	for i, w := range all {
		parts[i] = w.String()
	}
	return strings.Join(parts, "\n")
}

// Workflows returns the installed workflows, and the shipped workflows that no installed one replaces, by id.
func (s Service) Workflows(ctx context.Context) (Workflows, error) {
	known, err := s.core.Store().Workflows(ctx)
	for _, id := range definition.ShippedIDs() {
		if !slices.ContainsFunc(known, func(w store.Workflow) bool { return strings.EqualFold(w.ID, id) }) {
			known = append(known, store.Workflow{ID: id, Source: sourceShipped})
		}
	}
	slices.SortFunc(known, func(a, b store.Workflow) int {
		return strings.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID))
	})
	all := make(Workflows, len(known))
	for i, entry := range known {
		w, findErr := s.core.Definition(ctx, entry.ID)
		err = errors.Join(err, findErr)
		if err != nil {
			return nil, err
		}
		all[i] = describeWorkflow(w, entry.Source)
		all[i].InstalledAt = entry.InstalledAt
	}
	return all, err
}

// UninstallWorkflow removes an installed workflow, or all of them if id is empty, and returns their ids.
// Unless forced, it refuses to remove a workflow that is in use.
func (s Service) UninstallWorkflow(ctx context.Context, id string, force bool) ([]string, error) {
	installed, err := s.core.Store().Workflows(ctx)
	ids := []string{}
	for _, w := range installed {
		if id == "" || strings.EqualFold(w.ID, id) {
			ids = append(ids, w.ID)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0 && definition.IsShipped(id):
		return nil, control.Refuse("%s comes with OpenSwarm, and is used only where it is named; "+
			"there is nothing to remove", id)
	case len(ids) == 0 && id != "":
		return nil, control.Refuse("no workflow %.80q is installed; `workflow list` shows them", id)
	}
	return ids, workflow.Uninstall(ctx, s.core.Engine(), ids, force)
}
