package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

var (
	// sourceExtensions are the extensions that an import may mean by the one that it is written with.
	sourceExtensions = map[string][]string{
		".js": {".ts", ".tsx"}, ".jsx": {".tsx", ".ts"}, ".mjs": {".mts"}, ".cjs": {".cts"},
	}
	// impliedExtensions put code before its declarations, since that is what changes.
	impliedExtensions = []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json"}
	// outputFolders hold what is compiled from src, and are seldom committed.
	outputFolders = []string{"dist", "build", "lib", "out", "esm", "cjs", "types"}
)

// linkTypeScript ties TypeScript and JavaScript files to what they import or export again.
func linkTypeScript(t *tree) {
	ts := &typeScript{tree: t, packages: map[string][]int{}, options: map[string][]tsOptions{}}
	for i, manifest := range t.manifests(source.PackageJSON) {
		ts.packages[manifest.Name] = append(ts.packages[manifest.Name], i)
	}
	for i, file := range t.in(source.TypeScript, source.JavaScript) {
		for _, imported := range file.Links.Imports {
			specifier, _, _ := strings.Cut(imported.Path, "?") // a bundler's option
			if target, ok := ts.resolve(i, specifier); ok {
				t.link(i, target)
			}
		}
	}
}

type typeScript struct {
	*tree
	// packages has the package.json files of each name. Any may be a member of a workspace.
	packages map[string][]int
	// options remembers those that hold in each folder.
	options map[string][]tsOptions
}

func isRelative(specifier string) bool {
	first, _, _ := strings.Cut(specifier, "/")
	return first == "." || first == ".."
}

func (ts *typeScript) resolve(importer int, specifier string) (int, bool) {
	if isRelative(specifier) {
		name := path.Join(ts.dir(importer), specifier)
		if strings.HasSuffix(specifier, "/") || strings.HasSuffix(specifier, ".") {
			return ts.folder(name)
		}
		return ts.module(name)
	}
	for _, options := range ts.optionsOf(importer) {
		if target, ok := firstOf(options.candidates(specifier), ts.module); ok {
			return target, true
		}
	}
	if strings.HasPrefix(specifier, "#") {
		for dir := range ancestors(ts.files[importer].Path) {
			if manifest := ts.manifest(path.Join(dir, "package.json")); manifest != nil {
				return ts.entry(dir, expand(manifest.Aliases, specifier))
			}
		}
	}
	dir, subpath, ok := ts.packageOf(importer, specifier)
	if !ok {
		return 0, false
	}
	manifest := ts.manifest(path.Join(dir, "package.json"))
	entries := expand(manifest.Aliases, "."+subpath)
	if subpath == "" {
		entries = append(entries, manifest.Entries...)
	}
	return ts.entry(dir, append(entries, "."+subpath, "src"+subpath))
}

// packageOf splits a specifier into the folder of one of the repository's packages, and the rest.
func (ts *typeScript) packageOf(importer int, specifier string) (dir, subpath string, ok bool) {
	name, rest, _ := strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") {
		scoped, _, _ := strings.Cut(rest, "/")
		name += "/" + scoped
	}
	manifest, ok := ts.nearest(importer, ts.packages[name])
	if !ok || name == "" {
		return "", "", false
	}
	return ts.dir(manifest), strings.TrimPrefix(specifier, name), true
}

// entry finds the first of a package's entry points, or the source that it is built from.
func (ts *typeScript) entry(dir string, entries []string) (int, bool) {
	var candidates []string
	for _, entry := range entries {
		parts := strings.Split(path.Clean(entry), "/")
		start := slices.IndexFunc(parts, func(part string) bool { return !slices.Contains(outputFolders, part) })
		if start > 0 {
			built := path.Join(parts[start:]...)
			built = strings.TrimSuffix(strings.TrimSuffix(built, path.Ext(built)), ".d")
			candidates = append(candidates, path.Join(dir, "src", built), path.Join(dir, entry), path.Join(dir, built))
		} else {
			candidates = append(candidates, path.Join(dir, entry))
		}
	}
	return firstOf(candidates, func(name string) (int, bool) {
		return firstOf([]string{name, path.Join(name, "index")}, ts.file)
	})
}

// module finds what a path stands for, as a file or else as a folder.
func (ts *typeScript) module(name string) (int, bool) {
	if file, ok := ts.file(name); ok {
		return file, true
	}
	return ts.folder(name)
}

func (ts *typeScript) folder(dir string) (int, bool) {
	entries := []string{"index"}
	if manifest := ts.manifest(path.Join(dir, "package.json")); manifest != nil {
		entries = slices.Concat(manifest.Entries, entries)
	}
	return ts.entry(dir, entries)
}

func (ts *typeScript) file(name string) (int, bool) {
	written := path.Ext(name)
	stem := strings.TrimSuffix(name, written)
	var candidates []string
	for _, extension := range sourceExtensions[written] {
		candidates = append(candidates, stem+extension)
	}
	candidates = append(candidates, name)
	for _, extension := range sourceExtensions[written] {
		candidates = append(candidates, stem+".d"+extension)
	}
	for _, extension := range impliedExtensions {
		candidates = append(candidates, name+extension)
	}
	return ts.first(candidates...)
}

// expand returns the targets of the alias that fits a specifier: an exact one, else that with the longest prefix.
func expand(aliases []source.Alias, specifier string) []string {
	var targets []string
	longest := -1
	for _, alias := range aliases {
		prefix, suffix, isPattern := strings.Cut(alias.Pattern, "*")
		if !isPattern && alias.Pattern == specifier {
			return slices.Clone(alias.Targets)
		}
		rest, hasPrefix := strings.CutPrefix(specifier, prefix)
		star, hasSuffix := strings.CutSuffix(rest, suffix)
		if isPattern && hasPrefix && hasSuffix && len(prefix) > longest {
			targets, longest = nil, len(prefix)
			for _, target := range alias.Targets {
				targets = append(targets, strings.ReplaceAll(target, "*", star))
			}
		}
	}
	return targets
}

func firstOf(names []string, find func(string) (int, bool)) (int, bool) {
	for _, name := range names {
		if found, ok := find(name); ok {
			return found, true
		}
	}
	return 0, false
}
