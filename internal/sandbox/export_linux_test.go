package sandbox

import (
	"errors"
	"os"
	"sync"
	"testing"
)

// These name further machines for [Backend].
const (
	// OldestLandlock is Landlock as the oldest kernel that is accepted has it.
	OldestLandlock = "landlock of Linux 6.2"
	// OnlyBubblewrap and OnlyLandlock are on a system that refuses OpenSwarm namespaces of its own.
	OnlyBubblewrap = "bubblewrap without namespaces"
	OnlyLandlock   = "landlock without namespaces"
)

var checkNamespaces = sync.OnceValue(probeNamespaces)

// Backend returns the sandbox with that name. If the machine lacks it, the test is skipped, or fails in CI.
func Backend(tb testing.TB, name string) Sandbox {
	tb.Helper()
	box, find := Sandbox{checkNamespaces: checkNamespaces, bubblewrapErr: errNoBubblewrap}, findLandlock
	if name == Bubblewrap || name == OnlyBubblewrap {
		box.bubblewrapErr, find = nil, findBubblewrap
	}
	if name == OnlyBubblewrap || name == OnlyLandlock {
		box.checkNamespaces = func() error { return errors.New("no namespaces") }
	}
	var err error
	box.backend, err = find()
	if err == nil && name != OnlyBubblewrap && name != OnlyLandlock {
		err = checkNamespaces()
	}
	if err != nil && os.Getenv("CI") == "" {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
	if name == OldestLandlock {
		box.backend = landlocker{abi: minimumABI}
	}
	return box
}
