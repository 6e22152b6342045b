// Package markers is the gate that refuses work in which a merge has left conflict markers.
package markers

import (
	"context"

	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxPathLength = 200

// Rule returns the gate's entry in the list of integrations.
func Rule() gatekeeper.Rule { return gatekeeper.Rule{Name: "conflict markers", Refuse: refuse} }

// refuse looks only for the markers of the run's own merge, since a repository may rightly hold others.
func refuse(ctx context.Context, change gatekeeper.Change) ([]flow.Finding, error) {
	base := change.Base
	if len(base.Merge.Conflicts) == 0 {
		return nil, nil
	}
	paths, err := change.Worktree.Unresolved(ctx, change.Tree, base.Ours, base.Merge)
	findings := make([]flow.Finding, len(paths))
	for i, path := range paths {
		findings[i] = flow.Finding{
			Path: markdown.Line(path, maxPathLength),
			Text: "still has conflict markers, in its text or its name; resolve them",
		}
	}
	return findings, err
}
