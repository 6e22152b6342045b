package config

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/userfile"
)

// Listing is an entry of the config that allows a project, or a folder of projects.
type Listing struct {
	// Keys lead to its list, in which it is at Index.
	Keys  []string
	Index int
	// Path is as in [Project], or as far as it can be resolved.
	Name, Path string
}

// Listings returns the listings in the text of a config, also if the config does not load because a path has gone.
func (l Location) Listings(text []byte) ([]Listing, error) {
	r, document, err := l.open(text)
	if err != nil || document == nil {
		return nil, err
	}
	var listings []Listing
	add := func(project Project, index int, keys ...string) {
		path := strings.TrimRight(strings.TrimSpace(project.URL), "/")
		if project.Path != "" {
			path = ResolveAsFarAsItGoes(project.Path, r.dir)
		}
		listings = append(listings, Listing{keys, index, cmp.Or(project.Name, defaultName(path)), path})
	}
	for i, item := range itemsAt(document, "projects") {
		var project Project
		r.read(item, reflect.ValueOf(&project).Elem(), fmt.Sprintf("projects[%d]", i))
		add(project, i, "projects")
	}
	for i, item := range itemsAt(document, "autonomous", "allowedProjects") {
		var project Project
		r.read(item, reflect.ValueOf(&project.Path).Elem(), "")
		add(project, i, "autonomous", "allowedProjects")
	}
	return listings, nil
}

// itemsAt returns the items of the list that keys lead to. A single value counts as a list of one.
func itemsAt(node *yaml.Node, keys ...string) []*yaml.Node {
	switch {
	case userfile.IsNull(node):
		return nil
	case len(keys) == 0 && node.Kind == yaml.SequenceNode:
		return node.Content
	case len(keys) == 0:
		return []*yaml.Node{node}
	case node.Kind == yaml.MappingNode && len(keys) > 0:
		key, below := keys[0], keys[1:]
		for _, entry := range userfile.Entries(node) {
			if entry.Key == key {
				return itemsAt(entry.Value, below...)
			}
		}
	}
	return nil
}

// ResolveAsFarAsItGoes returns path as an absolute one, from base or else the current directory. Its links are
// resolved if it exists.
func ResolveAsFarAsItGoes(path, base string) string {
	resolved, _ := resolve(path, base)
	unresolved, _ := absolute(path, base)
	return cmp.Or(resolved, unresolved, path)
}

// IsAddress reports whether place is the address of a repository, as a project's url is, rather than a path.
func IsAddress(place string) bool { return gitAddress().MatchString(place) }
