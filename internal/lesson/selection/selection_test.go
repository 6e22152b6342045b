package selection_test

import (
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/lesson/selection"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/pkg/task"
)

func day(n int) time.Time { return time.Date(2026, time.March, n, 0, 0, 0, 0, time.UTC) }

// accepted returns a lesson of the project /a with a source on each of the days.
func accepted(text string, paths []string, days ...int) lesson.Lesson {
	l := lesson.Lesson{Path: "/a", Text: text, Paths: paths, AcceptedBy: "Ann"}
	for _, n := range days {
		l.Sources = append(l.Sources, lesson.Source{At: day(n)})
	}
	return l
}

func storeOf(t *testing.T, lessons ...lesson.Lesson) store.Queries {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir(), store.Options{URL: fakedatabase.URL(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	for _, l := range lessons {
		if err := db.Update(t.Context(), func(tx *store.Tx) error { return lessonstore.Save(t.Context(), tx, &l) }); err != nil {
			t.Fatal(err)
		}
	}
	return db.Queries
}

func choose(t *testing.T, db store.Queries, project config.Project, options store.RunOptions, files ...string) []lesson.Lesson {
	t.Helper()
	of := &store.Task{Task: task.Task{Path: "/a"}, Options: options}
	chosen, err := selection.ForTask(t.Context(), db, project, of, func() ([]string, error) { return files, nil })
	if err != nil {
		t.Fatal(err)
	}
	return chosen
}

func TestATaskGetsTheLessonsThatItsProjectOptionsAndFilesAllow(t *testing.T) {
	t.Parallel()
	db := storeOf(t,
		accepted("general", nil, 1), accepted("sql", []string{"*.sql"}, 2, 9), accepted("api", []string{"src/api/"}, 5),
		lesson.Lesson{Path: "/a", Text: "proposed"}, lesson.Lesson{Path: "/b", Text: "elsewhere", AcceptedBy: "Ann"})
	for name, c := range map[string]struct {
		project config.Project
		options store.RunOptions
		files   []string
		want    string
	}{
		"no file is known":      {want: "general sql api"},
		"a file fits":           {files: []string{"src/api/user.go"}, want: "api general"},
		"none fits":             {files: []string{"README.md"}, want: "general"},
		"the project has none":  {project: config.Project{Lessons: new(false)}},
		"the task has none":     {options: store.RunOptions{NoLessons: true}},
		"one source is later":   {options: store.RunOptions{LessonsBefore: day(6)}, want: "general api"},
		"a source is that very": {options: store.RunOptions{LessonsBefore: day(5)}, want: "general"},
	} {
		var texts []string
		for _, l := range choose(t, db, c.project, c.options, c.files...) {
			texts = append(texts, l.Text)
		}
		if got := strings.Join(texts, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheLessonsOfAPromptHaveAFixedSize(t *testing.T) {
	t.Parallel()
	lessons := []lesson.Lesson{accepted("said twice", nil, 1, 2)}
	for range 20 {
		lessons = append(lessons, accepted(strings.Repeat("x", lesson.MaxTextRunes), nil, 3))
	}
	chosen := choose(t, storeOf(t, lessons...), config.Project{}, store.RunOptions{})
	size := 0
	for _, l := range chosen {
		size += len(l.Item())
	}
	if size > selection.MaxBytes || size < selection.MaxBytes-2*lesson.MaxTextRunes || chosen[0].Text != "said twice" {
		t.Errorf("got %d bytes that begin with %q, want nearly %d and the repeated one first", size, chosen[0].Text, selection.MaxBytes)
	}
}
