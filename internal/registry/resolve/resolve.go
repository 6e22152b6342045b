// Package resolve turns what files say they import into a graph of files, by the
// rules of each language.
package resolve

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// File is a file of the repository. Its number is its place among them.
type File struct {
	Path  string
	Links source.Links
}

// Resolve returns the graph of files. An import that leads to none of them is left out.
func Resolve(files []File) Graph {
	t := &tree{files: files, numbers: make(map[string]int, len(files)), edges: make([][]int, len(files))}
	for i, file := range files {
		t.numbers[file.Path] = i
	}
	linkGo(t)
	linkPython(t)
	linkTypeScript(t)
	linkRust(t)
	linkJava(t)
	linkTestsByName(t)
	for i, edges := range t.edges {
		slices.Sort(edges)
		t.edges[i] = slices.Compact(edges)
	}
	return Graph{Files: len(files), Edges: t.edges}
}

// tree is the files, and the graph as it grows.
type tree struct {
	files   []File
	numbers map[string]int
	edges   [][]int
}

func (t *tree) link(from, to int) {
	if from != to {
		t.edges[from] = append(t.edges[from], to)
	}
}

// group returns a new node that stands for all of members.
func (t *tree) group(members []int) int {
	t.edges = append(t.edges, members)
	return len(t.edges) - 1
}

// first returns the first of paths that is a file.
func (t *tree) first(paths ...string) (int, bool) {
	for _, name := range paths {
		if number, ok := t.numbers[name]; ok {
			return number, true
		}
	}
	return 0, false
}

// in yields the files of some languages.
func (t *tree) in(languages ...source.Language) iter.Seq2[int, File] {
	return func(yield func(int, File) bool) {
		for i, file := range t.files {
			if slices.Contains(languages, source.LanguageOf(file.Path)) && !yield(i, file) {
				return
			}
		}
	}
}

// manifests yields the manifests of a format.
func (t *tree) manifests(format source.Format) iter.Seq2[int, *source.Manifest] {
	return func(yield func(int, *source.Manifest) bool) {
		for i, file := range t.files {
			if file.Links.Manifest != nil && source.FormatOf(file.Path) == format && !yield(i, file.Links.Manifest) {
				return
			}
		}
	}
}

// manifest returns nil if there is none at a path.
func (t *tree) manifest(name string) *source.Manifest {
	if number, ok := t.numbers[name]; ok {
		return t.files[number].Links.Manifest
	}
	return nil
}

func (t *tree) dir(file int) string { return path.Dir(t.files[file].Path) }

// nearest returns the candidate that shares the most folders with a file. It is for names
// that a repository has twice, as in its examples.
func (t *tree) nearest(file int, candidates []int) (int, bool) {
	for dir := range ancestors(t.files[file].Path) {
		for _, candidate := range candidates {
			if dir == "." || strings.HasPrefix(t.files[candidate].Path, dir+"/") {
				return candidate, true
			}
		}
	}
	return 0, false
}

// ancestors yields the folders around a path, from its own up to ".".
func ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(name); yield(dir) && dir != path.Dir(dir); {
			dir = path.Dir(dir)
		}
	}
}

// linkTestsByName ties a test to the file that it is named after: one beside it, else the only one
// of that name. That is all there is to go by in other languages, and for a test that runs a program.
func linkTestsByName(t *tree) {
	subjects := map[string][]int{}
	for i, file := range t.files {
		if stem, ok := source.Subject(file.Path); ok && source.IsTest(file.Path) {
			name := stem + path.Ext(file.Path)
			if beside, ok := t.first(path.Join(t.dir(i), name)); ok {
				t.link(i, beside)
			} else if len(t.edges[i]) == 0 && source.LanguageOf(file.Path) != source.Go {
				subjects[name] = append(subjects[name], i)
			}
		}
	}
	namesakes := map[string][]int{}
	for i, file := range t.files {
		if name := path.Base(file.Path); subjects[name] != nil && !source.IsVendored(file.Path) {
			namesakes[name] = append(namesakes[name], i)
		}
	}
	for name, found := range namesakes {
		if len(found) == 1 {
			for _, test := range subjects[name] {
				t.link(test, found[0])
			}
		}
	}
}
