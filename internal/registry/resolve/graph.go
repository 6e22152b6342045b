package resolve

import "slices"

// Graph says which files depend on which.
type Graph struct {
	// Files is the number of files. Nodes from there on are groups, such as the files of a
	// Go package, which spare each importer an edge to every one of them.
	Files int
	// Edges lists, for each node, those that it depends on.
	Edges [][]int
}

// Reversed returns the graph in which each file leads to those that depend on it.
func (g Graph) Reversed() Graph {
	edges := make([][]int, len(g.Edges))
	for from, targets := range g.Edges {
		for _, to := range targets {
			edges[to] = append(edges[to], from)
		}
	}
	return Graph{Files: g.Files, Edges: edges}
}

// Rings returns the other files that starts lead to: those one step away, then two, and so on.
// In each ring, the files that are reached through no group come first.
func (g Graph) Rings(starts []int) [][]int {
	seen := make([]bool, len(g.Edges))
	for _, start := range starts {
		seen[start] = true
	}
	step := func(from []int) (files, groups []int) {
		for _, node := range from {
			for _, next := range g.Edges[node] {
				switch {
				case seen[next]:
				case next < g.Files:
					files = append(files, next)
				default:
					groups = append(groups, next)
				}
				seen[next] = true
			}
		}
		return files, groups
	}
	var rings [][]int
	for ring := starts; ; {
		direct, groups := step(ring)
		grouped, _ := step(groups) // no group leads to another
		ring = slices.Concat(direct, grouped)
		if len(ring) == 0 {
			return rings
		}
		rings = append(rings, ring)
	}
}
