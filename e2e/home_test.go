package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

// exchangeName is the folder of the home through which scripts and the test talk.
// It is all that a world opens in the sandbox.
const exchangeName = "exchange"

// enterExchange is shell that makes ~ the exchange, unless the sandbox hides that.
// $OWN_HOME is the home that OpenSwarm gave the process.
const enterExchange = `export OWN_HOME="${OWN_HOME:-$HOME}"
[ ! -d "$OWN_HOME/` + exchangeName + `" ] || HOME=$OWN_HOME/` + exchangeName + "\n"

// home is the user's home directory. A file that a test writes or reads as NAME is ~/NAME to a script.
type home struct {
	fakerepo.Repo
	t        testing.TB
	exchange fakerepo.Repo
}

func newHome(tb testing.TB) home {
	tb.Helper()
	dir := fakerepo.TempDir(tb)
	exchange := filepath.Join(dir, exchangeName)
	if err := os.Mkdir(exchange, 0o700); err != nil {
		tb.Fatal(err)
	}
	return home{Repo: fakerepo.At(tb, dir), t: tb, exchange: fakerepo.At(tb, exchange)}
}

// Write writes files in the home, and shares them with scripts.
// It does not share settings, whose names begin with a dot, or the programs on PATH.
func (h home) Write(written files) {
	h.t.Helper()
	h.Repo.Write(written)
	for name := range written {
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "bin/") {
			h.share(name)
		}
	}
}

// share gives a file of the home a second name in the exchange, in place of any that a script has made there.
func (h home) share(name string) {
	h.t.Helper()
	shared := filepath.Join(h.exchange.Dir, name)
	if err := os.MkdirAll(filepath.Dir(shared), 0o700); err != nil {
		h.t.Fatal(err)
	}
	// A script that is running never finds the name missing.
	staged := shared + ".staged"
	if err := os.Link(filepath.Join(h.Dir, name), staged); err != nil {
		h.t.Fatal(err)
	}
	if err := os.Rename(staged, shared); err != nil {
		h.t.Fatal(err)
	}
	_ = os.Remove(staged) // a rename leaves it only where both names were of one file already
}

// Read returns the content of a file that a script or OpenSwarm has written, or "" if there is none.
func (h home) Read(name string) string {
	if exists(filepath.Join(h.exchange.Dir, name)) {
		return h.exchange.Read(name)
	}
	return h.Repo.Read(name)
}

// Has reports whether a script or OpenSwarm has made a file or folder.
func (h home) Has(name string) bool {
	return exists(filepath.Join(h.Dir, name)) || exists(filepath.Join(h.exchange.Dir, name))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Remove removes a file or folder, for OpenSwarm and scripts alike.
func (h home) Remove(name string) {
	h.t.Helper()
	for _, dir := range []string{h.Dir, h.exchange.Dir} {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			h.t.Fatal(err)
		}
	}
}
