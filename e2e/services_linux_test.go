package e2e_test

import (
	"path/filepath"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAProjectWhoseTestsNeedPostgreSQLPassesThroughServices(t *testing.T) {
	t.Parallel()
	program := "initdb"
	if debians, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program); len(debians) > 0 {
		program = debians[0]
	}
	w := newWorld(t)
	w.env = append(w.env, "PATH="+w.dir.Dir+"/bin:"+filepath.Dir(fakerepo.Need(t, program))+":/usr/bin:/bin")
	w.project("")
	w.repo.Commit(files{
		"postgres.sh": `#!/bin/sh -e
			rm -rf "$TMPDIR/db"
			initdb --no-sync --auth trust --username app "$TMPDIR/db"
			exec postgres -D "$TMPDIR/db" -k "$TMPDIR/db" -h "" -c fsync=off`,
		"query.sh": "#!/bin/sh\nexec psql -h \"$TMPDIR/db\" -U app -d postgres -Atc \"$1\"\n",
		".openswarm.yaml": `test: test "$(./query.sh "select $(cat answer.txt) = 6 * 7")" = t
services:
  - {name: db, run: ./postgres.sh, ready: pg_isready -h $TMPDIR/db}`,
	})
	w.script(script{worker: `./query.sh "select 40 + 2" >answer.txt`})
	w.becomeOrdinary() // PostgreSQL will not run as root
	w.confine(sandbox.Bubblewrap, "")

	done := w.run(task.Succeeded, "")
	w.contains(w.cli("diff", done.ID), "+42")
	w.contains(checksOf(done), "tests true")
	w.expectNoProcesses()
}
