package registry_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/registry"
)

// newTerseProject has files whose names and code say nothing, so only history can lead to them.
func newTerseProject(t *testing.T) *project {
	t.Helper()
	content := files{}
	for _, name := range []string{"a", "b", "c", "d"} {
		content[name+".go"] = "package p\n" + strings.Repeat("// "+name+"\n", 40)
	}
	return newProject(t, content)
}

// change commits a further line in each of the files, and whatever else is in the checkout.
func (p *project) change(message string, paths ...string) {
	for _, path := range paths {
		p.repo.Write(files{path: p.repo.Read(path) + "//\n"})
	}
	p.repo.Git("add", "--all")
	p.repo.Git("commit", "--quiet", "--allow-empty", "--message="+message)
	p.follow()
}

func TestPastMessagesLeadToTheirFiles(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	expect(t, "at the first commit, which has all files", p.impact("Change things").Files)
	p.change("Stop the flicker\n\nSigned-off-by: Zebra <z@localhost>", "b.go")
	p.change("An empty commit")
	p.change("Round the totals", "c.go")
	expect(t, "files", p.impact("The screen flickers").Files, "b.go")
	expect(t, "top files", p.impact("The screen flickers").Top)
	expect(t, "files by a trailer", p.impact("Zebra").Files)
}

func TestFilesThatChangeTogetherComeTogether(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	p.change("First", "a.go", "c.go", "CHANGELOG.md", "d.go")
	expect(t, "after one commit", p.impact("a.go").Files, "a.go")
	p.change("Second", "a.go", "c.go", "CHANGELOG.md")
	expect(t, "after two", p.impact("a.go").Files, "a.go", "c.go")
}

func TestOnlyAncestorsCount(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	p.change("Round the totals", "a.go")
	old := p.head
	p.repo.Git("switch", "--quiet", "--create", "side")
	p.change("Mend the sidebar", "c.go")
	p.repo.Git("tag", "v1")
	side := p.head
	p.repo.Git("switch", "--quiet", "main")
	p.change("Stop the flicker", "b.go")
	latest := p.head

	// Each question finds the cache as the one before has left it.
	for i, step := range []struct {
		revision registry.Revision
		want     []string
	}{
		{old, []string{"a.go"}},
		{latest, []string{"a.go", "b.go"}},
		{old, []string{"a.go"}},
		{side, []string{"a.go", "c.go"}},
		{latest, []string{"a.go", "b.go"}},
	} {
		p.head = step.revision
		got := p.impact("totals, flicker and sidebar").Files
		expect(t, fmt.Sprint("files in step ", i), slices.Sorted(slices.Values(got)), step.want...)
	}
}

func TestALaterCommitWithTheSameTreeLendsNoHistory(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	old := p.head
	p.change("Stop the flicker", "b.go")
	p.repo.Git("revert", "--no-edit", "HEAD")
	p.follow()
	expect(t, "the tree", []string{p.head.Tree}, old.Tree)
	expect(t, "files at the later commit", p.impact("flicker").Files, "b.go")

	p.repo.Git("replace", old.Commit, p.head.Commit)
	p.head = old
	expect(t, "files at the earlier one", p.impact("flicker").Files)
}

func TestHistoryFollowsRenamesAndMerges(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	p.change("Stop the flicker", "a.go")
	p.repo.Git("branch", "side")
	p.repo.Git("mv", "a.go", "e.go")
	p.change("Rename and edit", "e.go")
	p.repo.Git("mv", "e.go", "f.go")
	p.change("Rename alone")
	p.repo.Git("switch", "--quiet", "side")
	p.repo.Write(files{"a.go": "// On top.\n" + p.repo.Read("a.go")})
	p.change("Mend the sidebar")
	p.repo.Git("switch", "--quiet", "main")
	p.repo.Git("merge", "--quiet", "--message=Unite the branches", "side")
	p.follow()
	expect(t, "through two renames", p.impact("flicker").Files, "f.go")
	expect(t, "from the merged branch", p.impact("sidebar").Files, "f.go")
	expect(t, "by the merge itself", p.impact("Unite the branches").Files)

	p.repo.Write(files{"a.go": "package p\n"})
	p.change("Start anew")
	expect(t, "beside a new file of the old name", p.impact("flicker").Files, "f.go")
}

func TestAMechanicalCommitTellsOnlyItsRenamesAndSize(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	p.change("Stop the flicker", "a.go")
	p.repo.Git("mv", "a.go", "e.go")
	for i := range 30 {
		p.repo.Write(files{fmt.Sprint("many/", i, ".go"): "package many\n"})
	}
	for i := range 1000 {
		p.repo.Write(files{fmt.Sprint("vendor/", i, ".go"): "package vendor\n"})
	}
	p.change("Relicense everything", "b.go")
	expect(t, "by its message", p.impact("Relicense everything").Files)
	expect(t, "through its rename", p.impact("flicker").Files, "e.go")

	p.change("Relicense everything", "c.go", "d.go", "e.go", "many/0.go", "many/1.go")
	for text, want := range map[string]registry.Scope{
		"Relicense everything, as in b.go": registry.Medium, "The flicker is back": registry.Small,
	} {
		if got := p.impact(text).Scope; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAShallowCloneGivesWhatItHas(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	p.change("Stop the flicker", "a.go")
	p.change("Round the totals", "b.go")
	p.repo = p.repo.Clone("--depth=1")
	p.follow()
	expect(t, "with one commit", p.impact("totals").Files)
	p.repo.Git("fetch", "--quiet", "--deepen=1")
	expect(t, "with two", p.impact("totals").Files, "b.go")
	expect(t, "by the commit at the boundary", p.impact("flicker").Files)
	p.repo.Git("fetch", "--quiet", "--unshallow")
	expect(t, "with all", p.impact("flicker").Files, "a.go")
}

func TestAPartialCloneGivesWhatItHas(t *testing.T) {
	t.Parallel()
	for filter, want := range map[string][]string{"blob:none": {"b.go"}, "tree:0": nil} {
		t.Run(filter, func(t *testing.T) {
			t.Parallel()
			p := newTerseProject(t)
			p.change("Stop the flicker", "b.go")
			p.repo.Git("mv", "a.go", "e.go")
			p.change("Rename and edit", "e.go")
			p.change("Round the totals", "c.go")
			p.repo.Git("config", "uploadpack.allowFilter", "true")
			p.repo = p.repo.Clone("--no-local", "--filter="+filter)
			p.follow()
			objects := p.repo.Git("count-objects", "-v")
			expect(t, "by history", p.impact("flicker").Files, want...)
			expect(t, "by name", p.impact("d.go").Files, "d.go")
			expect(t, "git's objects", []string{p.repo.Git("count-objects", "-v")}, objects)
		})
	}
}

func TestADamagedHistoryIsReadAgain(t *testing.T) {
	t.Parallel()
	p := newTerseProject(t)
	p.change("Stop the flicker", "b.go")
	p.impact("flicker")
	file := p.cached("history")[0]
	sound, err := os.ReadFile(file)
	p.check(err)
	for _, damaged := range []string{"", string(sound[:len(sound)/2]), strings.ReplaceAll(string(sound), "b.go", "c.go")} {
		p.check(os.WriteFile(file, []byte(damaged), 0o600))
		expect(t, "files", p.impact("flicker").Files, "b.go")
	}
}
