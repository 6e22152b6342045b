package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store/migrations"
	"github.com/openswarm/openswarm/internal/store/sqlitefile"
	"github.com/openswarm/openswarm/pkg/task"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// created returns a closed database with one task, after running statement on it.
func created(t *testing.T, statement string) (home, path string) {
	t.Helper()
	home = filepath.Join(t.TempDir(), "odd ?#% name")
	check(t, os.Mkdir(home, 0o755))
	db, err := Open(t.Context(), home, Options{})
	check(t, err)
	check(t, db.Update(t.Context(), func(tx *Tx) error {
		if err := tx.CreateTask(t.Context(), &Task{Task: task.Task{Title: "kept"}}); err != nil {
			return err
		}
		return tx.Exec(t.Context(), statement)
	}))
	check(t, db.Close())
	return home, filepath.Join(home, FileName)
}

func TestLatestIsWhatTheMigrationsGive(t *testing.T) {
	t.Parallel()
	home, path := created(t, `SELECT 1`)
	db, err := sqlitefile.OpenForReading(path)
	check(t, err)
	defer db.Close()
	if found, err := migrations.Read(t.Context(), db); err != nil || found != migrations.Latest {
		t.Errorf("the migrations give %+v (%v), but Latest is %+v", found, err, migrations.Latest)
	}
	for file, want := range map[string]os.FileMode{home: 0o700, path: 0o600} {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v (%v), want the mode %v", file, info.Mode(), err, want)
		}
	}
}

func TestADatabaseThatCannotBeUsedIsLeftUntouched(t *testing.T) {
	t.Parallel()
	same := func(content []byte) []byte { return content }
	for name, c := range map[string]struct {
		statement string
		damage    func([]byte) []byte
		want      string
	}{
		"newer":          {`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`, same, "newer OpenSwarm"},
		"a newer queue":  {`INSERT INTO river_migration (line, version) VALUES ('main', 9999)`, same, "newer OpenSwarm"},
		"someone else's": {`DROP TABLE goose_db_version`, same, "cannot be read"},
		"empty":          {`SELECT 1`, func([]byte) []byte { return nil }, "cannot be read"},
		"not a database": {`SELECT 1`, func([]byte) []byte { return []byte(strings.Repeat("text ", 500)) }, "cannot be read"},
		"cut short":      {`SELECT 1`, func(content []byte) []byte { return content[:len(content)/2] }, "cannot be read"},
		"damaged near the end": {`SELECT 1`, func(content []byte) []byte {
			copy(content[len(content)-8192:], bytes.Repeat([]byte{0xff}, 8192))
			return content
		}, "cannot be read"},
	} {
		home, path := created(t, c.statement)
		content, err := os.ReadFile(path)
		check(t, err)
		content = c.damage(content)
		check(t, os.WriteFile(path, content, 0o600))

		if _, err := Open(t.Context(), home, Options{Verify: true}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want it to say %q", name, err, c.want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestNoMigrationRunsWhileAnotherNodeLives(t *testing.T) {
	t.Parallel()
	home, _ := created(t, `DELETE FROM river_migration WHERE version = (SELECT max(version) FROM river_migration)`)
	member, err := presence.In(home).Join(func() {})
	check(t, err)
	if _, err := Open(t.Context(), home, Options{}); err == nil || !strings.Contains(err.Error(), "stop that one first") {
		t.Errorf("got %v, want a refusal", err)
	}

	check(t, member.Leave())
	db, err := Open(t.Context(), home, Options{})
	check(t, err)
	defer db.Close()
	if kept, err := db.Task(t.Context(), "t1"); err != nil || kept.Title != "kept" {
		t.Errorf("after the migration, got %+v, %v", kept, err)
	}
}

func TestManyFirstUsesAtOnceShareOneDatabase(t *testing.T) {
	t.Parallel()
	home, opts := t.TempDir(), Options{URL: fakedatabase.URL(t)}
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			db, err := Open(t.Context(), home, opts)
			if err == nil {
				defer db.Close()
				err = db.Update(t.Context(), func(tx *Tx) error { return tx.CreateTask(t.Context(), &Task{}) })
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	db, err := Open(t.Context(), home, opts)
	check(t, err)
	defer db.Close()
	if tasks, err := db.Tasks(t.Context()); err != nil || len(tasks) != 6 || tasks[5].ID != "T6" {
		t.Errorf("got %d tasks, %v", len(tasks), err)
	}
}
