package store

import (
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestEitherDatabaseTakesAnyText(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db, err := Open(ctx, t.TempDir(), Options{URL: fakedatabase.URL(t)})
	check(t, err)
	defer db.Close()
	var long strings.Builder
	for range 1000 {
		long.WriteString(rand.Text())
	}
	check(t, db.Update(ctx, func(tx *Tx) error {
		return errors.Join(
			tx.CreateTask(ctx, &Task{Task: task.Task{Title: "Éclair 100%_ " + long.String()}}),
			tx.CreateTask(ctx, &Task{Task: task.Task{Title: "Eclair 1000 \x00\xff"}}))
	}))
	for word, want := range map[string]int{"éclair": 2, "E\u0301CLAIR": 2, "CLAIR": 2, "0%_": 1} {
		if found, err := db.SearchTasks(ctx, TaskSearch{Words: []string{word}, Limit: 5}); err != nil || len(found) != want {
			t.Errorf("a search for %q found %d tasks (%v), want %d", word, len(found), err, want)
		}
	}
	if _, err := db.Task(ctx, "T\x00\xff"); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, want no such task", err)
	}
}
