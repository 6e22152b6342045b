package history_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/openswarm/openswarm/internal/registry/history"
)

func TestFilesAreFoundUnderTheirPresentNames(t *testing.T) {
	t.Parallel()
	present := []string{"new.go", "reused.go", "moved.go"}
	find := func(path string) (int, bool) { return slices.Index(present, path), slices.Contains(present, path) }
	log := history.Log{
		{Paths: []string{"old.go", "reused.go"}}, // from a branch that had not seen the rename
		{Renames: []history.Rename{{Old: "old.go", New: "new.go"}, {Old: "reused.go", New: "moved.go"}}},
		{Paths: []string{"old.go", "reused.go", "deleted.go"}},
	}
	if got, want := log.Files(find), [][]int{{1, 0}, nil, {0, 2}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProseDropsOnlyTrailers(t *testing.T) {
	t.Parallel()
	const prose = "fix: keep headers\n\nContent-Type: was lost\nIt was caused-by: a copy"
	if got := history.Prose(prose + "\n\nCo-authored-by: A <a@localhost>\nChange-Id: I12\n"); got != prose {
		t.Errorf("got %q, want %q", got, prose)
	}
}
