// Package lessonstore holds the queries about lessons, and about the calls that propose them.
package lessonstore

import (
	"context"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/store"
)

const selectLessons = `SELECT number, path, details FROM lessons `

func lessonColumns(l *lesson.Lesson) []any { return []any{&l.Number, &l.Path, store.JSON(l)} }

// All returns the lessons of every project, oldest first.
func All(ctx context.Context, db store.Queries) ([]lesson.Lesson, error) {
	return store.All(ctx, db, lessonColumns, selectLessons+`ORDER BY number`)
}

// OfProject returns the lessons of the project at path, oldest first.
func OfProject(ctx context.Context, db store.Queries, path string) ([]lesson.Lesson, error) {
	return store.All(ctx, db, lessonColumns, selectLessons+`WHERE path = $1 ORDER BY number`, path)
}

// Find returns a lesson, or [store.ErrNotFound].
func Find(ctx context.Context, db store.Queries, number int64) (lesson.Lesson, error) {
	return store.One(ctx, db, lessonColumns, selectLessons+`WHERE number = $1`, number)
}

// Save stores a lesson. A new one gets its Number.
func Save(ctx context.Context, tx *store.Tx, l *lesson.Lesson) (err error) {
	if l.Number == 0 {
		l.Number, err = tx.Next(ctx, "lesson")
		if err != nil {
			return err
		}
	}
	return tx.Exec(ctx, `INSERT INTO lessons (number, path, details) VALUES ($1, $2, $3)
		ON CONFLICT (number) DO UPDATE SET path = $2, details = $3`, lessonColumns(l)...)
}

// Drop deletes a lesson.
func Drop(ctx context.Context, tx *store.Tx, number int64) error {
	return tx.Exec(ctx, `DELETE FROM lessons WHERE number = $1`, number)
}

// MoveProject gives the lessons of the project at one path to the project at another.
func MoveProject(ctx context.Context, tx *store.Tx, from, to string) error {
	return tx.Exec(ctx, `UPDATE lessons SET path = $2 WHERE path = $1`, from, to)
}
