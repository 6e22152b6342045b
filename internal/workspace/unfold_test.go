package workspace_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

func (f *fixture) expectFile(name, want string) {
	f.t.Helper()
	if got := f.agent.Read(name); got != want {
		f.t.Errorf("%s has %q, want %q", name, got, want)
	}
}

func (f *fixture) expectStatus(want string) {
	f.t.Helper()
	if got := f.agent.Git("status", "--porcelain"); got != want {
		f.t.Errorf("the agent's status is %q, want %q", got, want)
	}
}

func expectRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if _, refused := errors.AsType[*git.RefusedError](err); !refused || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// withOwnSubmodule returns a checkout whose submodule "lib" exists nowhere else.
func withOwnSubmodule(t *testing.T) (checkout, lib fakerepo.Repo) {
	t.Helper()
	checkout = fakerepo.New(t, nil)
	lib = fakerepo.NewIn(t, filepath.Join(checkout.Dir, "lib"), files{"lib.txt": "1"})
	checkout.Pin("lib", "../gone", lib.Git("rev-parse", "HEAD"))
	return checkout, lib
}

func TestSubmodulesFollowTheBaseAndOutliveTheFiles(t *testing.T) {
	t.Parallel()
	checkout, lib := withOwnSubmodule(t)
	f := open(t, checkout)
	f.agent.Write(files{"mine.txt": "mine"})
	lib.Commit(files{"lib.txt": "2"})
	checkout.Commit(nil)
	f.base = must(f.Rebase(t.Context(), f.base, f.fetch()))
	f.expectFile("lib/lib.txt", "2")
	f.expectStatus("?? mine.txt")

	f.agent.Write(files{"lib/lib.txt": "edited"})
	f.check(f.RemoveFiles(t.Context()))
	f.check(f.Recover(t.Context()))
	f.expectChanged("lib/lib.txt", "mine.txt")
	_, err := f.push()
	expectRefusal(t, err, "inside the submodule lib")

	f.agent.Git("-C", "lib", "checkout", "--", ".")
	if got := checkout.Git("diff", "--name-only", "HEAD", must(f.push())); got != "mine.txt" {
		t.Errorf("published %q", got)
	}
}

func TestNoConfigOfAnAgentsSubmoduleRuns(t *testing.T) {
	t.Parallel()
	checkout, _ := withOwnSubmodule(t)
	f, trace := open(t, checkout), filepath.Join(t.TempDir(), "ran")
	f.agent.Git("-C", "lib", "config", "core.fsmonitor", "touch "+trace)
	f.agent.Git("-C", "lib", "config", "filter.lfs.clean", "touch "+trace)
	f.agent.Write(files{"lib/.gitattributes": "* filter=lfs", "lib/lib.txt": "edited"})
	f.expectChanged("lib/.gitattributes", "lib/lib.txt")
	f.check(f.Restore(t.Context(), f.base.Tree))
	f.expectFile("lib/lib.txt", "1")
	if _, err := os.Stat(trace); err == nil {
		t.Error("a command of the agent's ran")
	}
}

func TestASubmoduleReadsALocalPathOnlyIfTheUsersGitWould(t *testing.T) {
	t.Parallel()
	checkout, lib := fakerepo.New(t, nil), fakerepo.New(t, files{"lib.txt": "1"})
	checkout.Pin("lib", lib.Dir, lib.Git("rev-parse", "HEAD"))
	manager := newManager(t.TempDir())
	_, err := manager.Worktree("T1", checkout.Dir).Fetch(t.Context(),
		mirror.Start{Checkout: must(manager.Inspect(t.Context(), checkout.Dir))})
	expectRefusal(t, err, "transport 'file' not allowed")

	checkout.Git("config", "protocol.file.allow", "always")
	open(t, checkout).expectFile("lib/lib.txt", "1")
}

func TestASubmoduleOnAnotherHostGetsNoCredentials(t *testing.T) {
	t.Parallel()
	var requests, withCredentials atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization")+r.Header.Get("X-Key") != "" {
			withCredentials.Add(1)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="other"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(other.Close)
	checkout, github := fakerepo.New(t, nil), fakegithub.New(t)
	checkout.Pin("lib", strings.Replace(other.URL, "127.0.0.1", "localhost", 1)+"/lib.git", strings.Repeat("1", 40))
	checkout.Git("remote", "add", "origin", github.CreateRepository("acme/app", checkout.Dir).CloneURL)
	checkout.Git("config", "http.extraHeader", "X-Key: for origin")

	manager := newManager(t.TempDir())
	_, err := manager.Worktree("T1", checkout.Dir).Fetch(t.Context(), mirror.Start{
		Checkout: must(manager.Inspect(t.Context(), checkout.Dir)), Token: github.Token,
	})
	denied, ok := errors.AsType[*git.RemoteError](err)
	if !ok || !denied.Denied || !strings.Contains(err.Error(), "the submodule lib") {
		t.Errorf("got %v, want to be denied the submodule", err)
	}
	if requests.Load() == 0 || withCredentials.Load() > 0 {
		t.Errorf("of %d requests, %d had credentials", requests.Load(), withCredentials.Load())
	}
}

func commitToLFS(t *testing.T, repository fakerepo.Repo, content files) {
	t.Helper()
	fakerepo.Need(t, "git-lfs")
	repository.Git("lfs", "install", "--local", "--skip-repo")
	content[".gitattributes"] = "*.dat filter=lfs -text\n"
	repository.Commit(content)
}

func TestTheAttributesThatArePublishedDecideWhatIsInGitLFS(t *testing.T) {
	t.Parallel()
	origin := fakerepo.New(t, nil)
	commitToLFS(t, origin, files{
		"moved.dat": strings.Repeat("large ", 2<<20), "released/a.dat": "a", "kept.dat": "kept",
	})
	checkout := origin.Clone()
	f := open(t, checkout)
	f.expectStatus("")
	f.agent.Git("mv", "moved.dat", "here.dat")
	f.agent.Write(files{
		"released/.gitattributes": "*.dat -filter\n*.new filter=lfs\n", "released/b.new": "b", "empty.dat": "",
	})
	branch := must(f.push())
	_, pointer, _ := strings.Cut(checkout.Git("lfs", "pointer", "--file="+f.Dir+"/released/b.new"), "\n\n")
	for name, want := range map[string]string{
		"here.dat": checkout.Git("show", "HEAD:moved.dat"), "kept.dat": checkout.Git("show", "HEAD:kept.dat"),
		"released/a.dat": "a", "empty.dat": "",
		"released/b.new": pointer,
	} {
		if got := checkout.Git("show", branch+":"+name); got != want {
			t.Errorf("%s is %.200q, want %q", name, got, want)
		}
	}
}

func TestGitLFSInASubmodule(t *testing.T) {
	t.Parallel()
	checkout, lib := withOwnSubmodule(t)
	commitToLFS(t, lib, files{"a.dat": "content"})
	checkout.Commit(nil)
	f := open(t, checkout)
	f.expectFile("lib/a.dat", "content")
	f.expectStatus("")
}

func TestGitLFSAtTheServerThatTheRepositoryNames(t *testing.T) {
	t.Parallel()
	checkout, server := fakerepo.New(t, nil), fakerepo.New(t, nil)
	commitToLFS(t, checkout, files{"a.dat": "content", ".lfsconfig": "[lfs]\nurl = file://" + server.Dir})
	if err := os.Rename(checkout.Dir+"/.git/lfs", server.Dir+"/.git/lfs"); err != nil {
		t.Fatal(err)
	}
	open(t, checkout).expectFile("a.dat", "content")
}
