package workspace_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

// fetchSalvage runs the command that people are given, and returns the new branches without their commits' ids.
func (f *fixture) fetchSalvage(into fakerepo.Repo) map[string][]string {
	f.t.Helper()
	fetch := exec.CommandContext(f.t.Context(), "sh", "-c", f.SalvageCommand())
	fetch.Dir, fetch.Env = into.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := fetch.CombinedOutput(); err != nil {
		f.t.Fatalf("%v: %s", err, output)
	}
	branches := map[string][]string{}
	for branch := range strings.FieldsSeq(into.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/kept")) {
		name := branch[len("kept/T1/"):strings.LastIndex(branch, "-")]
		branches[name] = append(branches[name], branch)
	}
	return branches
}

func TestEveryKindOfRefIsSalvagedOnceEvenWhenPacked(t *testing.T) {
	t.Parallel()
	checkout := fakerepo.New(t, nil)
	checkout.Git("tag", "v1")
	f := open(t, checkout)
	published := []string{f.base.Tree}
	for _, text := range []string{"older", "newer"} {
		f.agent.Write(files{"README.md": text})
		f.agent.Git("stash", "--quiet")
	}
	f.agent.Git("switch", "--quiet", "--create", "it's/mine")
	f.agent.Commit(files{"side.txt": "side"})
	f.agent.Git("switch", "--quiet", "--detach", f.base.Commit)
	f.agent.Commit(files{"tagged.txt": "tagged"})
	f.agent.Git("tag", "--annotate", "--message", "Mine", "v2")
	f.agent.Git("switch", "--quiet", "--detach", f.base.Commit)
	f.agent.Commit(files{"detached.txt": "detached"})
	f.agent.Git("gc", "--quiet")

	const want = "{[detached.txt] [stash@{0} stash@{1} the branch it's/mine the tag v2]}"
	if got := fmt.Sprint(must(f.FindUnpublished(t.Context(), published))); got != want {
		t.Errorf("found %s, want %s", got, want)
	}
	first, again := must(f.Salvage(t.Context(), published)), must(f.Salvage(t.Context(), published))
	if !first.Files || len(first.Refs) != 4 || again.Files || len(again.Refs) != 0 {
		t.Errorf("saved %v and then %v, want everything and then nothing", first, again)
	}
	f.check(os.RemoveAll(filepath.Dir(f.Dir)))

	kept := f.fetchSalvage(checkout)
	for name, file := range map[string]string{
		"it-s-mine": "side", "v2": "tagged", "commits": "detached", "files": "detached",
	} {
		if len(kept[name]) != 1 || checkout.Git("show", kept[name][0]+":"+file+".txt") != file {
			t.Errorf("%s is not kept; the branches are %v", name, kept)
		}
	}
	if len(kept["stash"]) != 2 {
		t.Errorf("the stashes are %v, want two", kept["stash"])
	}
}

func TestSalvageRunsNothingOfTheAgentsAndWaitsForNoPipe(t *testing.T) {
	t.Parallel()
	checkout, ran := fakerepo.New(t, nil), filepath.Join(t.TempDir(), "ran")
	f := open(t, checkout)
	f.agent.Write(files{"README.md": "stashed"})
	f.agent.Git("stash", "--quiet")
	script := "#!/bin/sh\ntouch " + ran + "\n"
	f.agent.Write(files{
		".git/hooks/reference-transaction": script, ".git/monitor": script, "sub/new.txt": "new",
		".git/config": "[core]\n\tfsmonitor = .git/monitor\n" +
			"[uploadpack]\n\tpackObjectsHook = .git/monitor\n",
		".git/refs/heads/damaged": strings.Repeat("1", 40),
	})
	for _, name := range []string{
		".git/packed-refs", ".git/HEAD", ".git/refs/heads/pipe",
		".git/objects/info/alternates", ".git/objects/pack/pack-1.idx", "sub/.gitignore",
	} {
		pipe := filepath.Join(f.Dir, name)
		f.check(os.MkdirAll(filepath.Dir(pipe), 0o700))
		f.check(os.RemoveAll(pipe))
		f.check(syscall.Mkfifo(pipe, 0o600))
	}

	published := []string{f.base.Tree}
	if got := fmt.Sprint(must(f.FindUnpublished(t.Context(), published))); got != "{[sub/new.txt] [stash@{0}]}" {
		t.Errorf("found %s", got)
	}
	must(f.Salvage(t.Context(), published))
	if got := checkout.Git("show", f.fetchSalvage(checkout)["stash"][0]+":README.md"); got != "stashed" {
		t.Errorf("the stash has %q", got)
	}
	if _, err := os.Stat(ran); !errors.Is(err, os.ErrNotExist) {
		t.Error("git ran the agent's program")
	}
}
