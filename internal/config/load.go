package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

const maxFileBytes = 1 << 20

var errTooLarge = errors.New("the file is over the limit of 1 MiB; check that it is the right one")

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
	// File is the config file. Only a Named one has to exist.
	File  string
	Named bool
	// Environ is the process's environment.
	Environ []string
}

// Locate applies the --config flag and the process's environment. It never
// looks in the current directory, which may be a stranger's repository.
func Locate(flag string) (Location, error) {
	home, err := absolute(cmp.Or(os.Getenv("OPENSWARM_HOME"), "~/.openswarm"), "")
	if err != nil {
		return Location{}, &Error{Problems: []string{"cannot place the data directory: " + err.Error() + "; set OPENSWARM_HOME"}}
	}
	named := cmp.Or(flag, os.Getenv("OPENSWARM_CONFIG"))
	file, err := absolute(cmp.Or(named, filepath.Join(home, "config.yaml")), "")
	if err != nil {
		return Location{}, &Error{Problems: []string{err.Error()}}
	}
	return Location{Home: home, File: file, Named: named != "", Environ: os.Environ()}, nil
}

// EnvFile is the .env beside the config.
func (l Location) EnvFile() string { return filepath.Join(filepath.Dir(l.File), ".env") }

// Load reads the config. Its error is an [*Error].
func (l Location) Load() (*Config, error) {
	inFile, err := ReadEnv(l.EnvFile())
	if err != nil {
		return nil, &Error{Path: l.EnvFile(), Problems: []string{err.Error()}}
	}
	cfg := defaults()
	cfg.file, cfg.Env = l.File, inFile.under(l.Environ)
	document, err := parseFile(l.File)
	switch {
	case err == nil:
		cfg.Path = l.File
	case !errors.Is(err, fs.ErrNotExist):
		return nil, &Error{Path: l.File, Problems: []string{err.Error()}}
	case l.Named:
		return nil, &Error{Path: l.File, Problems: []string{"the config file does not exist; correct --config or OPENSWARM_CONFIG"}}
	}

	r := &reader{cfg: cfg, dir: filepath.Dir(l.File), lines: map[string]int{}}
	r.warnOfReferences(inFile)
	if document != nil {
		r.readDocument(document)
	}
	// A value that could not be read would only cause further, misleading problems.
	if len(r.problems) == 0 {
		r.validate()
	}
	if len(r.problems) > 0 {
		return nil, &Error{Path: cfg.Path, Problems: r.problems}
	}
	return cfg, nil
}

// WithoutFiles returns the defaults, for a command that can do without the config.
func (l Location) WithoutFiles() *Config {
	cfg := defaults()
	cfg.Env = Env{}.under(l.Environ)
	return cfg
}

// ReadText returns a file that a person has written, in UTF-8 and without a BOM.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, errTooLarge
	}
	return text, err
}

// parseFile returns nil for a file without content.
func parseFile(path string) (*yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ParseYAML(file)
}

// ParseYAML reads a file of one document, and returns nil if it has no content. Its errors are for the file's author.
func ParseYAML(file io.Reader) (*yaml.Node, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileBytes {
		return nil, errTooLarge
	}

	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%s; save it as UTF-8, indent with spaces, and put quotes around a value that starts with *, @ or {{ or has ${…} inside [ ] or { }",
				strings.TrimPrefix(err.Error(), "yaml: "))
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here; remove the ---", document.Line)
		default:
			root = document.Content[0]
		}
	}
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
