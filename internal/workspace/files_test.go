package workspace_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

// link puts a link to target in place of whatever the worktree has at name.
func (f *fixture) link(name, target string) {
	f.t.Helper()
	at := filepath.Join(f.Dir, name)
	f.check(os.RemoveAll(at))
	f.check(os.MkdirAll(filepath.Dir(at), 0o700))
	f.check(os.Symlink(target, at))
}

func readAll(dir fakerepo.Repo) files {
	found := files{}
	_ = fs.WalkDir(os.DirFS(dir.Dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		found[name] = dir.Read(name)
		return nil
	})
	return found
}

func TestNoLinkLeadsOutOfTheWorktree(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(f *fixture, outside string){
		"the agent's .git, on recovery": func(f *fixture, outside string) {
			f.link(".git", outside)
			f.check(f.Recover(f.t.Context()))
		},
		"the exclude file, after setup": func(f *fixture, outside string) {
			f.setUp(func() { f.link(".git/info/exclude", outside+"/exclude"); f.agent.Write(files{"new": "x"}) })
		},
		"the folder of the exclude file": func(f *fixture, outside string) {
			f.setUp(func() { f.link(".git/info", outside); f.agent.Write(files{"new": "x"}) })
		},
		"a pipe for an exclude file": func(f *fixture, _ string) {
			f.check(os.Remove(f.Dir + "/.git/info/exclude"))
			f.check(syscall.Mkfifo(f.Dir+"/.git/info/exclude", 0o600))
			f.setUp(func() { f.agent.Write(files{"new": "x"}) })
		},
		"the folder of a file of setup's": func(f *fixture, outside string) {
			f.setUp(func() { f.agent.Write(files{"gen/a.log": "setup's"}) })
			f.link("gen", outside)
			f.expectChanged("gen")
		},
		"the folder of a copy": func(f *fixture, outside string) {
			f.link("conf", outside)
			f.check(f.Copy(f.t.Context(), f.checkout, []string{"conf/a.log"}))
			f.expectFiles(files{"conf/a.log": "copied"})
		},
		"the worktree itself": func(f *fixture, outside string) {
			f.link(".", outside)
			f.expectRefusal(f.Restore(f.t.Context(), f.base.Tree), "replaced")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkout, outside := fakerepo.New(t, nil), fakerepo.At(t, t.TempDir())
			checkout.Write(files{"conf/a.log": "copied"})
			outside.Write(files{"index.lock": "theirs", "exclude": "theirs", "a.log": "theirs"})
			before := readAll(outside)
			act(open(t, checkout), outside.Dir)
			if after := readAll(outside); !maps.Equal(before, after) {
				t.Errorf("outside the worktree, %q became %q", before, after)
			}
		})
	}
}

func TestTheAgentsAttributesDoNotDecideAMerge(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, files{"a.txt": "a\n"})
	f := open(t, checkout)
	f.agent.Write(files{"a.txt": "work\n", ".gitattributes": "* merge=union\n"})
	checkout.Commit(files{"a.txt": "theirs\n"})
	if reached := must(f.Rebase(t.Context(), f.base, f.fetch())); reached != f.base {
		t.Errorf("a conflict was merged as %q", f.agent.Read("a.txt"))
	}
}

// Git writes many files in parallel, by other code than it uses for a few.
func TestRestoringManyFilesFollowsNoLink(t *testing.T) {
	t.Parallel()
	many := files{}
	for i := range 300 {
		many[fmt.Sprint("many/", i)] = "tracked"
	}
	f, outside := open(t, fakerepo.New(t, many)), t.TempDir()
	f.check(os.RemoveAll(f.Dir + "/many"))
	f.check(os.Symlink(outside, f.Dir+"/many"))
	f.check(f.Restore(t.Context(), f.base.Tree))
	f.expectChanged()
	if written := must(os.ReadDir(outside)); len(written) > 0 {
		t.Errorf("%d files were written outside the worktree", len(written))
	}
}

func TestASnapshotTakesWhateverHasReplacedAFile(t *testing.T) {
	t.Parallel()
	f := open(t, fakerepo.New(t, files{"pipe": "1", "folder": "2", "repository": "3"}))
	f.check(os.Remove(f.Dir + "/pipe"))
	f.check(os.Remove(f.Dir + "/folder"))
	f.check(os.Remove(f.Dir + "/repository"))
	f.check(syscall.Mkfifo(f.Dir+"/pipe", 0o600))
	fakerepo.NewIn(t, f.Dir+"/repository", nil)
	f.agent.Write(files{"folder/new": "new", "shut": "shut"})
	f.check(os.Chmod(f.Dir+"/shut", 0))
	f.expectChanged("folder", "folder/new", "pipe", "repository", "repository/README.md", "shut")
	if mode := must(os.Stat(f.Dir + "/shut")).Mode(); mode != 0o400 { // root could read it anyway
		t.Errorf("the shut file has the mode %v, want one that lets its owner read", mode)
	}
	f.check(f.Restore(t.Context(), f.base.Tree))
	f.expectFiles(files{"pipe": "1", "folder": "2", "repository": "3"})
}
