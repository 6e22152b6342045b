package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
)

// LookUpTask returns the task that a command names: by its id, or by its number, as 3 or #3 for T3.
// The error is a [*RefusalError] if there is no such task, or if an issue's task has that number too.
func LookUpTask(ctx context.Context, db store.Queries, name string) (store.Task, error) {
	t, err := db.Task(ctx, name)
	if !errors.Is(err, store.ErrNotFound) {
		return t, err
	}
	number := strings.TrimPrefix(name, "#")
	if strings.Trim(number, "0123456789.") != "" {
		return store.Task{}, UnknownTask(name)
	}
	t, err = db.Task(ctx, "T"+number)
	if errors.Is(err, store.ErrNotFound) {
		return store.Task{}, UnknownTask(name)
	}
	if err != nil {
		return store.Task{}, err
	}
	issue, err := db.IssueNumbered(ctx, number)
	if issue != "" {
		return store.Task{}, Refuse("%s may mean %s or %s; name the task by its id", name, t.ID, issue)
	}
	return t, err
}
