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
	Projects []projectBlock `yaml:"projects,omitempty"`
	GitHub   githubBlock    `yaml:"github,omitempty"`
	Linear   linearBlock    `yaml:"linear,omitempty"`
	Discord  discordBlock   `yaml:"discord,omitempty"`
}

type projectBlock struct {
	Path  literal `yaml:"path"`
	Setup literal `yaml:"setup,omitempty"`
	Test  literal `yaml:"test,omitempty"`
}

type githubBlock struct {
	Token  string  `yaml:"token"`
	APIURL literal `yaml:"apiUrl,omitempty"`
}

type linearBlock struct {
	APIKey string  `yaml:"apiKey"`
	Team   literal `yaml:"teamId"`
	Label  literal `yaml:"label,omitempty"`
	APIURL literal `yaml:"apiUrl,omitempty"`
}

type discordBlock struct {
	Token        string   `yaml:"token"`
	ChannelID    string   `yaml:"channelId"`
	AllowedUsers []string `yaml:"allowedUsers,flow"`
	APIURL       literal  `yaml:"apiUrl,omitempty"`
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
		return fmt.Errorf("%s is already there, and nothing was changed; edit it and run `openswarm doctor`, or name another file with --config", path)
	}
	return nil
}

// Write returns the config's text and the files that it has made or added to. The config
// comes last, so that after a failure the command can be run again.
func (p Plan) Write() (text string, paths []string, err error) {
	dir := filepath.Dir(p.location.File)
	if err := errors.Join(checkFree(p.location.File), os.MkdirAll(dir, 0o700)); err != nil {
		return "", nil, err
	}
	content := bytes.NewBufferString(configHead)
	encoder := yaml.NewEncoder(content)
	encoder.SetIndent(2)
	env, schema := p.location.EnvFile(), filepath.Join(dir, config.SchemaFile)
	if err := errors.Join(encoder.Encode(p.config), p.addVariables(env)); err != nil {
		return "", nil, err
	}
	paths = []string{p.location.File, env}
	if err := create(schema, config.Schema()); err == nil {
		paths = append(paths, schema)
	} else if !errors.Is(err, fs.ErrExist) {
		return "", nil, err
	}
	// An empty block would be in the way of the first key that its owner adds.
	text = strings.TrimSuffix(content.String(), "{}\n")
	return strings.TrimPrefix(text, configHead), paths, create(p.location.File, []byte(text))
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
		return fmt.Errorf("%s is not in UTF-8, so no token can be added to it; save it as UTF-8, and run the command again", path)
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
	if err = file.Chmod(0o600); err == nil && added != "\n" {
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
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
