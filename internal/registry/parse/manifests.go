package parse

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/mod/modfile"

	"github.com/openswarm/openswarm/internal/registry/source"
)

func manifestFacts(manifest source.Manifest, err error) source.Facts {
	facts := only(source.Parsed)
	if err != nil {
		facts = only(source.Faulty)
	}
	facts.Links.Manifest = &manifest
	return facts
}

func parseGoMod(text []byte) source.Facts {
	return manifestFacts(source.Manifest{Name: modfile.ModulePath(text)}, nil)
}

// decodeJSON takes comments and trailing commas, as TypeScript does. A field of an unexpected type stays empty.
func decodeJSON[T any](text []byte, into *T) error {
	standard, err := hujson.Standardize(append(slices.Clone(text), '\n'))
	if err != nil {
		return err
	}
	err = json.Unmarshal(standard, into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// pathTree is a path, or arrays and objects of them to any depth, as `exports` and `extends` are.
type pathTree struct {
	paths []string
	keys  map[string]pathTree
}

func (t *pathTree) UnmarshalJSON(text []byte) error {
	var path string
	var items []pathTree
	switch text[0] {
	case '"':
		err := json.Unmarshal(text, &path)
		t.paths = []string{path}
		return err
	case '[':
		err := json.Unmarshal(text, &items)
		for _, item := range items {
			t.paths = append(t.paths, item.all()...)
		}
		return err
	case '{':
		return json.Unmarshal(text, &t.keys)
	}
	return nil
}

// all returns the paths under every condition: whichever of them is committed is the source.
func (t *pathTree) all() []string {
	paths := slices.Clone(t.paths)
	for _, alias := range t.aliases() {
		paths = append(paths, alias.Targets...)
	}
	return paths
}

func (t *pathTree) aliases() []source.Alias {
	var aliases []source.Alias
	for _, key := range slices.Sorted(maps.Keys(t.keys)) {
		targets := t.keys[key]
		aliases = append(aliases, source.Alias{Pattern: key, Targets: targets.all()})
	}
	return aliases
}

func parsePackageJSON(text []byte) source.Facts {
	var file struct {
		Name                                          string
		Source, Types, Module, Main, Exports, Imports pathTree
	}
	err := decodeJSON(text, &file)
	manifest := source.Manifest{Name: file.Name, Aliases: file.Imports.aliases()}
	if exports := file.Exports.aliases(); len(exports) > 0 && strings.HasPrefix(exports[0].Pattern, ".") {
		manifest.Aliases = append(manifest.Aliases, exports...)
	} else {
		manifest.Entries = file.Exports.all()
	}
	manifest.Entries = slices.Concat(manifest.Entries, file.Source.paths, file.Module.paths, file.Main.paths,
		file.Types.paths)
	return manifestFacts(manifest, err)
}

func parseTSConfig(text []byte) source.Facts {
	var file struct {
		Extends         pathTree
		References      []struct{ Path string }
		CompilerOptions struct {
			BaseURL string
			Paths   pathTree
		}
	}
	err := decodeJSON(text, &file)
	manifest := source.Manifest{
		Extends: file.Extends.paths, BaseURL: file.CompilerOptions.BaseURL,
		Aliases: file.CompilerOptions.Paths.aliases(),
	}
	for _, reference := range file.References {
		manifest.References = append(manifest.References, reference.Path)
	}
	return manifestFacts(manifest, err)
}

func parseCargoToml(text []byte) source.Facts {
	type target struct{ Name, Path string }
	var file struct {
		Package                   struct{ Name string }
		Lib                       target
		Bin, Test, Bench, Example []target
	}
	err := toml.Unmarshal(text, &file)
	manifest := source.Manifest{
		Name:    strings.ReplaceAll(cmp.Or(file.Lib.Name, file.Package.Name), "-", "_"),
		Entries: []string{cmp.Or(file.Lib.Path, "src/lib.rs")},
	}
	for _, other := range slices.Concat(file.Bin, file.Test, file.Bench, file.Example) {
		manifest.Targets = append(manifest.Targets, other.Path)
	}
	return manifestFacts(manifest, err)
}
