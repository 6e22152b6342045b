package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/userfile"
)

// Error lists all that is wrong with a config or a path that the user gave.
type Error struct {
	// Path is the file that Problems are about, if any.
	Path     string
	Problems []string
}

func (e *Error) Error() string {
	switch {
	case e.Path == "":
		return strings.Join(e.Problems, "\n")
	case len(e.Problems) == 1:
		return e.Path + ": " + e.Problems[0]
	}
	return e.Path + ":\n  " + strings.Join(e.Problems, "\n  ")
}

// Location says where a user's data and config are.
type Location struct {
	// Home is the data directory.
	Home string
	// File is the config file. It has to exist only if Named is set.
	File  string
	Named bool
	// Environ is the process's environment.
	Environ []string
	// Integrations are the services and runtimes that the config may name.
	Integrations []Integration
}

// Locate applies the --config flag and the process's environment. It never
// looks in the current directory, which may be a stranger's repository.
func Locate(flag string, integrations []Integration) (Location, error) {
	home, err := absolute(cmp.Or(os.Getenv("OPENSWARM_HOME"), "~/.openswarm"), "")
	if err != nil {
		problem := "cannot place the data directory: " + err.Error() + "; set OPENSWARM_HOME"
		return Location{}, &Error{Problems: []string{problem}}
	}
	named := cmp.Or(flag, os.Getenv("OPENSWARM_CONFIG"))
	file, err := absolute(cmp.Or(named, filepath.Join(home, "config.yaml")), "")
	if err != nil {
		return Location{}, &Error{Problems: []string{err.Error()}}
	}
	return Location{Home: home, File: file, Named: named != "", Environ: os.Environ(), Integrations: integrations}, nil
}

// EnvFile is the .env beside the config.
func (l Location) EnvFile() string { return filepath.Join(filepath.Dir(l.File), ".env") }

// Load reads the config. Its error is an [*Error].
func (l Location) Load() (*Config, error) {
	text, err := userfile.ReadFile(l.File)
	switch {
	case err == nil:
		return l.LoadText(text)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, &Error{Path: l.File, Problems: []string{err.Error()}}
	case l.Named:
		const problem = "the config file does not exist; correct --config or OPENSWARM_CONFIG"
		return nil, &Error{Path: l.File, Problems: []string{problem}}
	}
	return l.load(nil, "")
}

// LoadText is [Location.Load] as it would be if the file held text.
func (l Location) LoadText(text []byte) (*Config, error) { return l.load(text, l.File) }

// load takes the path that the config has, which is empty if there is no file.
func (l Location) load(text []byte, path string) (*Config, error) {
	r, document, err := l.open(text)
	if err != nil {
		return nil, err
	}
	r.cfg.Path, r.cfg.IsBlank = path, document == nil
	if document != nil {
		r.readDocument(document)
	}
	// A value that could not be read would only cause further, misleading problems.
	if len(r.problems) == 0 {
		r.validate()
	}
	if len(r.problems) > 0 {
		return nil, &Error{Path: path, Problems: r.problems}
	}
	return r.cfg, nil
}

// open returns a reader that has the defaults and the variables, and the document in text, which is nil without content.
func (l Location) open(text []byte) (*reader, *yaml.Node, error) {
	inFile, err := ReadEnv(l.EnvFile())
	if err != nil {
		return nil, nil, &Error{Path: l.EnvFile(), Problems: []string{err.Error()}}
	}
	document, err := userfile.ParseYAML(text)
	if err != nil {
		return nil, nil, &Error{Path: l.File, Problems: []string{err.Error()}}
	}
	cfg := newConfig(l.Integrations)
	cfg.file, cfg.Env = l.File, inFile.under(l.Environ)
	r := &reader{cfg: cfg, dir: filepath.Dir(l.File), lines: map[string]int{}}
	r.warnOfReferences(inFile)
	return r, document, nil
}

// WithoutFiles returns the defaults, for a command that can do without the config.
func (l Location) WithoutFiles() *Config {
	cfg := newConfig(l.Integrations)
	cfg.Env = Env{}.under(l.Environ)
	return cfg
}

// absolute expands a leading ~, and takes a relative path from base, or from the
// current directory if base is empty.
func absolute(path, base string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Abs(path)
}

// resolve returns the path of an existing directory, without symbolic links.
func resolve(path, base string) (string, error) {
	path, err := absolute(path, base)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist; correct the path", path)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a directory; correct the path", path)
	}
	return filepath.EvalSymlinks(path)
}
