package resolve

import (
	"path"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// goPackage tells apart the packages of one folder: its own, its external tests, and scripts.
type goPackage struct{ dir, name string }

// linkGo ties a file to all of each package that it imports, and within its own package to the
// files whose names it uses. Build constraints are not applied, since a change can break any platform.
func linkGo(t *tree) {
	packages, importable := map[goPackage][]int{}, map[string][]int{}
	for i, file := range t.in(source.Go) {
		key := goPackage{dir: t.dir(i), name: file.Links.Package}
		packages[key] = append(packages[key], i)
		if key.name != "main" && !isGoTest(file) && !source.IsVendored(file.Path) {
			importable[key.dir] = append(importable[key.dir], i)
		}
	}
	for _, members := range packages {
		if len(members) > 1 {
			linkGoSiblings(t, members)
		}
	}

	modules := goModules{tree: t, byName: map[string][]int{}}
	for i, manifest := range t.manifests(source.GoMod) {
		modules.byName[manifest.Name] = append(modules.byName[manifest.Name], i)
	}
	groups := map[string]int{}
	for i, file := range t.in(source.Go) {
		for _, imported := range file.Links.Imports {
			dir, ok := modules.folder(i, imported.Path)
			if !ok || importable[dir] == nil {
				continue
			}
			if _, ok := groups[dir]; !ok {
				groups[dir] = t.group(importable[dir])
			}
			t.link(i, groups[dir])
		}
	}
}

func isGoTest(file File) bool { return strings.HasSuffix(file.Path, "_test.go") }

// linkGoSiblings goes by names alone. Where several files declare one, as they do a method
// called String, its users depend on them as a group, which ranks below a sure dependency.
func linkGoSiblings(t *tree, members []int) {
	const usualNameBytes = 16
	declaredBytes := 0
	for _, member := range members {
		declaredBytes += len(t.files[member].Links.Declares)
	}
	code, tests := make(declarers, declaredBytes/usualNameBytes), declarers{}
	for i, member := range members {
		scope := code
		if isGoTest(t.files[member]) {
			scope = tests
		}
		for name := range t.files[member].Links.Declares.All() {
			if others := scope[name]; others != nil {
				scope[name] = append(others, member)
			} else {
				scope[name] = members[i : i+1 : i+1] // most names have one file, and need no list of their own
			}
		}
	}
	for _, member := range members {
		isTest := isGoTest(t.files[member])
		for name := range t.files[member].Links.Uses.All() {
			code.link(t, member, name)
			if isTest {
				tests.link(t, member, name)
			}
		}
	}
}

// declarers has the files that declare each name or, once that has been used, their group.
type declarers map[string][]int

func (d declarers) link(t *tree, user int, name string) {
	nodes := d[name]
	if len(nodes) > 1 {
		nodes = []int{t.group(nodes)}
		d[name] = nodes
	}
	for _, node := range nodes {
		t.link(user, node)
	}
}

type goModules struct {
	tree *tree
	// byName has the go.mod files of each module path.
	byName map[string][]int
}

// folder finds a package in the module with the longest path that fits.
func (m goModules) folder(importer int, importPath string) (string, bool) {
	for end := len(importPath); end > 0; end = strings.LastIndexByte(importPath[:end], '/') {
		if candidates := m.byName[importPath[:end]]; candidates != nil {
			goMod, _ := m.tree.nearest(importer, candidates)
			return path.Join(m.tree.dir(goMod), importPath[end:]), true
		}
	}
	if std := m.byName["std"]; std != nil { // the standard library's packages have no prefix
		return path.Join(m.tree.dir(std[0]), importPath), true
	}
	return "", false
}
