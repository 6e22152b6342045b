package projectcopy_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/workspace/projectcopy"
)

type files = fakerepo.Files

const secret = "the-token-of-openswarm"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func tryCopy(t *testing.T, checkout fakerepo.Repo) (fakerepo.Repo, error) {
	t.Helper()
	secrets := redact.New()
	secrets.Add(secret)
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	copier := projectcopy.Copier{Git: git.NewRunner(proc.NewRunner("test", secrets), env), Secrets: secrets}
	dir := filepath.Join(fakerepo.TempDir(t), "project")
	return fakerepo.At(t, dir), copier.FromCheckout(t.Context(), checkout.Dir, dir)
}

func copyOf(t *testing.T, checkout fakerepo.Repo) fakerepo.Repo {
	t.Helper()
	copied, err := tryCopy(t, checkout)
	must(t, err)
	return copied
}

// contents returns the name and the content of every regular file below dir.
func contents(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		all.WriteString(strings.TrimPrefix(path, dir) + "\n" + string(content))
		return err
	}))
	return all.String()
}

func TestGitSaysOfTheCopyWhatItSaysOfTheCheckout(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T, fakerepo.Repo) fakerepo.Repo{
		"nothing is changed": func(_ *testing.T, r fakerepo.Repo) fakerepo.Repo { return r },
		"changes of every kind": func(t *testing.T, r fakerepo.Repo) fakerepo.Repo {
			t.Helper()
			r.Write(files{"a.txt": "staged \r\n", "image": "\x00\x01", "new café.sh": "#!/bin/sh\n"})
			r.Git("add", "a.txt", "image")
			r.Git("mv", "dir/c.txt", "moved.txt")
			must(t, os.Remove(r.Dir+"/b.txt"))
			r.Write(files{"a.txt": "and edited again\n", "b.txt/now-a-folder": "b"})
			must(t, os.Symlink("a.txt", r.Dir+"/link"))
			return r
		},
		"a folder has become a link": func(t *testing.T, r fakerepo.Repo) fakerepo.Repo {
			t.Helper()
			must(t, os.RemoveAll(r.Dir+"/dir"))
			must(t, os.Symlink(fakerepo.New(t, files{"c.txt": "outside"}).Dir, r.Dir+"/dir"))
			return r
		},
		"a detached HEAD": func(_ *testing.T, r fakerepo.Repo) fakerepo.Repo {
			r.Git("checkout", "--detach")
			r.Commit(files{"a.txt": "on no branch"})
			return r
		},
		"a linked worktree": func(t *testing.T, r fakerepo.Repo) fakerepo.Repo {
			t.Helper()
			linked := fakerepo.At(t, fakerepo.TempDir(t)+"/linked")
			r.Git("worktree", "add", "-b", "other", linked.Dir, "main")
			linked.Write(files{"b.txt": "only here"})
			return linked
		},
		"a shallow clone": func(_ *testing.T, r fakerepo.Repo) fakerepo.Repo { return r.Clone("--no-local", "--depth=1") },
		"a submodule with an edit": func(t *testing.T, r fakerepo.Repo) fakerepo.Repo {
			t.Helper()
			r.Git("-c", "protocol.file.allow=always", "submodule", "add", fakerepo.New(t, files{"lib.txt": "1"}).Dir, "lib")
			r.Commit(nil)
			r.Write(files{"lib/lib.txt": "2"})
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := fakerepo.New(t, files{"a.txt": "a\n", "b.txt": "b\n", "dir/c.txt": "c\n"})
			r.Git("tag", "v1")
			r.Git("checkout", "-b", "feature")
			r.Commit(files{"a.txt": "on the branch\n"})
			checkout := prepare(t, r)
			before := contents(t, r.Dir)
			copied := copyOf(t, checkout)
			equal(t, "the original", contents(t, r.Dir), before)
			for _, question := range []string{
				"status --porcelain --untracked-files=all", "diff --submodule=diff", "diff --cached --binary", "branch --show-current",
				"log --format=%H", "for-each-ref",
			} {
				equal(t, question, copied.Git(strings.Fields(question)...), checkout.Git(strings.Fields(question)...))
			}
		})
	}
}

func TestWhatIsPrivateStaysBehind(t *testing.T) {
	t.Parallel()
	r := fakerepo.New(t, files{".gitignore": ".env\n", "settings.ini": "password=\n"})
	r.Write(files{".env": "private-stashed"})
	r.Git("stash", "--all")
	stash := r.Git("rev-parse", "stash")
	r.Git("remote", "add", "origin", "https://me:private-password@example.invalid/app")
	r.Git("update-index", "--skip-worktree", "settings.ini")
	r.Write(files{
		".env": "private-ignored", ".git/info/exclude": "notes\n", "notes": "private-excluded",
		"settings.ini": "password=private-hidden\n", ".git/hooks/pre-commit": "#!/bin/sh\n# private-hook\n",
		"try.sh": "TOKEN=" + secret,
	})
	fakerepo.NewIn(t, r.Dir+"/other", files{"x": "private-repository"})

	copied := copyOf(t, r)
	all := contents(t, copied.Dir)
	for _, unwanted := range []string{"private-", secret, "alternates"} {
		if strings.Contains(all, unwanted) {
			t.Errorf("the copy has %q", unwanted)
		}
	}
	if strings.Contains(copied.Git("cat-file", "--batch-all-objects", "--batch-check"), stash) {
		t.Error("the copy has the stash")
	}
	equal(t, "the new file", copied.Read("try.sh"), "TOKEN="+redact.Mask)
}

func TestAMergeWithConflictsAndAPartialCloneCanBeCopied(t *testing.T) {
	t.Parallel()
	r := fakerepo.New(t, files{"a.txt": "base\n"})
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Commit(files{"a.txt": "later\n"})
	equal(t, "the partial clone's file", copyOf(t, r.Clone("--no-local", "--filter=blob:none")).Read("a.txt"), "later\n")

	r.Git("checkout", "-b", "side", "HEAD~")
	r.Commit(files{"a.txt": "side\n"})
	r.Git("read-tree", "-m", "main~", "side", "main")
	r.Write(files{"a.txt": "<<<<<<<\n"})
	equal(t, "the file with conflicts", copyOf(t, r).Read("a.txt"), "<<<<<<<\n")
}

func TestHugeUncommittedFilesAreRefused(t *testing.T) {
	t.Parallel()
	r := fakerepo.New(t, files{"a.txt": ""})
	r.Write(files{"dump": ""})
	must(t, os.Truncate(r.Dir+"/dump", 2<<30))
	if _, err := tryCopy(t, r); err == nil || !strings.Contains(err.Error(), "over the limit of 1 GiB") {
		t.Errorf("got %v, want a refusal", err)
	}
}
