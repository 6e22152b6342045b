package testrunner

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// table is a table of a TOML document. Its values are untyped because all that is not restored must pass through.
type table = map[string]any

// tomlRestorer undoes edits in the change's document, and notes what it replaces.
type tomlRestorer struct{ replaced []string }

// restoreTOML decodes both documents for undo, which alters the change's. The result has lost its comments.
func restoreTOML(before, after string, undo func(r *tomlRestorer, before, after table)) restoration {
	oldDocument, newDocument := table{}, table{}
	err := toml.Unmarshal([]byte(before), &oldDocument)
	if err != nil {
		return restoration{} // no runner could have read it, so it has no settings to keep
	}
	err = toml.Unmarshal([]byte(after), &newDocument)
	if err != nil {
		newDocument = table{}
	}
	isReadable := err == nil

	var r tomlRestorer
	undo(&r, oldDocument, newDocument)
	text, err := toml.Marshal(newDocument)
	return restoration{
		isEdit: len(r.replaced) > 0, whole: !isReadable || err != nil,
		text: string(text), newVersion: strings.Join(r.replaced, "\n"),
	}
}

// tomlSettings returns the format of a file whose runner's settings are at dotted paths, in which * is a wildcard.
func tomlSettings(paths ...string) settingsFormat {
	return func(before, after string) restoration {
		return restoreTOML(before, after, func(r *tomlRestorer, before, after table) {
			r.restore(before, after, "", paths...)
		})
	}
}

// restore undoes the edits at dotted paths below two tables, whose own path is parent.
func (r *tomlRestorer) restore(before, after table, parent string, paths ...string) {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for _, dotted := range paths {
		pattern, rest, isTable := strings.Cut(dotted, ".")
		for _, key := range keys {
			matches, _ := path.Match(pattern, strings.ReplaceAll(key, "/", "_")) // the patterns are well formed
			switch {
			case !matches:
			case isTable:
				r.restoreBelow(before, after, parent, key, rest)
			case !reflect.DeepEqual(before[key], after[key]):
				value, _ := toml.Marshal(table{key: after[key]}) // what was decoded can be encoded
				r.replaced = append(r.replaced, fmt.Sprintf("%q %q", parent+"."+key, value))
				after[key] = before[key]
				if before[key] == nil {
					delete(after, key)
				}
			}
		}
	}
}

func (r *tomlRestorer) restoreBelow(before, after table, parent, key, rest string) {
	oldChild, _ := before[key].(table)
	newChild, isTable := after[key].(table)
	if !isTable {
		newChild = table{}
	}
	count := len(r.replaced)
	r.restore(oldChild, newChild, parent+"."+key, rest)
	switch {
	case len(r.replaced) == count:
	case len(newChild) == 0 && oldChild == nil:
		delete(after, key)
	default:
		after[key] = newChild
	}
}

// cargoManifest returns the format of the Cargo.toml in a folder.
func (c *comparison) cargoManifest(folder string) settingsFormat {
	return func(before, after string) restoration {
		return restoreTOML(before, after, func(r *tomlRestorer, before, after table) {
			r.restore(before, after, "", "package.autotests", "lib.test", "lib.doctest", "lib.harness",
				"workspace.default-members", "profile.test")
			for _, binary := range tablesIn(after["bin"]) {
				old := tableNamed(tablesIn(before["bin"]), binary["name"])
				if old != nil || binary["path"] == "src/main.rs" {
					r.restore(old, binary, fmt.Sprint("bin.", binary["name"]), "test", "harness")
				}
			}
			c.restoreCargoTests(r, folder, before, after)
		})
	}
}

// restoreCargoTests undoes the edits to [[test]], but keeps the entries of test files that the change adds.
func (c *comparison) restoreCargoTests(r *tomlRestorer, folder string, before, after table) {
	oldTests := tablesIn(before["test"])
	var added, others []table
	for _, test := range tablesIn(after["test"]) {
		file, hasPath := test["path"].(string)
		discovered := path.Join(folder, "tests", fmt.Sprint(test["name"]))
		isNew := !existsIn(c.base, discovered) && !c.base.Has(discovered+".rs") &&
			(!hasPath || !c.base.Has(path.Join(folder, file)))
		if isNew && tableNamed(oldTests, test["name"]) == nil {
			added = append(added, test)
		} else {
			others = append(others, test)
		}
	}
	count := len(r.replaced)
	r.restore(table{"test": oldTests}, table{"test": others}, "", "test")
	if len(r.replaced) == count {
		return
	}
	after["test"] = slices.Concat(oldTests, added)
	if len(oldTests)+len(added) == 0 {
		delete(after, "test")
	}
}

func tablesIn(array any) (tables []table) {
	items, _ := array.([]any) // anything else holds no tables
	for _, item := range items {
		entry, isTable := item.(table)
		if isTable {
			tables = append(tables, entry)
		}
	}
	return tables
}

func tableNamed(tables []table, name any) table {
	for _, entry := range tables {
		if reflect.DeepEqual(entry["name"], name) {
			return entry
		}
	}
	return nil
}
