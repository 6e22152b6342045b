package sandbox

import (
	"os"
	"testing"
)

// EachBackend runs test under bubblewrap, Landlock, and Landlock as the oldest
// kernel that is accepted has it. Outside CI, it skips one that the machine lacks.
func EachBackend(t *testing.T, test func(*testing.T, Sandbox)) {
	t.Helper()
	for name, find := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, Require(t, find))
		})
	}
}

var backends = map[string]func() (backend, error){
	Bubblewrap: findBubblewrap,
	Landlock:   findLandlock,
	"landlock of Linux 6.2": func() (backend, error) {
		_, err := findLandlock()
		return landlocker{abi: minimumABI}, err
	},
}

// Require returns the sandbox that find finds.
func Require(tb testing.TB, find func() (backend, error)) Sandbox {
	tb.Helper()
	found, err := find()
	if err != nil && os.Getenv("CI") == "" {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
	return Sandbox{backend: found}
}

// Backend returns the sandbox with that name.
func Backend(tb testing.TB, name string) Sandbox {
	tb.Helper()
	return Require(tb, backends[name])
}
