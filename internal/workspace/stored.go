package workspace

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/proc"
)

// Stored reads the objects in a git directory. It writes nothing there, and does not
// fetch what a partial clone lacks.
type Stored struct {
	manager *Manager
	gitDir  string
}

// StoredIn returns a reader of the objects in gitDir.
func StoredIn(gitDir string, runner *proc.Runner) Stored {
	env := []string{"PATH=" + os.Getenv("PATH"), "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="}
	return Stored{manager: NewManager("", runner, env), gitDir: gitDir}
}

// Files lists the regular files at any depth of a tree, in the order of their paths.
func (s Stored) Files(ctx context.Context, tree string) ([]guard.File, error) {
	return s.manager.listTree(ctx, s.gitDir, tree, isRegular)
}

// Lacking returns the objects of a tree that a partial clone has left on its origin.
func (s Stored) Lacking(ctx context.Context, tree string) (map[string]bool, error) {
	listing, err := s.manager.git(ctx, onObjects(s.gitDir, "rev-list", "--objects", "--quiet", "--missing=print", tree))
	lacking := map[string]bool{}
	for id := range strings.FieldsSeq(listing) {
		lacking[strings.TrimPrefix(id, "?")] = true
	}
	return lacking, err
}

// ReadBlobs hands use each blob in turn, until it returns an error. Content is valid only
// during the call. To ask for a blob that is [Stored.Lacking] is an error.
func (s Stored) ReadBlobs(ctx context.Context, ids []string, maxBytes int, use func(Blob) error) error {
	batch := s.manager.openBlobs(ctx, s.gitDir, ids, maxBytes)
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

// HeadTree returns the tree that the checkout at path has committed, and the git directory that holds it.
func (m *Manager) HeadTree(ctx context.Context, path string) (gitDir, tree string, err error) {
	output, err := m.inCheckout(ctx, path, "rev-parse", "--absolute-git-dir", "--verify", "--quiet", "HEAD^{tree}")
	if answeredNo(err) {
		return "", "", &RefusedError{Reason: path + " has no commits yet; commit something first"}
	} else if err != nil {
		return "", "", refusal(ctx, err, "cannot read the repository at %s", path)
	}
	end := strings.LastIndexByte(output, '\n')
	if end < 0 {
		return "", "", errors.New("git rev-parse named no tree")
	}
	return output[:end], output[end+1:], nil
}
