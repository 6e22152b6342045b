package resolve

import (
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// linkJava ties a file to the types that it imports, and to those that it uses from its
// own package, from a package imported whole, or by their full names.
func linkJava(t *tree) {
	j := java{tree: t, types: map[string][]int{}}
	for i, file := range t.in(source.Java) {
		for name := range file.Links.Declares.All() {
			full := qualify(file.Links.Package, name)
			j.types[full] = append(j.types[full], i)
		}
	}
	for i, file := range t.in(source.Java) {
		j.linkFile(i, file.Links)
	}
}

type java struct {
	*tree
	// types has the files that declare each top-level type, by its full name.
	types map[string][]int
}

func qualify(javaPackage, name string) string {
	return strings.TrimPrefix(javaPackage+"."+name, ".")
}

func (j java) linkFile(file int, links source.Links) {
	packages, imported := []string{links.Package}, map[string]bool{}
	for _, declaration := range links.Imports {
		name, isWhole := strings.CutSuffix(declaration.Path, ".*")
		j.linkType(file, name)
		if isWhole {
			packages = append(packages, name)
		} else {
			imported[name[strings.LastIndexByte(name, '.')+1:]] = true
		}
	}
	for name := range links.Uses.All() {
		if strings.Contains(name, ".") {
			j.linkType(file, name)
			continue
		}
		for _, javaPackage := range packages {
			if imported[name] || j.linkType(file, qualify(javaPackage, name)) {
				break
			}
		}
	}
}

// linkType links to the top-level type that a name starts with, and reports whether there is one.
func (j java) linkType(file int, name string) bool {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		if candidates := j.types[name[:end]]; candidates != nil {
			target, _ := j.nearest(file, candidates)
			j.link(file, target)
			return true
		}
	}
	return false
}
