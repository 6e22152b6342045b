package pipeline

import (
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
)

// What prompts show of the Code Registry has a fixed size, however large the repository.
const (
	maxListedPaths   = 20
	maxPathBytes     = 200
	maxRegistryBytes = 4 << 10
)

func listPaths(paths []string) string {
	var listed []string
	for _, path := range paths[:min(len(paths), maxListedPaths)] {
		listed = append(listed, flow.Clip(path, maxPathBytes))
	}
	if more := len(paths) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(listed, "\n")
}

func registryState(state string) string { return flow.Clip(state, maxRegistryBytes) }
