package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/userfile"
	"github.com/openswarm/openswarm/internal/yamledit"
)

// Edit is what adding or removing a project did to the config.
type Edit struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Config string `json:"config"`
	// Changed is false for a project that was allowed already.
	Changed bool `json:"changed"`
	// Removed has the entries that were taken out, as they were written.
	Removed string `json:"removed,omitempty"`
}

// AddProject allows the repository that place is in, or is the address of. name may be empty.
func AddProject(location config.Location, place, name string) (edit Edit, err error) {
	err = editConfig(location.File, func(text []byte) (edited []byte, err error) {
		edit, edited, err = withProject(location, text, place, name)
		return edited, err
	})
	return edit, err
}

func withProject(location config.Location, text []byte, place, name string) (Edit, []byte, error) {
	before, err := location.Load()
	if err != nil {
		return Edit{}, nil, err
	}
	block, path, err := blockFor(place, before.Env["HOME"])
	if err != nil {
		return Edit{}, nil, err
	}
	for _, known := range before.AllowedProjects() {
		if known.URL != "" && strings.TrimSuffix(known.URL, ".git") == strings.TrimSuffix(path, ".git") {
			block.URL, path = literal(known.URL), known.URL
		}
	}
	if known := before.ProjectAt(path); before.Allows(path) && (name == "" || name == known.Name) {
		return Edit{Name: known.Name, Path: path, Config: location.File}, text, nil
	}
	block.Name = literal(name)
	var item yaml.Node
	if err := item.Encode(block); err != nil {
		return Edit{}, nil, err
	}
	edited, err := yamledit.Append(text, "projects", &item)
	if err != nil {
		return Edit{}, nil, notEditable(location, err)
	}

	if _, err := location.Listings(edited); err != nil {
		return Edit{}, nil, notEditable(location, errors.New("the file's layout takes no further lines"))
	}
	after, err := location.LoadText(edited)
	if err != nil {
		return Edit{}, nil, refusal("the config would not load with %s in it. %v", path, err)
	}
	added := after.ProjectAt(path)
	for _, other := range before.AllowedProjects() {
		switch {
		case !after.Allows(other.Path):
			return Edit{}, nil, notEditable(location, yamledit.ErrShared)
		case other.Path != path && isSameName(other.Name, added.Name):
			return Edit{}, nil, refusal("%s is called %s already; give this one another name with --name", other.Path, other.Name)
		}
	}
	return Edit{Name: added.Name, Path: path, Config: location.File, Changed: true}, edited, nil
}

// blockFor returns the entry for a place, and the path that its project will have.
func blockFor(place, home string) (projectBlock, string, error) {
	if _, err := os.Stat(place); err != nil && config.IsAddress(place) {
		address := strings.TrimRight(place, "/")
		return projectBlock{URL: literal(address)}, address, nil
	}
	path, err := config.RepositoryAround(place)
	if err != nil {
		return projectBlock{}, "", refusal("%s is not in a git repository; name a folder of one, or its address",
			config.ResolveAsFarAsItGoes(place, ""))
	}
	return projectBlock{Path: literal(fromHome(path, home))}, path, nil
}

// RemoveProject takes out every entry for the project, or the folder of projects, that has the given name, path or
// address. It also works on a config that does not load, since a path that has gone is the usual cause of that.
func RemoveProject(location config.Location, nameOrPlace string) (edit Edit, err error) {
	err = editConfig(location.File, func(text []byte) (edited []byte, err error) {
		edit, edited, err = withoutProject(location, text, nameOrPlace)
		return edited, err
	})
	return edit, err
}

func withoutProject(location config.Location, text []byte, nameOrPlace string) (Edit, []byte, error) {
	listings, err := location.Listings(text)
	if err != nil {
		return Edit{}, nil, err
	}
	known := slices.Clone(listings)
	before, invalid := location.LoadText(text)
	if invalid == nil {
		for _, project := range before.AllowedProjects() {
			known = append(known, config.Listing{Name: project.Name, Path: project.Path})
		}
	}
	meant, err := findListing(known, nameOrPlace)
	if err != nil {
		return Edit{}, nil, err
	}

	edit := Edit{Name: meant.Name, Path: meant.Path, Config: location.File, Changed: true}
	for _, listing := range slices.Backward(listings) { // so that the indices of the rest still hold
		if listing.Path != meant.Path {
			continue
		}
		var entry string
		text, entry, err = yamledit.Remove(text, listing.Keys, listing.Index)
		if err != nil {
			return Edit{}, nil, notEditable(location, err)
		}
		edit.Removed = entry + edit.Removed
	}
	if _, err := location.Listings(text); err != nil {
		return Edit{}, nil, notEditable(location, errors.New("other keys refer to an anchor in its entry"))
	}
	switch after, err := location.LoadText(text); {
	case err != nil && invalid == nil:
		return Edit{}, nil, refusal("the config would not load without %s. %v", meant.Name, err)
	case err == nil && after.Allows(meant.Path):
		return Edit{}, nil, stillAllowed(meant, listings)
	}
	return edit, text, nil
}

func findListing(known []config.Listing, nameOrPlace string) (config.Listing, error) {
	places := []string{strings.TrimRight(nameOrPlace, "/"), config.ResolveAsFarAsItGoes(nameOrPlace, "")}
	named := slices.DeleteFunc(slices.Clone(known), func(l config.Listing) bool { return !isSameName(l.Name, nameOrPlace) })
	if len(named) == 0 {
		named = slices.DeleteFunc(slices.Clone(known), func(l config.Listing) bool { return !slices.Contains(places, l.Path) })
	}
	if len(named) == 0 {
		return config.Listing{}, refusal("no project is called %s, or has that path; `openswarm project list` shows them",
			nameOrPlace)
	}
	for _, other := range named {
		if other.Path != named[0].Path {
			return config.Listing{}, refusal("both %s and %s are called %s; name one by its path",
				named[0].Path, other.Path, nameOrPlace)
		}
	}
	return named[0], nil
}

func stillAllowed(project config.Listing, listings []config.Listing) error {
	folder := filepath.Dir(project.Path)
	if !slices.ContainsFunc(listings, func(l config.Listing) bool { return l.Path == folder }) {
		return refusal("an entry under agents allows %s; remove that entry from the config", project.Name)
	}
	return refusal("%s is allowed with every repository in %s; remove that folder and add the others one by one, "+
		"or hold its work with `openswarm auto pause %[1]s`", project.Name, folder)
}

func isSameName(a, b string) bool { return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b)) }

func notEditable(location config.Location, cause error) error {
	return refusal("%v; edit %s by hand", cause, location.File)
}

func refusal(format string, args ...any) error {
	return &config.Error{Problems: []string{"nothing was changed: " + fmt.Sprintf(format, args...)}}
}

// editConfig replaces the text of the config at path, which need not exist, with what change makes of it. The file
// keeps its permissions and any link to it, and two edits at once take turns.
func editConfig(path string, change func(text []byte) ([]byte, error)) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}

	text, err := userfile.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &config.Error{Path: path, Problems: []string{err.Error()}}
	}
	edited, err := change(text)
	if err != nil || slices.Equal(edited, text) {
		return err
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return refusal("%s is read-only; make it writable, or change whatever writes it", path)
	}
	if err := atomicfile.Write(path, edited); err != nil {
		return fmt.Errorf("the config cannot be replaced, so edit it by hand: %w", err)
	}
	return os.Chmod(path, mode)
}
