//go:build postgres

package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
)

func openShared(t *testing.T, url string) *Store {
	t.Helper()
	db, err := Open(t.Context(), t.TempDir(), Options{URL: url})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestASharedDatabaseIsMigratedOnlyForwardAndOnlyWhileNoNodeLives(t *testing.T) {
	t.Parallel()
	url := fakedatabase.Postgres(t)
	db := openShared(t, url)
	expectRefusal := func(want string) {
		t.Helper()
		if _, err := Open(t.Context(), t.TempDir(), Options{URL: url}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to say %q", err, want)
		}
	}
	join := func(name string) error {
		return db.Update(t.Context(), func(tx *Tx) error { return tx.AddNode(t.Context(), Node{ID: name, Name: name}) })
	}
	check(t, join("attic"))
	fakedatabase.Exec(t, url, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
	expectRefusal("newer OpenSwarm")
	if err := join("laptop"); err == nil || !strings.Contains(err.Error(), "upgrade this one") {
		t.Errorf("a node that slept through an upgrade got %v", err)
	}

	fakedatabase.Exec(t, url, `DELETE FROM goose_db_version WHERE version_id = 9999; DELETE FROM river_migration WHERE version = (SELECT max(version) FROM river_migration)`)
	expectRefusal("on attic is using it")
}

func TestASharedDatabaseWhoseSetUpWasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	url := fakedatabase.Postgres(t)
	openShared(t, url)
	fakedatabase.Exec(t, url, `CREATE INDEX tasks_by_words ON tasks (title)`)
	if left, err := One(t.Context(), openShared(t, url).Queries, Single[bool], `SELECT to_regclass('tasks_by_words') IS NOT NULL`); err != nil || left {
		t.Errorf("the index that refuses long titles is still there: %v", err)
	}
}

func TestALogReadsBackFromAnyOffset(t *testing.T) {
	t.Parallel()
	db, random := openShared(t, fakedatabase.Postgres(t)), rand.NewChaCha8([32]byte{})
	check(t, db.Update(t.Context(), func(tx *Tx) error { return tx.CreateTask(t.Context(), &Task{}) }))
	var whole []byte
	for _, size := range []int{1, 0, maxLogChunk, 3*maxLogChunk + 7, 100} {
		text := make([]byte, size)
		_, _ = random.Read(text)
		_, err := db.AppendLog(t.Context(), "T1", text)
		check(t, err)
		whole = append(whole, text...)
	}
	log, err := db.Log(t.Context(), "T1")
	check(t, err)
	for _, offset := range []int{0, 1, 2, maxLogChunk, maxLogChunk + 1, len(whole) - 1, len(whole)} {
		for _, length := range []int{1, maxLogChunk, len(whole)} {
			got := make([]byte, length)
			read, _ := io.ReadFull(io.NewSectionReader(log, int64(offset), int64(length)), got)
			if want := whole[offset:min(offset+length, len(whole))]; !bytes.Equal(got[:read], want) {
				t.Errorf("%d bytes from %d: got %d, which are not the %d that were stored", length, offset, read, len(want))
			}
		}
	}
}

func TestALostConnectionIsAnOutageAndABadRequestIsNot(t *testing.T) {
	t.Parallel()
	db := openShared(t, fakedatabase.Postgres(t))
	for statement, outage := range map[string]bool{`SELECT pg_terminate_backend(pg_backend_pid())`: true, `SELECT nonsense`: false} {
		err := db.Update(t.Context(), func(tx *Tx) error { return tx.Exec(t.Context(), statement) })
		if err == nil || errors.Is(err, ErrUnavailable) != outage {
			t.Errorf("%s: got %v", statement, err)
		}
	}
	check(t, db.Update(t.Context(), func(tx *Tx) error { return tx.CreateTask(t.Context(), &Task{}) }))
}

func TestAWriteGetsThroughWhenTheServerHasDroppedEveryConnection(t *testing.T) {
	t.Parallel()
	url := fakedatabase.Postgres(t)
	db := openShared(t, url)
	for range 5 {
		check(t, db.Update(t.Context(), func(tx *Tx) error { return tx.CreateTask(t.Context(), &Task{}) }))
		fakedatabase.Exec(t, url, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
		if _, err := db.Tasks(t.Context()); err != nil && !errors.Is(err, ErrUnavailable) {
			t.Errorf("a read failed with %v, which is not marked as an outage", err)
		}
	}
}

// It makes up rows for whatever tables there are, so that a new one is covered as it comes.
func TestACopyHasEveryRowOfEveryTable(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	source, target := openShared(t, ""), openShared(t, fakedatabase.Postgres(t))
	tables, err := All(ctx, target.Queries, Single[string], `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^(river|goose)_'`)
	check(t, err)
	_, err = source.db.ExecContext(ctx, `PRAGMA foreign_keys = OFF`) // each key is the row's number, so all hold in the end
	check(t, err)
	const rowsEach = 900
	for _, table := range tables {
		values, err := All(ctx, source.Queries, Single[string], `SELECT CASE type WHEN 'BOOLEAN' THEN 'n % 2' WHEN 'BYTEA' THEN 'randomblob(3)'
			WHEN 'DOUBLE PRECISION' THEN 'n / 8.0' WHEN 'TEXT' THEN '''é'' || n' ELSE 'n' END FROM pragma_table_info($1)`, table)
		check(t, err)
		_, err = source.db.ExecContext(ctx, fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
			INSERT INTO %s SELECT %s FROM numbers`, rowsEach, table, strings.Join(values, ", ")))
		check(t, err)
	}

	abandoned := errors.New("abandoned")
	if _, err := source.CopyTo(ctx, target, func(*Tx) error { return abandoned }); !errors.Is(err, abandoned) {
		t.Fatal(err)
	}
	copied, err := source.CopyTo(ctx, target, func(*Tx) error { return nil })
	if err != nil || copied != rowsEach*len(tables) {
		t.Fatalf("copied %d rows of %d tables: %v", copied, len(tables), err)
	}
	if _, err := target.db.ExecContext(ctx, `DELETE FROM counters WHERE name = 'commit'`); err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		if dump(t, source, table) != dump(t, target, table) {
			t.Errorf("the table %s differs", table)
		}
	}
}

func dump(t *testing.T, db *Store, table string) string {
	t.Helper()
	rows, err := db.db.QueryContext(t.Context(), `SELECT * FROM `+table)
	check(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	check(t, err)
	seen := map[string]bool{}
	for rows.Next() {
		texts, cells := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range texts {
			cells[i] = &texts[i]
		}
		check(t, rows.Scan(cells...))
		seen[strings.NewReplacer("{true ", "{1 ", "{false ", "{0 ").Replace(fmt.Sprint(texts))] = true
	}
	check(t, rows.Err())
	return fmt.Sprint(seen)
}
