// Package fakerepo makes real git repositories for tests, untouched by the
// machine's own git config.
package fakerepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps paths in a repository to their content.
type Files map[string]string

// Repo is a repository, or any other directory in which to run git.
type Repo struct {
	Dir string
	t   testing.TB
}

// At returns the repository in dir.
func At(tb testing.TB, dir string) Repo {
	tb.Helper()
	return Repo{Dir: dir, t: tb}
}

// New returns a repository whose branch main has one commit with files. Its path
// has a space, as users' paths do.
func New(tb testing.TB, files Files) Repo {
	tb.Helper()
	return NewIn(tb, filepath.Join(TempDir(tb), "my project"), files)
}

// NewIn is [New] in the directory dir.
func NewIn(tb testing.TB, dir string, files Files) Repo {
	tb.Helper()
	r := At(tb, dir)
	r.Write(Files{"README.md": "A project.\n"})
	r.Git("init", "--quiet", "--initial-branch=main", "--template=")
	r.Commit(files)
	return r
}

// TempDir is [testing.TB.TempDir] without symbolic links.
func TempDir(tb testing.TB) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Git runs git in the repository, and returns its trimmed output.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git",
		append([]string{"-c", "user.name=Test", "-c", "user.email=test@localhost"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// Write writes files. One that starts with #! is executable.
func (r Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(r.Dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Read returns a file's content, or "" if it does not exist.
func (r Repo) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return string(content)
}

// Commit writes files, commits everything and returns the commit's id.
func (r Repo) Commit(files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message=Change things")
	return r.Git("rev-parse", "HEAD")
}

// Pin commits a submodule at dir, which is also its name, without cloning it. It returns the new commit's id.
func (r Repo) Pin(dir, address, commit string) string {
	r.t.Helper()
	r.Git("config", "--file=.gitmodules", "submodule."+dir+".path", dir)
	r.Git("config", "--file=.gitmodules", "submodule."+dir+".url", address)
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+dir, ".gitmodules")
	r.Git("commit", "--quiet", "--message=Pin "+dir)
	r.Git("checkout", "--quiet", "--", dir)
	return r.Git("rev-parse", "HEAD")
}

// Clone returns a clone whose origin is r.
func (r Repo) Clone(options ...string) Repo {
	r.t.Helper()
	dir := filepath.Join(TempDir(r.t), "clone")
	r.Git(append(append([]string{"clone", "--quiet", "--template="}, options...), "file://"+r.Dir, dir)...)
	return At(r.t, dir)
}

// Branches lists the branches under swarm/.
func (r Repo) Branches() []string {
	r.t.Helper()
	return strings.Fields(r.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/swarm/"))
}
