package control

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/pkg/task"
)

// FilesAt returns the files that a person has named by their paths, or an [*InvalidError]. It stores nothing.
func FilesAt(paths []string) ([]attachment.Offer, error) {
	files, err := attachment.FromPaths(paths)
	return files, asInvalid(err)
}

// Attach stores a person's files, and returns text with them as its attachments, for a new task.
// Files that cannot be attached are an [*InvalidError].
func (s *Service) Attach(ctx context.Context, text task.Text, files []attachment.Offer) (task.Text, error) {
	kept, err := s.engine.Attachments().Keep(ctx, files)
	text.Attachments = kept
	return text, asInvalid(err)
}

func asInvalid(err error) error {
	if refused, ok := errors.AsType[*attachment.RefusedError](err); ok {
		return &InvalidError{Text: refused.Text}
	}
	return err
}
