package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
)

// On a shared database an operation's snapshot is its folder. A node fetches it to go on
// with the operation, and for any other that refers to it.

// fetchedNote, in an operation's folder, has the digest of the parcel that it was made from.
const fetchedNote = ".fetched"

// staysBehind names scratch files, and the hidden ones that each launch writes anew.
func staysBehind(name string) bool {
	return name == squad.ScratchFolder || strings.HasPrefix(name, ".")
}

func (e *Engine) packFolder(ctx context.Context, id, site string) (*store.Snapshot, error) {
	parcel, err := workspace.PackFolder(ctx, squad.OperationDir(e.home, id), e.secrets, staysBehind)
	pinned := errors.Is(err, workspace.ErrParcelTooLarge)
	if err != nil && !pinned {
		return nil, fmt.Errorf("store the operation's folder: %w", err)
	}
	return &store.Snapshot{Whereabouts: store.Whereabouts{Site: site, Pinned: pinned}, Parcel: parcel}, nil
}

// fetchFolders brings the operation's own, and those that it refers to.
func (s *operationStage) fetchFolders(ctx context.Context) error {
	if !s.node.engine.store.Shared() {
		return nil
	}
	if !s.recovered {
		if err := s.fetchFolder(ctx, s.task.ID); err != nil {
			return err
		}
	}
	for _, id := range s.record.Public(s.task.Task).Referenced() {
		if err := s.fetchFolder(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *operationStage) fetchFolder(ctx context.Context, id string) error {
	db, dir := s.node.engine.store, squad.OperationDir(s.node.engine.home, id)
	switch files, err := db.Whereabouts(ctx, id); {
	case err != nil, files.Site == "", files.Site == db.Site():
		return err
	case files.Pinned:
		s.log.printf("The folder of %s stays on its machine, since %v.\n", id, workspace.ErrParcelTooLarge)
		return nil
	}
	if id != s.task.ID {
		lock, err := s.node.lockWorktree(ctx, id)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	parcel, err := db.Parcel(ctx, id)
	digest, note := fmt.Sprintf("%x", sha256.Sum256(parcel)), filepath.Join(dir, fetchedNote)
	// Another operation's agent may be reading one that is up to date.
	if known := harness.ReadInside(dir, fetchedNote, sha256.Size*2); err != nil || len(parcel) == 0 || (string(known) == digest && id != s.task.ID) {
		return err
	}
	s.log.printf("Fetching the folder of %s to %s.\n", id, s.node.name())
	if err := workspace.UnpackFolder(dir, parcel); err != nil {
		return err
	}
	return os.WriteFile(note, []byte(digest), 0o600)
}
