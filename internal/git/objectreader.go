package git

import (
	"context"
	"os"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/proc"
)

// ObjectReader reads the objects in a git directory. It writes nothing there, and does not
// fetch what a partial clone lacks.
type ObjectReader struct {
	runner *Runner
	gitDir string
}

// NewObjectReader returns a reader of the objects in gitDir.
func NewObjectReader(gitDir string, runner *proc.Runner) ObjectReader {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
	}
	return ObjectReader{runner: NewRunner(runner, env), gitDir: gitDir}
}

// Files lists the regular files at any depth of a tree, in the order of their paths.
func (s ObjectReader) Files(ctx context.Context, tree string) ([]guard.File, error) {
	return s.runner.ListTree(ctx, s.gitDir, tree, IsRegular)
}

// Missing returns the objects of a tree that a partial clone has left on its origin.
func (s ObjectReader) Missing(ctx context.Context, tree string) (map[string]bool, error) {
	listing, err := s.runner.Run(ctx, OnObjects(s.gitDir, "rev-list", "--objects", "--quiet", "--missing=print", tree))
	lacking := map[string]bool{}
	for id := range strings.FieldsSeq(listing) {
		lacking[strings.TrimPrefix(id, "?")] = true
	}
	return lacking, err
}

// ReadBlobs hands use each blob in turn, until it returns an error. Content is valid only
// during the call. To ask for a blob that is [ObjectReader.Missing] is an error.
func (s ObjectReader) ReadBlobs(ctx context.Context, ids []string, maxBytes int, use func(Blob) error) error {
	batch := s.runner.openBlobs(ctx, s.gitDir, ids, maxBytes)
	defer batch.close()
	for range ids {
		blob, err := batch.next()
		if err != nil {
			return err
		}
		if err := use(blob); err != nil {
			return err
		}
	}
	return nil
}
