package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/config"
)

const (
	configHead = "# yaml-language-server: $schema=" + config.SchemaFile + "\n" +
		"# Every key is optional, and `openswarm doctor` checks them. Tokens are in the .env beside this file.\n"
	envHead = "# OpenSwarm's secrets, as NAME=value. Only you should be able to read this file.\n"
)

// Plan is a config and its tokens, not yet written.
type Plan struct {
	location  config.Location
	config    configFile
	variables []variable
}

type variable struct {
	name, value string
}

type configFile struct {
	Adapter  string         `yaml:"adapter,omitempty"`
	Sandbox  sandboxBlock   `yaml:"sandbox,omitempty"`
	Projects []projectBlock `yaml:"projects,omitempty"`
	// services has the name and the block of each service in turn, as a YAML mapping does.
	services []*yaml.Node
}

type sandboxBlock struct {
	Mode    string `yaml:"mode,omitempty"`
	Network string `yaml:"network,omitempty"`
}

type projectBlock struct {
	Name  literal `yaml:"name,omitempty"`
	Path  literal `yaml:"path,omitempty"`
	URL   literal `yaml:"url,omitempty"`
	Setup literal `yaml:"setup,omitempty"`
	Test  literal `yaml:"test,omitempty"`
}

// literal is text that the config must give back as it is.
type literal string

// MarshalText implements [encoding.TextMarshaler].
func (l literal) MarshalText() ([]byte, error) { return []byte(config.Escape(string(l))), nil }

func fromHome(path, home string) string {
	if below, found := strings.CutPrefix(path, home+"/"); found && home != "" {
		return "~/" + below
	}
	return path
}

func checkFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s is already there, and nothing was changed; "+
			"edit it and run `openswarm doctor`, or name another file with --config", path)
	}
	return nil
}

// Write returns the config's text and the files that it has made or added to. The config
// comes last, so that after a failure the command can be run again.
func (p Plan) Write() (text string, paths []string, err error) {
	dir := filepath.Dir(p.location.File)
	if err := checkFree(p.location.File); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	text, err = p.config.encode()
	if err != nil {
		return "", nil, err
	}
	env, schema := p.location.EnvFile(), filepath.Join(dir, config.SchemaFile)
	if err := p.addVariables(env); err != nil {
		return "", nil, err
	}
	paths = []string{p.location.File, env}
	if err := create(schema, config.Schema(p.location.Integrations)); err == nil {
		paths = append(paths, schema)
	} else if !errors.Is(err, fs.ErrExist) {
		return "", nil, err
	}
	return text, paths, create(p.location.File, []byte(configHead+text))
}

func (c configFile) encode() (string, error) {
	var root yaml.Node
	if err := root.Encode(c); err != nil {
		return "", err
	}
	root.Style, root.Content = 0, append(root.Content, c.services...)
	if len(root.Content) == 0 { // an empty block would be in the way of the first key that its owner adds
		return "", nil
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(&root)
	return text.String(), err
}

// addVariables keeps every line of a file that is there.
func (p Plan) addVariables(path string) error {
	earlier, err := os.ReadFile(path)
	added := "\n"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		added = envHead
	case err != nil:
		return err
	case bytes.IndexByte(earlier, 0) >= 0 && len(p.variables) > 0:
		return fmt.Errorf("%s is not in UTF-8, so no token can be added to it; "+
			"save it as UTF-8, and run the command again", path)
	}
	for _, v := range p.variables {
		if !regexp.MustCompile(`(?m)^` + v.name + `=['"]?` + regexp.QuoteMeta(v.value) + `['"]?\s*$`).Match(earlier) {
			added += v.name + "=" + v.value + "\n"
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	err = file.Chmod(0o600)
	if err == nil && added != "\n" {
		_, err = file.WriteString(added)
	}
	return errors.Join(err, file.Close())
}

func create(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
