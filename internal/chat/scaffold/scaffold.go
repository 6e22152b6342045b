// Package scaffold writes a new team: its config, and the workspace of each agent that has one.
package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/chat/team"
)

// Plan is a team that is to be written. [Interview] makes a valid one.
type Plan struct {
	Members []Member
	Master  string
}

// Member is one agent of a plan.
type Member struct {
	Name, Label, Colour, Role string
	Kind                      team.Kind
	// URL, for an agent with a workspace, is the address of a model server of the user's own.
	URL, Adapter, Model string
}

// file has a path that starts at the team's folder.
type file struct {
	path    string
	content []byte
}

// CheckFree returns an error if something is at a path that starts at dir.
func CheckFree(dir, path string) error {
	if _, err := os.Lstat(filepath.Join(dir, path)); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is already there, and init never overwrites; edit it, move it away, "+
			"or use another folder", path)
	}
	return nil
}

// Write creates the plan's files in dir, and returns their paths. It creates all or none.
func (p Plan) Write(dir string) (paths []string, err error) {
	files := p.files()
	for _, f := range files {
		if err := CheckFree(dir, f.path); err != nil {
			return nil, err
		}
	}
	root, err := os.OpenRoot(dir) // a stranger's link must not lead the files elsewhere
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, f := range files {
		if err := create(root, f); err != nil {
			for _, path := range paths {
				_ = root.Remove(path) // the first error is the one that matters
			}
			return nil, fmt.Errorf("%w; nothing was written, so correct that and run it again", err)
		}
		paths = append(paths, f.path)
	}
	return paths, nil
}

func create(root *os.Root, f file) error {
	if err := root.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	created, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = created.Write(f.content)
	err = errors.Join(err, created.Close())
	if err != nil {
		return errors.Join(err, root.Remove(f.path))
	}
	return nil
}

// files ends with the config, so that a folder which has that has the rest.
func (p Plan) files() []file {
	var files []file
	for _, m := range p.Members {
		if m.Kind == team.KindWorkspace {
			files = append(files, p.workspace(m)...)
		}
	}
	return append(files, file{team.FileName, p.config()})
}

type configEntry struct {
	Label     string `json:"label"`
	Color     string `json:"color"`
	Workspace string `json:"workspace,omitempty"`
	URL       string `json:"url,omitempty"`
	Adapter   string `json:"adapter,omitempty"`
	Model     string `json:"model,omitempty"`
	Role      string `json:"role"`
}

// config joins the agents by hand, since a map would lose their order.
func (p Plan) config() []byte {
	var agents [][]byte
	for _, m := range p.Members {
		entry := configEntry{Label: m.Label, Color: m.Colour, Role: m.Role}
		if m.Kind == team.KindWorkspace {
			entry.Workspace = "./" + m.folder()
		} else {
			entry.URL, entry.Adapter, entry.Model = m.URL, m.Adapter, m.Model
		}
		agents = append(agents, slices.Concat(encode(m.Name), []byte(":"), encode(entry)))
	}
	return encode(struct {
		Agents json.RawMessage `json:"agents"`
		Master string          `json:"master"`
	}{slices.Concat([]byte("{"), bytes.Join(agents, []byte(",")), []byte("}")), p.Master})
}

func encode[T any](value T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these are plain values, and a buffer takes all
	return text.Bytes()
}
