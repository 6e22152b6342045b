package toolcache_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/toolcache"
)

func TestASeedKeepsOnlyToolsCachesAndNothingOfItsCopies(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	seed, now := toolcache.At(filepath.Join(t.TempDir(), "seed")), time.Unix(2e9, 0)
	copyAt := func(when time.Time) fakerepo.Repo {
		t.Helper()
		dir := filepath.Join(t.TempDir(), "cache")
		check(seed.CopyTo(t.Context(), dir, when))
		return fakerepo.At(t, dir)
	}

	base, users := copyAt(now), fakerepo.At(t, t.TempDir())
	base.Write(fakerepo.Files{"go-build/00/a": "compiled", "npm/_cacache/b": "downloaded", "my-generator/out": "stale"})
	users.Write(fakerepo.Files{"wheel": "the user's"})
	check(os.Symlink(users.Dir, base.Dir+"/pip"))
	check(seed.FillFrom(t.Context(), base.Dir, "key", now))
	if !seed.IsFilledFor("key", now) || seed.IsFilledFor("other", now) {
		t.Error("want the seed filled for its own key alone")
	}

	copyAt(now).Write(fakerepo.Files{"go-build/00/a": "poisoned", "go-build/new": "planted"})
	second := copyAt(now)
	for name, want := range map[string]string{
		"go-build/00/a": "compiled", "npm/_cacache/b": "downloaded", "go-build/testexpire.txt": "2000000000000000000\n",
		"go-build/new": "", "my-generator/out": "", "pip/wheel": "",
	} {
		if got := second.Read(name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}

	check(seed.FillFrom(t.Context(), second.Dir, "other", now.AddDate(0, 0, 6)))
	if later := now.AddDate(0, 0, 8); seed.IsFilledFor("other", later) || copyAt(later).Read("go-build/00/a") != "" {
		t.Error("want the seed to start afresh a week after it was last empty")
	}
}
