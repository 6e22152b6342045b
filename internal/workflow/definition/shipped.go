package definition

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed shipped
var shippedFiles embed.FS

// ShippedIDs lists the workflows that come with OpenSwarm.
func ShippedIDs() []string { return []string{"bug-fix", "feature-dev", "security-audit"} }

// IsShipped reports whether a workflow that comes with OpenSwarm has that id, in any letter case.
func IsShipped(id string) bool { return slices.Contains(ShippedIDs(), strings.ToLower(id)) }

// Shipped returns a workflow that comes with OpenSwarm.
func Shipped(id string) (Loaded, error) {
	dir := path.Join("shipped/workflows", strings.ToLower(id))
	file, err := shippedFiles.Open(path.Join(dir, FileName))
	if err != nil {
		return Loaded{}, err
	}
	defer file.Close()
	return read(path.Join(id, FileName), file, shippedFolder(dir), nil)
}

type shippedFolder string

func (dir shippedFolder) file(source string) (File, string, error) {
	content, err := shippedFiles.ReadFile(path.Join(string(dir), source))
	return File{Content: content}, "", err
}

func (shippedFolder) skill(string) ([]File, string, error) { return nil, "", nil }

// sharedPersona returns the shipped persona that stands in for a file in Antfarm's folder agents/shared.
func sharedPersona(source string) (File, bool) {
	_, name, shared := strings.Cut("/"+path.Clean(source), "/agents/shared/")
	content, err := shippedFiles.ReadFile(path.Join("shipped/agents/shared", name))
	return File{Content: content}, shared && err == nil
}

// Scaffold writes an example with the given id into dir, which must not exist.
func Scaffold(dir, id string) error {
	example, err := fs.Sub(shippedFiles, "shipped/example")
	if err != nil {
		return err
	}
	//nolint:gosec // It is the user's to share, so their umask decides.
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; choose another name", dir)
	} else if err != nil {
		return err
	}
	rest, err := fs.ReadFile(example, FileName)
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, example); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, FileName), append([]byte("id: "+strconv.Quote(id)+"\n"), rest...), 0o600)
}
