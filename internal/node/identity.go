package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/workspace"
)

// identityFile, in the data directory, has the identity of the database whose tasks have their folders there.
const identityFile = "identity"

// claimFolders refuses a data directory with the folders of another database's tasks. Ids repeat from one database
// to the next, so a task would take over its namesake's folder, and destroy the work in it.
func claimFolders(ctx context.Context, e *engine.Engine) error {
	identity, err := e.Store.Identity(ctx)
	if err != nil {
		return fmt.Errorf("read the database's identity: %w", err)
	}
	path, ours := filepath.Join(e.Home, identityFile), strconv.FormatInt(identity, 10)
	theirs, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil || string(theirs) == ours:
		return err
	case len(workspace.TasksIn(e.Home)) > 0:
		return engine.Refuse("%s has the work of another database's tasks, which this one's would overwrite. "+
			"Go back to that database (`openswarm db copy` takes SQLite's tasks to PostgreSQL), or move that folder away",
			workspace.TaskDir(e.Home, ""))
	}
	return atomicfile.Write(path, []byte(ours))
}
