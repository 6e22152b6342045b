package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/workspace"
)

// identityFile, in the data directory, has the identity of the database whose tasks have their folders there.
const identityFile = "identity"

// claimFolders refuses those of another database. Ids repeat from one to the next,
// so a task would take over its namesake's folder, and destroy the work in it.
func (e *Engine) claimFolders(ctx context.Context) error {
	identity, err := e.store.Identity(ctx)
	if err != nil {
		return fmt.Errorf("read the database's identity: %w", err)
	}
	path, ours := filepath.Join(e.home, identityFile), strconv.FormatInt(identity, 10)
	switch theirs, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil || string(theirs) == ours:
		return err
	case len(workspace.TasksIn(e.home)) > 0:
		return refuse("%s has the work of another database's tasks, which this one's would overwrite. Go back to that database "+
			"(`openswarm db copy` takes SQLite's tasks to PostgreSQL), or move that folder away", workspace.TaskDir(e.home, ""))
	}
	return atomicfile.Write(path, []byte(ours))
}
