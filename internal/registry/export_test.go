package registry

import (
	"context"

	"github.com/openswarm/openswarm/internal/registry/index"
)

// DirectImports returns the files that each file depends on directly.
func (r *Registry) DirectImports(ctx context.Context, revision Revision) (map[string][]string, error) {
	return consult(ctx, r, revision, func(x *index.Index) map[string][]string {
		imports := map[string][]string{}
		for i, file := range x.Files {
			if rings := x.Graph.Rings([]int{i}); len(rings) > 0 {
				for _, target := range rings[0] {
					imports[file.Path] = append(imports[file.Path], x.Files[target].Path)
				}
			}
		}
		return imports
	})
}
