package lessons

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
)

// find returns the lesson that an id or a ref names, and the revision that a ref names.
func find(ctx context.Context, db store.Queries, ref string) (found lesson.Lesson, revision int, err error) {
	number, revision, ok := lesson.ParseRef(ref)
	if !ok {
		return found, 0, control.Invalid("%.40q names no lesson; write an id such as L3", ref)
	}
	found, err = lessonstore.Find(ctx, db, number)
	if errors.Is(err, store.ErrNotFound) {
		err = control.Refuse("there is no lesson L%d; it may have been removed, or merged into another", number)
	}
	return found, revision, err
}

// change applies an order to a lesson in one transaction. named is the revision in ref, or 0.
func (s Service) change(
	ctx context.Context, ref string, apply func(tx *engine.Txn, l *lesson.Lesson, named int) error,
) (Lesson, error) {
	var changed lesson.Lesson
	err := s.core.Engine().Update(ctx, func(tx *engine.Txn) error {
		found, named, err := find(ctx, tx.Queries, ref)
		if err != nil {
			return err
		}
		changed = found
		return apply(tx, &changed, named)
	})
	return s.view(changed), err
}

func hasChanged(l *lesson.Lesson) error {
	return &engine.RefusalError{
		Text:    l.ID() + " has changed, and is now " + l.Ref() + ". It holds for " + l.Scope() + ", and reads: " + l.Text,
		Actions: l.Actions(),
	}
}

// Accept puts a lesson into effect, provided that it still reads as ref says. A bare id means the text as it was proposed.
func (s Service) Accept(ctx context.Context, ref, by string) (Lesson, error) {
	return s.change(ctx, ref, func(tx *engine.Txn, l *lesson.Lesson, named int) error {
		if l.IsAccepted() && named == 0 {
			return nil
		}
		if cmp.Or(named, 1) != l.Revision {
			return hasChanged(l)
		}
		l.AcceptedBy = cmp.Or(l.AcceptedBy, tx.Secrets.Clean(by))
		return saveWithoutDuplicates(ctx, tx, l)
	})
}

// Edit is a change to a lesson. A field that is nil stays as it is.
type Edit struct {
	Text *string `json:"text"`
	// Paths is empty for the whole project.
	Paths *[]string `json:"paths"`
}

// Edit changes a lesson, and leaves its status as it is. If ref names a revision, the lesson must still be at that.
func (s Service) Edit(ctx context.Context, ref string, edit Edit) (Lesson, error) {
	if edit.Text == nil && edit.Paths == nil {
		return Lesson{}, control.Invalid("give the lesson a new text, new paths or both")
	}
	return s.change(ctx, ref, func(tx *engine.Txn, l *lesson.Lesson, named int) error {
		if named != 0 && named != l.Revision {
			return hasChanged(l)
		}
		text, paths := l.Text, l.Paths
		var textErr, pathsErr error
		if edit.Text != nil {
			text, textErr = lesson.CleanText(tx.Secrets, *edit.Text)
		}
		if edit.Paths != nil {
			paths, pathsErr = lesson.CleanPaths(tx.Secrets, *edit.Paths)
		}
		if err := cmp.Or(textErr, pathsErr); err != nil {
			return control.Invalid("%v", err)
		}
		if text != l.Text || !slices.Equal(paths, l.Paths) {
			l.Text, l.Paths, l.Revision = text, paths, l.Revision+1
		}
		return saveWithoutDuplicates(ctx, tx, l)
	})
}

// saveWithoutDuplicates stores a lesson, into which the project's others merge that have its status and say the same.
func saveWithoutDuplicates(ctx context.Context, tx *engine.Txn, l *lesson.Lesson) error {
	others, err := lessonstore.OfProject(ctx, tx.Queries, l.Path)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.Number == l.Number || other.IsAccepted() != l.IsAccepted() || !other.SaysTheSame(*l) {
			continue
		}
		l.Absorb(other)
		if err := lessonstore.Drop(ctx, tx.Tx, other.Number); err != nil {
			return err
		}
	}
	return lessonstore.Save(ctx, tx.Tx, l)
}

// Remove deletes a lesson, and returns it as it was.
func (s Service) Remove(ctx context.Context, id string) (Lesson, error) {
	removed, err := s.change(ctx, id, func(tx *engine.Txn, l *lesson.Lesson, _ int) error {
		return lessonstore.Drop(ctx, tx.Tx, l.Number)
	})
	removed.Actions = nil
	return removed, err
}
