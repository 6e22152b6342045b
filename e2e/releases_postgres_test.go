//go:build postgres

package e2e_test

import (
	"os/exec"
	"testing"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
)

func TestClusterOpensTheDatabaseOfEveryRelease(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(w *world, old release) {
		w.useDatabase(fakedatabase.Postgres(w.t))
		load := exec.CommandContext(w.t.Context(), "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", w.dir.Dir+"/"+releaseDump, w.database)
		if output, err := load.CombinedOutput(); err != nil {
			w.t.Fatalf("%v: %s", err, output)
		}
		w.on("new").expectAsLeft(old)
		w.expectToGoOn(old)
	})
}

func TestClusterTakesOverEveryTableAndFlowOfSQLite(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(w *world, old release) {
		target := fakedatabase.Postgres(w.t)
		w.cli("db", "copy", "--to", target)
		want := w.countRows()
		w.useDatabase(target)
		got := w.countRows()
		for table, rows := range want {
			if got[table] < rows {
				w.t.Errorf("%s has %d rows of %d", table, got[table], rows)
			}
		}
		w.on("new").expectAsLeft(old)
		w.expectToGoOn(old)
	})
}
