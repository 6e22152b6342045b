package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// linkRust ties a file to the modules that it declares, and to the deepest module of each path that it uses.
func linkRust(t *tree) {
	r := &rust{tree: t, modules: map[int]*rustModule{}, libraries: map[string][]int{}}
	for i, manifest := range t.manifests(source.CargoToml) {
		for n, target := range slices.Concat(manifest.Entries, manifest.Targets) {
			if root, ok := t.first(path.Join(t.dir(i), target)); ok {
				r.mount(root, nil, t.dir(root))
				if n < len(manifest.Entries) {
					r.libraries[manifest.Name] = append(r.libraries[manifest.Name], root)
				}
			}
		}
	}
	for i, file := range t.in(source.Rust) {
		if isCrateRoot(file.Path) {
			r.mount(i, nil, t.dir(i))
		}
	}
	for i, file := range t.in(source.Rust) {
		module := r.mount(i, nil, t.dir(i)) // one that no crate declares stands alone
		for _, imported := range file.Links.Imports {
			if imported.Module != "" {
				continue
			}
			if target := r.follow(module.inline(imported.Within), imported.Path); target != nil {
				t.link(i, target.file)
			}
		}
	}
}

// isCrateRoot reports whether Cargo takes a file for a target without being told.
func isCrateRoot(file string) bool {
	name, dir := path.Base(file), path.Dir(file)
	return slices.Contains([]string{"lib.rs", "main.rs"}, name) || strings.HasSuffix("/"+dir, "/src/bin") ||
		(name != "mod.rs" && slices.Contains([]string{"tests", "examples", "benches"}, path.Base(dir)) &&
			!strings.Contains("/"+dir, "/src/"))
}

type rust struct {
	*tree
	// modules has the module that each file is.
	modules map[int]*rustModule
	// libraries has the roots of the crates of each name.
	libraries map[string][]int
}

type rustModule struct {
	file int
	// dir holds the files of its children.
	dir      string
	parent   *rustModule
	children map[string]*rustModule
}

// inline returns the module that is nested in m's own file under these names.
func (m *rustModule) inline(names []string) *rustModule {
	for _, name := range names {
		if m.children[name] == nil {
			m.children[name] = &rustModule{
				file: m.file, dir: path.Join(m.dir, name), parent: m, children: map[string]*rustModule{},
			}
		}
		m = m.children[name]
	}
	return m
}

// mount makes a module of a file, unless it is one already, and so of all that it declares.
func (r *rust) mount(file int, parent *rustModule, dir string) *rustModule {
	if known := r.modules[file]; known != nil {
		return known
	}
	module := &rustModule{file: file, dir: dir, parent: parent, children: map[string]*rustModule{}}
	r.modules[file] = module
	for _, declared := range r.files[file].Links.Imports {
		if declared.Module == "" {
			continue
		}
		outer := module.inline(declared.Within)
		if child, dir, ok := r.locate(outer, declared); ok {
			r.link(file, child)
			outer.children[declared.Module] = r.mount(child, outer, dir)
		}
	}
	return module
}

// locate finds the file of a `mod`, and the folder for its own children.
func (r *rust) locate(outer *rustModule, declared source.Import) (file int, dir string, ok bool) {
	if declared.Path == "" {
		dir = path.Join(outer.dir, declared.Module)
		file, ok = r.first(dir+".rs", path.Join(dir, "mod.rs"))
		return file, dir, ok
	}
	name := path.Join(outer.dir, declared.Path)
	if len(declared.Within) == 0 {
		name = path.Join(r.dir(outer.file), declared.Path)
	}
	file, ok = r.first(name)
	return file, path.Dir(name), ok
}

// follow returns the last module along a path, or nil if that leads out of the repository.
func (r *rust) follow(from *rustModule, usePath string) *rustModule {
	names := strings.Split(strings.ReplaceAll(strings.TrimPrefix(usePath, "::"), "r#", ""), "::")
	at := from
	switch first := names[0]; {
	case first == "crate":
		for at.parent != nil {
			at = at.parent
		}
		names = names[1:]
	case first != "self" && first != "super" && from.children[first] == nil:
		library, ok := r.nearest(from.file, r.libraries[first])
		if !ok {
			return nil
		}
		at, names = r.modules[library], names[1:]
	}
	for _, name := range names {
		switch {
		case name == "self":
		case name == "super" && at.parent != nil:
			at = at.parent
		case at.children[name] != nil:
			at = at.children[name]
		default:
			return at
		}
	}
	return at
}
