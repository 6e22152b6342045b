// Package index builds and keeps what is known of each tree of a project.
package index

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/resolve"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// Index is what is known of one tree.
type Index struct {
	// Files are in the order of their paths. A file's number is its place here.
	Files []File
	Graph resolve.Graph
}

// File is a regular file of the tree.
type File struct {
	Path string
	// Blob is empty for a file that is not for a parser to read.
	Blob string
	// IsTest is [source.IsTest] of its path.
	IsTest bool
	// Role is [source.RoleOf] its path.
	Role source.Role
	source.Outline
}

// Find returns the number of the file at a path.
func (x *Index) Find(path string) (int, bool) {
	return slices.BinarySearchFunc(x.Files, path, func(file File, path string) int {
		return strings.Compare(file.Path, path)
	})
}

// RunsTests reports whether a file is a test, or has some inside.
func (f *File) RunsTests() bool { return f.Status.Authored() && (f.IsTest || f.HasTests) }

// Tested reports, for each file, whether it runs tests or a test reaches it.
func (x *Index) Tested() []bool {
	tested := make([]bool, len(x.Files))
	var tests []int
	for i := range x.Files {
		tested[i] = x.Files[i].RunsTests()
		if tested[i] {
			tests = append(tests, i)
		}
	}
	for _, file := range slices.Concat(x.Graph.Rings(tests)...) {
		tested[file] = true
	}
	return tested
}
