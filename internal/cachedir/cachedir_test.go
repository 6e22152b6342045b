package cachedir_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/cachedir"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTrimRemovesTheLeastRecentlyUsedAndNothingInUse(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for name, c := range map[string]struct {
		maxBytes      int64
		maxDays       int
		inUse, spared string
		want          string
	}{
		"within bounds": {maxBytes: 300, maxDays: 30, want: "a b c"},
		"too large":     {maxBytes: 299, maxDays: 30, want: "a b"},
		"too old":       {maxBytes: 300, maxDays: 15, want: "a b"},
		"one in use":    {maxBytes: 1, maxDays: 30, inUse: "c", want: "c"},
		"one spared":    {maxBytes: 200, maxDays: 30, spared: "c", want: "a c"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for age, cache := range []string{"a", "b", "c"} {
				dir, usedAt := filepath.Join(folder, cache), now.AddDate(0, 0, -10*age)
				check(t, os.MkdirAll(dir+"/modules", 0o700))
				check(t, os.WriteFile(dir+"/modules/file", make([]byte, 100), 0o400))
				check(t, os.Chmod(dir+"/modules", 0o500)) // as Go leaves its modules
				t.Cleanup(func() { _ = os.Chmod(dir+"/modules", 0o700) })
				check(t, os.Chtimes(dir, usedAt, usedAt))
			}
			check(t, os.Mkdir(folder+"/d.removed", 0o700))
			if c.inUse != "" {
				lock, err := cachedir.Use(t.Context(), filepath.Join(folder, c.inUse))
				check(t, err)
				defer lock.Close()
			}

			check(t, cachedir.Trim(t.Context(), cachedir.Bounds{
				MaxBytes: c.maxBytes, UsedSince: now.AddDate(0, 0, -c.maxDays), Spared: []string{filepath.Join(folder, c.spared)},
			}, folder))
			entries, err := os.ReadDir(folder)
			check(t, err)
			var left []string
			for _, entry := range entries {
				if entry.IsDir() {
					left = append(left, entry.Name())
				}
			}
			if got := strings.Join(left, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
