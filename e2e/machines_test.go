package e2e_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/store"
)

// useDatabase takes the empty URL for SQLite.
func (w *world) useDatabase(url string) {
	w.database = url
	w.set("database", fmt.Sprintf("{url: %q}", url))
}

// openDatabase is for a test that goes behind OpenSwarm's back. The caller closes it.
func (w *world) openDatabase() *sql.DB {
	w.t.Helper()
	driver, address := "sqlite", "file:"+w.dir.Dir+"/.openswarm/"+store.FileName+"?_pragma=busy_timeout(60000)"
	if w.database != "" {
		driver, address = "pgx", w.database
	}
	db, err := sql.Open(driver, address)
	w.check(err)
	return db
}

// countRows counts the rows of each table that OpenSwarm's own migrations leave.
func (w *world) countRows() map[string]int {
	w.t.Helper()
	migrations, err := filepath.Glob("../internal/store/migrations/*.sql")
	w.check(err)
	counts := map[string]int{}
	for _, migration := range migrations {
		text, err := os.ReadFile(migration)
		w.check(err)
		for _, statement := range regexp.MustCompile(`(CREATE|DROP) TABLE (\w+)`).FindAllStringSubmatch(string(text), -1) {
			counts[statement[2]] = 0
			if statement[1] == "DROP" {
				delete(counts, statement[2])
			}
		}
	}
	db := w.openDatabase()
	defer db.Close()
	for table := range counts {
		var count int
		w.check(db.QueryRowContext(w.t.Context(), "SELECT count(*) FROM "+table).Scan(&count))
		counts[table] = count
	}
	return counts
}

// onSQLite is for a test that reaches into the data directory's own database or logs, or that breaks the config,
// without which no other database can be found.
func (w *world) onSQLite() *world {
	w.useDatabase("")
	return w
}

// asCluster has the world's machines share a database and a config. Its project has only an address.
func (w *world) asCluster(projectKeys string) *world {
	if w.database == "" {
		w.database = fakedatabase.Postgres(w.t)
	}
	w.set("database", fmt.Sprintf(`{url: "${DATABASE:-%s}"}`, w.database))
	w.set("node", `{name: "${MACHINE}", maxConcurrentTasks: "${SLOTS:-9}"}`)
	w.byAddress(projectKeys)
	return w.on("desk")
}

// byAddress makes the only project one without a checkout.
func (w *world) byAddress(keys string) {
	address := "file://" + strings.ReplaceAll(w.repo.Dir, " ", "%20")
	if w.github != nil {
		address = w.repo.Git("remote", "get-url", "origin")
	}
	w.set("projects", fmt.Sprintf("[{name: app, url: %q, %s}]", address, keys))
}

// on has all programs from now on run on the named machine: in its own data directory, with the given variables.
func (w *world) on(machine string, variables ...string) *world {
	w.env = slices.DeleteFunc(slices.Clone(w.env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"OPENSWARM_HOME", "OPENSWARM_CONFIG", "MACHINE", "DATABASE", "SLOTS"}, name)
	})
	w.env = append(w.env, "OPENSWARM_HOME="+w.dir.Dir+"/machines/"+machine, "OPENSWARM_CONFIG="+w.dir.Dir+"/.openswarm/config.yaml", "MACHINE="+machine)
	w.env = append(w.env, variables...)
	return w
}

// startOn starts a machine's daemon, and goes back to the desk, which has none.
func (w *world) startOn(machine string, variables ...string) *process {
	w.t.Helper()
	defer w.on("desk")
	return w.on(machine, variables...).start()
}

// addTo adds a task to a project that has only an address.
func (w *world) addTo(project, title string, flags ...string) string {
	w.t.Helper()
	return w.cli(append([]string{"task", "add", title, "--path", project}, flags...)...)
}
