package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/sqlitefile"
	"github.com/openswarm/openswarm/internal/workspace"
)

// CheckDatabaseExists returns a [*store.LostError] if a node has run in the data directory home, and there is no
// SQLite database there. Opening it would make an empty one.
func CheckDatabaseExists(home string) error {
	database, identity := filepath.Join(home, store.FileName), filepath.Join(home, identityFile)
	if isMissing(identity) || !isMissing(database) {
		return nil
	}
	remedy := "Put it back, or restore a backup"
	if rescued := database + sqlitefile.RescuedSuffix; !isMissing(rescued) {
		remedy = fmt.Sprintf("Rename %s, which was saved as it went, to %s", rescued, store.FileName)
	} else if presence.In(home).IsSite() {
		remedy = "Set database.url again, if the tasks are in PostgreSQL"
	}
	return &store.LostError{Text: fmt.Sprintf(
		"the database %s is gone, and an empty one would take every issue again. %s. To start afresh, move %s and %s away",
		database, remedy, identity, workspace.TaskDir(home, ""))}
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// checkData returns a [*store.LostError] if the node's database or data directory is gone.
func (n *Node) checkData() error {
	if err := n.engine.Store.CheckFile(); err != nil || presence.In(n.engine.Home).Alive(n.Member.ID) {
		return err
	}
	// Without its lock, the node is dead to the other processes, which would take its runs.
	return &store.LostError{Text: "the data directory " + n.engine.Home + ", or its folder nodes, has been deleted, " +
		"moved or replaced, so OpenSwarm has stopped; put it back or restore a backup, and start again"}
}

// awaitLoss returns the error of [Node.checkData] once there is one, or nil when ctx ends.
func (n *Node) awaitLoss(ctx context.Context) error {
	for ticks := time.Tick(cluster.WatchInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if err := n.checkData(); err != nil {
			return err
		}
	}
}
