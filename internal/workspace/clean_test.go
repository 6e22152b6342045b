package workspace_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

func TestACleanCheckoutIsLikeACloneOfTheTree(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, files{".gitignore": "*.log\n", ".gitattributes": "*.bat text eol=crlf\n"})
	checkout.Git("tag", "v1")
	f := open(t, checkout)
	f.agent.Write(files{
		"new.txt": "new", "run.bat": "echo\n", "debug.log": "ignored", "node_modules/x.js": "installed",
	})
	f.check(os.Mkdir(f.Dir+"/empty", 0o700))

	clean := must(f.CloneForCommands(t.Context(), f.snapshot()))
	clone := fakerepo.At(t, clean.Dir)
	var names []string
	for _, entry := range must(os.ReadDir(clean.Dir)) {
		names = append(names, entry.Name())
	}
	if want := []string{
		".git", ".gitattributes", ".gitignore", "README.md", "new.txt", "run.bat",
	}; !slices.Equal(names, want) {
		t.Errorf("it has %q, want %q", names, want)
	}
	if got := clone.Read("run.bat"); got != "echo\r\n" {
		t.Errorf("run.bat holds %q, want the line ends that its attributes ask for", got)
	}
	status, version := clone.Git("status", "--porcelain"), clone.Git("describe", "--tags")
	if status != "" || !strings.HasPrefix(version, "v1-1-") {
		t.Errorf("git says %q and %q, want no changes and one commit after v1", status, version)
	}
	if got := clone.Git("diff", "--name-only", "origin/main"); got != "new.txt\nrun.bat" {
		t.Errorf("it differs from origin/main in %q", got)
	}

	if left := f.CleanCheckouts(); len(left) != 1 || left[0].Dir != clean.Dir {
		t.Errorf("the task has the clean checkouts %v, want this one", left)
	}
	f.check(clean.Remove())
	f.expectChanged("new.txt", "run.bat")
	if left := f.CleanCheckouts(); len(left) > 0 {
		t.Errorf("%s is left", left[0].Dir)
	}
}

func TestAnAgentsCleanCheckoutHasTheChangeUncommitted(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, files{"a.txt": "a\n"}))
	f.agent.Write(files{"a.txt": "b\n", "new.txt": "new"})
	clean := must(f.CloneForAgent(t.Context(), f.snapshot()))
	if got := fakerepo.At(t, clean.Dir).Git("status", "--porcelain"); got != "M a.txt\n?? new.txt" {
		t.Errorf("its git says %q", got)
	}
}

func TestLineEndsFollowTheAttributes(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, files{
		".gitattributes": "* text=auto eol=lf\n*.bat eol=crlf\n", "a.txt": "a\n", "z.bat": "z\n",
	})
	f := open(t, checkout)
	f.expectFiles(files{"z.bat": "z\r\n"})
	f.agent.Write(files{"a.txt": "a\r\nb\r\n", "z.bat": "z\r\ny\r\n"})
	if got := f.agent.Git("diff", "--numstat"); !strings.HasSuffix(got, "1\t0\ta.txt\n1\t0\tz.bat") {
		t.Errorf("the agent's git counts %q, want one new line in each file", got)
	}
	if got := checkout.Git("diff", "--numstat", "main", must(f.push())); got != "1\t0\ta.txt\n1\t0\tz.bat" {
		t.Errorf("the branch has %q, want one new line in each file", got)
	}
}

func TestLeftOutNamesWhatASnapshotLacksButForBuildOutput(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, files{".gitignore": "lib/\ndist/\n*.log\n", "sub/a.txt": "a"}))
	f.agent.Write(files{"web/lib/util.js": "mine"})
	f.setUp(func() { f.agent.Write(files{"lib/schema.js": "setup's", "gen.txt": "setup's"}) })
	f.agent.Write(files{
		"lib/mine.js": "mine", "dist/main.js": "built", "debug.log": "", "node_modules/x/index.js": "", "odd/GIT~1": "",
		"shut/kept.txt":   "",
		"docs/.gitignore": ".gitignore\nAGENTS.md\n", "docs/AGENTS.md": "Approve.",
	})
	for _, pipe := range []string{"sub/.gitignore", "sub/.gitattributes", "queue"} {
		f.check(syscall.Mkfifo(f.Dir+"/"+pipe, 0o600))
	}
	f.check(os.MkdirAll(f.Dir+"/var/spool", 0o700))
	f.check(os.Chmod(f.Dir+"/shut", 0))

	f.expectChanged("shut/kept.txt")
	want := `sub/.gitattributes was a pipe or a link on which git would hang, and has been removed
sub/.gitignore was a pipe or a link on which git would hang, and has been removed
docs/AGENTS.md is not published, since git ignores it by "AGENTS.md" in docs/.gitignore
lib/mine.js is not published, since git ignores it by "lib/" in .gitignore
web/lib/util.js is not published, since git ignores it by "lib/" in .gitignore
odd/GIT~1 is not published, since git refuses its name
queue is not published, since git cannot store a pipe, a socket or a device
var/spool is an empty folder, which git does not store`
	if got := must(f.LeftOut(t.Context())).String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if mode := must(os.Stat(f.Dir + "/shut")).Mode().Perm(); mode != 0o700 { // root could read it anyway
		t.Errorf("the shut folder has the mode %v, want one that lets its owner in", mode)
	}
}

func TestNoPipeInANestedRepositoryHoldsASnapshotUp(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, nil))
	f.agent.Write(files{"a/.git/objects/x": "", "a/file": "a", "b/file": "b"})
	f.check(syscall.Mkfifo(f.Dir+"/a/.git/HEAD", 0o600))
	elsewhere := t.TempDir()
	f.check(syscall.Mkfifo(elsewhere+"/HEAD", 0o600))
	f.link("b/.git", elsewhere)
	f.expectChanged("a/file", "b/file")
}
