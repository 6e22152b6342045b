package fakegithub

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// gitEnv keeps the machine's git config out of the fake.
var gitEnv = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}

func findGit(tb testing.TB) string {
	tb.Helper()
	path, err := exec.LookPath("git")
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// Repository is where a repository of the fake can be found.
type Repository struct {
	// CloneURL has the host of APIURL. Even reading needs the token.
	CloneURL string
	// Dir is the bare repository, for a test to inspect or change directly.
	Dir string
}

// CreateRepository makes fullName, which is owner/name, from the branches of the
// local repository at source. Call it from the test's goroutine.
func (s *Server) CreateRepository(fullName, source string) Repository {
	s.t.Helper()
	dir := s.dir(fullName)
	if _, err := s.git("clone", "--quiet", "--bare", "--template=", "--config=receive.autogc=false", "--", source, dir); err != nil {
		s.t.Fatal(err)
	}
	s.update(func() { s.repositories[fullName] = true })
	return Repository{CloneURL: s.url + "/" + fullName + ".git", Dir: dir}
}

func (s *Server) dir(fullName string) string { return filepath.Join(s.root, fullName+".git") }

// git is not tied to a request, since GitHub finishes what a dead client began.
func (s *Server) git(args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), s.gitPath, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, gitEnv...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

// admitGit answers a request of git or Git LFS itself, unless it may go ahead.
func (s *Server) admitGit(w http.ResponseWriter, r *http.Request) (fullName string, admitted bool) {
	fullName = r.PathValue("owner") + "/" + strings.TrimSuffix(r.PathValue("name"), ".git")
	_, password, _ := r.BasicAuth()
	s.mu.Lock()
	down, authorized, exists := s.gitDown, password == s.validToken, s.repositories[fullName]
	s.mu.Unlock()
	switch {
	case down:
		http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
	case !authorized:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
	case !exists:
		http.Error(w, "Repository not found.", http.StatusNotFound)
	}
	return fullName, !down && authorized && exists
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	fullName, admitted := s.admitGit(w, r)
	if !admitted {
		return
	}

	// Git sends a large push in chunks, which CGI cannot take.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	backend := &cgi.Handler{
		Path: s.gitPath, Args: []string{"http-backend"}, Dir: s.root, Stderr: s.t.Output(),
		Env: append([]string{"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=openswarm"}, gitEnv...),
	}
	// Before a large push, git tries its credentials with an empty one.
	if r.PathValue("service") != "git-receive-pack" || string(body) == "0000" {
		backend.ServeHTTP(w, r)
		return
	}
	s.write(w, Write{Kind: Push, Repository: fullName}, func(w http.ResponseWriter) bool {
		before := s.refs(fullName)
		backend.ServeHTTP(w, r)
		return s.refs(fullName) != before
	})
}

func (s *Server) refs(fullName string) string {
	refs, err := s.git("--git-dir", s.dir(fullName), "for-each-ref")
	if err != nil {
		s.t.Error(err)
	}
	return refs
}

func (s *Server) hasBranch(fullName, branch string) bool {
	_, err := s.git("--git-dir", s.dir(fullName), "show-ref", "--verify", "refs/heads/"+branch)
	return err == nil
}

func (s *Server) isAhead(fullName, head, base string) bool {
	count, err := s.git("--git-dir", s.dir(fullName), "rev-list", "--count", "refs/heads/"+base+"..refs/heads/"+head)
	if err != nil {
		s.t.Error(err)
	}
	return count != "0"
}
