package resolve

import (
	"cmp"
	"path"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// configDir starts a path that is relative to the config in use, not to the one that it extends.
const configDir = "${configDir}"

// tsOptions are the compiler's options for finding modules. Their folders are relative to the repository.
type tsOptions struct {
	dir, baseURL string
	paths        []source.Alias
	// pathsDir is the folder of the config that has the paths.
	pathsDir string
}

func (o tsOptions) join(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, configDir); ok {
		return path.Join(o.dir, rest)
	}
	return path.Join(dir, name)
}

// candidates returns the paths that a specifier may stand for, in order.
func (o tsOptions) candidates(specifier string) []string {
	var names []string
	for _, target := range expand(o.paths, specifier) {
		names = append(names, o.join(cmp.Or(o.baseURL, o.pathsDir), target))
	}
	if o.baseURL != "" {
		names = append(names, path.Join(o.baseURL, specifier))
	}
	return names
}

// optionsOf returns the options of the nearest config, and then of those that it refers to, since
// a config may do no more than list the real ones.
func (ts *typeScript) optionsOf(file int) []tsOptions {
	for dir := range ancestors(ts.files[file].Path) {
		if known, ok := ts.options[dir]; ok {
			return known
		}
		config, ok := ts.first(path.Join(dir, "tsconfig.json"), path.Join(dir, "jsconfig.json"))
		if !ok || ts.files[config].Links.Manifest == nil {
			continue
		}
		all := []tsOptions{ts.load(config)}
		for _, reference := range ts.files[config].Links.Manifest.References {
			if other, ok := ts.config(path.Join(dir, reference)); ok && ts.dir(other) == dir {
				all = append(all, ts.load(other))
			}
		}
		ts.options[dir] = all
		return all
	}
	return nil
}

func (ts *typeScript) config(name string) (int, bool) {
	return ts.first(name, name+".json", path.Join(name, "tsconfig.json"))
}

func (ts *typeScript) load(config int) tsOptions {
	options := tsOptions{dir: ts.dir(config)}
	ts.apply(config, &options, map[int]bool{})
	return options
}

// apply lays a config over those that it extends.
func (ts *typeScript) apply(config int, options *tsOptions, seen map[int]bool) {
	manifest, dir := ts.files[config].Links.Manifest, ts.dir(config)
	if manifest == nil || seen[config] {
		return
	}
	seen[config] = true
	for _, parent := range manifest.Extends {
		name := path.Join(dir, parent)
		if packageDir, subpath, ok := ts.packageOf(config, parent); ok {
			name = path.Join(packageDir, subpath)
		}
		if extended, ok := ts.config(name); ok {
			ts.apply(extended, options, seen)
		}
	}
	if manifest.BaseURL != "" {
		options.baseURL = options.join(dir, manifest.BaseURL)
	}
	if len(manifest.Aliases) > 0 {
		options.paths, options.pathsDir = manifest.Aliases, dir
	}
}
