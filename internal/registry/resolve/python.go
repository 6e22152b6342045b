package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// linkPython ties a file to the modules that it imports, though not to the packages on the
// way to them; and a test to the conftest.py files above it, which pytest imports for it.
func linkPython(t *tree) {
	p := python{tree: t}
	for _, file := range t.files {
		if slices.Contains([]string{"pyproject.toml", "setup.py", "setup.cfg"}, path.Base(file.Path)) &&
			!source.IsVendored(file.Path) && !source.IsFixture(file.Path) {
			p.projects = append(p.projects, withLayouts(path.Dir(file.Path))...)
		}
	}
	for i, file := range t.in(source.Python) {
		roots := p.roots(file.Path)
		for _, imported := range file.Links.Imports {
			for _, target := range p.resolve(file.Path, roots, imported) {
				t.link(i, target)
			}
		}
		if source.IsTest(file.Path) {
			for dir := range ancestors(file.Path) {
				if conftest, ok := t.first(path.Join(dir, "conftest.py")); ok {
					t.link(i, conftest)
				}
			}
		}
	}
}

type python struct {
	*tree
	// projects are the folders from which the repository's packages are installed.
	projects []string
}

func withLayouts(dir string) []string {
	return []string{dir, path.Join(dir, "src"), path.Join(dir, "lib")}
}

// roots returns what may be on sys.path when a file runs, likeliest first. No package's own
// folder is, so its json.py does not hide the standard library's.
func (p python) roots(file string) []string {
	var roots []string
	for dir := range ancestors(file) {
		if _, isPackage := p.first(path.Join(dir, "__init__.py")); !isPackage || dir == "." {
			roots = append(roots, withLayouts(dir)...)
		}
	}
	return append(roots, p.projects...)
}

func (p python) resolve(file string, roots []string, imported source.Import) []int {
	name := strings.TrimLeft(imported.Path, ".")
	if dots := len(imported.Path) - len(name); dots > 0 {
		roots = []string{path.Join(file, strings.Repeat("../", dots))}
	}
	for _, root := range roots {
		base := path.Join(root, strings.ReplaceAll(name, ".", "/"))
		var targets []int
		for _, member := range imported.Names {
			if submodule, ok := p.module(path.Join(base, member)); ok {
				targets = append(targets, submodule)
			}
		}
		if module, ok := p.module(base); ok && (len(targets) == 0 || len(targets) < len(imported.Names)) {
			targets = append(targets, module)
		}
		if len(targets) > 0 {
			return targets
		}
	}
	return nil
}

func (p python) module(base string) (int, bool) {
	return p.first(path.Join(base, "__init__.py"), base+".py", path.Join(base, "__init__.pyi"), base+".pyi")
}
