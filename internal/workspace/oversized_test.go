package workspace_test

import (
	"os"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/guard"
)

func TestALargeFileIsStoredOnlyIfTheBaseHasItsContent(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", guard.MaxFileBytes+1)
	f := open(t, fakerepo.New(t, files{"large": large}))
	f.check(os.Rename(f.Dir+"/large", f.Dir+"/moved"))
	f.agent.Write(files{"a new\none": large + "y", "at the limit": large[1:]})

	tree := must(f.Snapshot(t.Context()))
	want := map[string]int{"moved": len(large), "a new\none": len(guard.Placeholder(int64(len(large) + 1))), "at the limit": len(large) - 1}
	for _, file := range must(f.ReadFiles(t.Context(), must(f.ListFiles(t.Context(), tree)))) {
		if file.Path != "README.md" && int(file.Size) != want[file.Path] {
			t.Errorf("%q is stored with %d bytes, want %d", file.Path, file.Size, want[file.Path])
		}
	}

	// Undoing what a project's command has changed must not cost the agent its file.
	f.check(f.Scratch(t.Context(), func() { f.agent.Write(files{"at the limit": "changed"}) }))
	if f.agent.Read("a new\none") != large+"y" || f.agent.Read("at the limit") != large[1:] {
		t.Error("the files are not as the agent left them")
	}
}
