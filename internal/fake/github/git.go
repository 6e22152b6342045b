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
	"slices"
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

func (s *Server) dir(fullName string) string { return filepath.Join(s.root, fullName+".git") }

// git is not tied to a request, since GitHub finishes what a dead client began.
func (s *Server) git(env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), s.gitPath, args...)
	cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH")}, gitEnv, env)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

// admitGit answers a request of git or Git LFS itself, unless it may go ahead.
func (s *Server) admitGit(w http.ResponseWriter, r *http.Request) (fullName string, admitted bool) {
	fullName = r.PathValue("owner") + "/" + strings.TrimSuffix(r.PathValue("name"), ".git")
	_, password, _ := r.BasicAuth()
	s.mu.Lock()
	down, authorized, exists := s.gitDown, password == s.validToken, s.repositories[fullName] != nil
	forbidden := s.isForbidden(r.URL.RequestURI())
	s.mu.Unlock()
	switch {
	case down:
		http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
	case !authorized:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
	case !exists:
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case forbidden:
		http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
	}
	return fullName, !down && authorized && exists && !forbidden
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	fullName, admitted := s.admitGit(w, r)
	if !admitted {
		return
	}

	// Git sends a large push in chunks, which CGI cannot take.
	if !bufferBody(w, r) {
		return
	}
	backend := &cgi.Handler{
		Path: s.gitPath, Args: []string{"http-backend"}, Dir: s.root, Stderr: s.t.Output(),
		Env: append([]string{"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=openswarm"}, gitEnv...),
	}
	// Before a large push, git tries its credentials with an empty one.
	if r.PathValue("service") != "git-receive-pack" || r.ContentLength == int64(len("0000")) {
		backend.ServeHTTP(w, r)
		return
	}
	s.write(w, Write{Kind: Push, Repository: fullName}, func(w http.ResponseWriter) bool {
		repo := s.Repository(fullName)
		before := repo.git("for-each-ref", "refs/heads", "refs/tags")
		backend.ServeHTTP(w, r)
		s.update(repo.followRefs)
		return repo.git("for-each-ref", "refs/heads", "refs/tags") != before
	})
}

// bufferBody reads the request's body into memory, or answers that it could not.
func bufferBody(w http.ResponseWriter, r *http.Request) bool {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return false
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return true
}
