package overview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxSearchLength = 200

// Search selects tasks. A zero field matches every task.
type Search struct {
	// Text has words that must all be in a task's id, project or title.
	Text   string
	Status task.Status
	// Project is a project's whole name.
	Project string
	// Before is the last task of the previous page.
	Before string
	Limit  int
}

// TaskPage is some tasks, newest first.
type TaskPage struct {
	Tasks []task.Task
	// Next is the Before of the next page, if there is one.
	Next string
}

func (s Search) check() error {
	switch {
	case utf8.RuneCountInString(s.Text) > maxSearchLength:
		return control.Invalid("a search has up to %d characters; shorten it", maxSearchLength)
	case s.Status != "" && !slices.Contains(control.Statuses(), s.Status):
		return control.Invalid("%q is no status; use one of %s", s.Status, control.Statuses())
	}
	return nil
}

func (s Search) query(limit int) store.TaskSearch {
	return store.TaskSearch{Words: strings.Fields(s.Text), Status: s.Status, Project: s.Project, Limit: limit}
}

// AllMatches returns every task that matches, oldest first. It ignores Before and Limit.
func (s Service) AllMatches(ctx context.Context, search Search) ([]task.Task, error) {
	if err := search.check(); err != nil {
		return nil, err
	}
	found, err := s.core.Store().SearchTasks(ctx, search.query(math.MaxInt))
	slices.Reverse(found)
	return s.core.Views(found), err
}

// History returns a page of the tasks that match.
func (s Service) History(ctx context.Context, search Search) (TaskPage, error) {
	limit := cmp.Or(search.Limit, control.DefaultPageSize)
	if limit < 1 || limit > control.MaxPageSize {
		return TaskPage{}, control.Invalid("a page has from 1 to %d tasks", control.MaxPageSize)
	}
	if err := search.check(); err != nil {
		return TaskPage{}, err
	}
	query := search.query(limit + 1)
	if search.Before != "" {
		last, err := s.core.Store().Task(ctx, search.Before)
		if errors.Is(err, store.ErrNotFound) {
			return TaskPage{}, &control.InvalidError{
				Text: fmt.Sprintf("%q is no task; before takes the last one of the previous page", search.Before),
			}
		} else if err != nil {
			return TaskPage{}, err
		}
		query.Before = last.Number
	}
	found, err := s.core.Store().SearchTasks(ctx, query)
	if len(found) <= limit {
		return TaskPage{Tasks: s.core.Views(found)}, err
	}
	return TaskPage{Tasks: s.core.Views(found[:limit]), Next: found[limit-1].ID}, err
}

// EventsOf returns a task's events after the one with the given id.
func (s Service) EventsOf(ctx context.Context, id string, after int64) ([]task.Event, error) {
	t, err := s.core.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	events, err := s.core.Store().EventsOf(ctx, t.ID, after)
	return append([]task.Event{}, events...), err
}

// NextEvents returns some of the events after the one with the given id, and none only if there are no more.
func (s Service) NextEvents(ctx context.Context, after int64) ([]task.Event, error) {
	return s.core.Store().NextEvents(ctx, after, control.MaxPageSize)
}

// LastEventID returns the id of the newest event, or 0.
func (s Service) LastEventID(ctx context.Context) (int64, error) {
	return s.core.Store().LastEventID(ctx)
}

// UndeliveredSince returns when the oldest write that waits for a service was queued, or the zero time.
func (s Service) UndeliveredSince(ctx context.Context) (time.Time, error) {
	return s.core.Store().OldestUnsettledEffect(ctx)
}
