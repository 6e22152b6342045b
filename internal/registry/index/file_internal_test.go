package index

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// Every field is filled by reflection, so one that the codec does not know of fails this test.
func TestASnapshotIsReadAsItWasWritten(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "snapshot")
	rapid.Check(t, func(t *rapid.T) {
		written := &snapshot{
			index: rapid.Make[Index]().Draw(t, "index"), links: rapid.Make[[]source.Links]().Draw(t, "links"),
		}
		if err := written.write(path); err != nil {
			t.Fatal(err)
		}
		read, err := readSnapshot(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := describe(t, read), describe(t, written); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}

// describe makes no difference between an empty list and none.
func describe(t *rapid.T, s *snapshot) string {
	text, err := json.Marshal(struct {
		Index Index
		Links []source.Links
	}{s.index, s.links})
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "[]", "null")
}
