package operation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/bundle"
)

// fetchedNote, in an operation's folder, has the digest of the bundle that the folder was made from.
const fetchedNote = ".fetched"

// staysBehind reports whether a name in an operation's folder is left out of its snapshot: scratch files, and the
// hidden ones that each launch writes anew.
func staysBehind(name string) bool {
	return name == squad.ScratchFolder || strings.HasPrefix(name, ".")
}

// PackFolder returns a snapshot of an operation's folder, taken at site.
func PackFolder(ctx context.Context, e *engine.Engine, id, site string) (*store.Snapshot, error) {
	packed, err := bundle.PackFolder(ctx, squad.OperationDir(e.Home, id), e.Secrets, staysBehind)
	pinned := errors.Is(err, bundle.ErrTooLarge)
	if err != nil && !pinned {
		return nil, fmt.Errorf("store the operation's folder: %w", err)
	}
	return &store.Snapshot{SnapshotLocation: store.SnapshotLocation{Site: site, Pinned: pinned}, Bundle: packed}, nil
}

// fetchFolder fetches the folder of the operation id, if that operation last ran on another machine.
// id names this operation or one that it refers to.
func (s *stage) fetchFolder(ctx context.Context, id string) error {
	db := s.Engine.Store
	files, err := db.SnapshotLocation(ctx, id)
	switch {
	case err != nil, files.Site == "", files.Site == db.Site():
		return err
	case files.Pinned:
		s.Log.Printf("The folder of %s stays on its machine, since %v.\n", id, bundle.ErrTooLarge)
		return nil
	}
	isOwn := id == s.Task.ID
	if !isOwn {
		lock, err := s.Machine.LockTask(ctx, id)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	packed, err := db.Bundle(ctx, id)
	if err != nil || len(packed) == 0 {
		return err
	}
	dir, digest := squad.OperationDir(s.Engine.Home, id), fmt.Sprintf("%x", sha256.Sum256(packed))
	if !isOwn && string(harness.ReadInside(dir, fetchedNote, sha256.Size*2)) == digest {
		return nil // it is up to date, and another operation's agent may be reading it
	}
	s.Log.Printf("Fetching the folder of %s to %s.\n", id, s.Member.Describe().Name)
	if err := bundle.UnpackFolder(dir, packed); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fetchedNote), []byte(digest), 0o600)
}

// restoreReports writes the stored report of each referenced operation into that operation's folder,
// in case the original folder has been deleted or cannot leave its machine.
func (s *stage) restoreReports(ctx context.Context) error {
	for _, id := range s.referenced() {
		path := filepath.Join(squad.OperationDir(s.Engine.Home, id), squad.ReportFile)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		report, err := s.Engine.Store.Report(ctx, id)
		if report != "" {
			err = atomicfile.Write(path, []byte(report))
		}
		if err != nil {
			return fmt.Errorf("restore the report of %s: %w", id, err)
		}
	}
	return nil
}
