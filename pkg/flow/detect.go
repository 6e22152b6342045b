package flow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"regexp"
	"strings"
)

var makeTestTarget = regexp.MustCompile(`(?m)^(?:[^\s:#=]+ +)*test(?: +[^\s:#=]+)* *:(?:[^=]|$)`)

// DetectTestCommand returns the project's usual test command, or "" if it has
// none. It reads the base commit, so that a change cannot switch to another command.
func (m Means) DetectTestCommand(ctx context.Context) (string, error) {
	root := &rootFiles{read: func(name string) ([]byte, error) { return m.ReadBase(ctx, name) }}
	var command string
	switch {
	case root.has("go.mod"):
		command = "go test ./..."
	case root.has("Cargo.toml"):
		command = "cargo test"
	case root.manifest().hasTests():
		command = root.packageManager() + " test"
	case root.has("pytest.ini"), root.has("conftest.py"), root.mentionsPytest():
		command = "python3 -m pytest"
	case makeTestTarget.Match(root.content("Makefile")), makeTestTarget.Match(root.content("makefile")), makeTestTarget.Match(root.content("GNUmakefile")):
		command = "make test"
	case (root.has("pyproject.toml") || root.has("setup.py") || root.has("requirements.txt")) && (root.has("tests") || root.has("test")):
		command = "python3 -m pytest"
	}
	return command, root.err
}

// rootFiles reads a repository's root, and keeps any error for the end.
type rootFiles struct {
	read func(name string) ([]byte, error)
	err  error
}

func (r *rootFiles) lookUp(name string) ([]byte, bool) {
	content, err := r.read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.err = err
	}
	return content, err == nil
}

func (r *rootFiles) has(name string) bool {
	_, found := r.lookUp(name)
	return found
}

func (r *rootFiles) content(name string) []byte {
	content, _ := r.lookUp(name)
	return bytes.TrimPrefix(content, []byte("\uFEFF"))
}

func (r *rootFiles) mentionsPytest() bool {
	for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"} {
		if bytes.Contains(r.content(name), []byte("pytest")) {
			return true
		}
	}
	return false
}

type packageManifest struct {
	PackageManager string `json:"packageManager"`
	Scripts        struct {
		Test string `json:"test"`
	} `json:"scripts"`
}

func (r *rootFiles) manifest() packageManifest {
	var manifest packageManifest
	_ = json.Unmarshal(r.content("package.json"), &manifest) // a missing or broken one names no tests
	return manifest
}

// hasTests does not count the script that `npm init` writes, which only fails.
func (m packageManifest) hasTests() bool {
	return m.Scripts.Test != "" && !strings.Contains(m.Scripts.Test, "no test specified")
}

func (r *rootFiles) packageManager() string {
	switch declared, _, _ := strings.Cut(r.manifest().PackageManager, "@"); {
	case declared == "npm", declared == "pnpm", declared == "yarn":
		return declared
	case r.has("pnpm-lock.yaml"):
		return "pnpm"
	case r.has("yarn.lock"):
		return "yarn"
	}
	return "npm"
}
