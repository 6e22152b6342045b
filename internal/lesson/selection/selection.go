// Package selection is the one place that chooses the lessons for a task's agents.
package selection

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
)

// MaxBytes bounds the lessons in one prompt.
const MaxBytes = 4 << 10

// ForTask returns the accepted lessons of the task's project that its options allow and that fit the files at hand,
// within [MaxBytes]. While no file is known, any lesson may fit. filesAtHand is called only if a lesson depends on it.
func ForTask(
	ctx context.Context, db store.Queries, project config.Project, t *store.Task, filesAtHand func() ([]string, error),
) ([]lesson.Lesson, error) {
	if !project.HasLessons() || t.Options.NoLessons {
		return nil, nil
	}
	lessons, err := lessonstore.OfProject(ctx, db, t.Path)
	if err != nil {
		return nil, err
	}
	before := t.Options.LessonsBefore
	lessons = slices.DeleteFunc(lessons, func(l lesson.Lesson) bool {
		return !l.IsAccepted() || (!before.IsZero() && !l.Predates(before))
	})
	var files []string
	if slices.ContainsFunc(lessons, func(l lesson.Lesson) bool { return len(l.Paths) > 0 }) {
		files, err = filesAtHand()
		if err != nil {
			return nil, err
		}
	}
	if len(files) > 0 {
		lessons = slices.DeleteFunc(lessons, func(l lesson.Lesson) bool { return !l.Fits(files...) })
	}
	return withinSize(lessons, len(files) > 0), nil
}

// withinSize prefers the lessons whose paths fit or, while no file is known, those for the whole project.
// Among equals it prefers what was asked for most often, and then the newest.
func withinSize(lessons []lesson.Lesson, filesAreKnown bool) (chosen []lesson.Lesson) {
	rank := func(l lesson.Lesson) int {
		if hasPaths := len(l.Paths) > 0; hasPaths == filesAreKnown {
			return 0
		}
		return 1
	}
	slices.SortFunc(lessons, func(a, b lesson.Lesson) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(b.Sources), len(a.Sources)), cmp.Compare(b.Number, a.Number))
	})
	room := MaxBytes
	for _, l := range lessons {
		if size := len(l.Item()); size <= room {
			chosen, room = append(chosen, l), room-size
		}
	}
	return chosen
}
