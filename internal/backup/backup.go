// Package backup copies a data directory, and its database, while OpenSwarm uses them.
//
// The database is copied first, as of one moment. The files follow, so each task's are at least as
// new as its last committed stage: the state that a kill leaves, from which every run can go on.
// The copy is marked, so that it pauses its work when it is restored.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
)

// Backup describes a backup that has been written.
type Backup struct {
	Path string `json:"path"`
	// Database is the file in it that holds the database.
	Database string `json:"database"`
}

// Write makes the folder to, which is whole or absent whenever the process ends.
func Write(ctx context.Context, home string, cfg *config.Config, to string) (written Backup, err error) {
	home, to, err = resolve(home, to)
	if err != nil {
		return written, err
	}
	if _, err := os.Stat(filepath.Join(home, store.FileName)); cfg.Database.URL == "" &&
		errors.Is(err, fs.ErrNotExist) {
		return written, &config.Error{
			Problems: []string{
				"there is no database in " + home +
					"; check OPENSWARM_HOME or, if you have only chatted, copy that folder as it is",
			},
		}
	}
	draft, err := os.MkdirTemp(filepath.Dir(to), filepath.Base(to)+".partial-")
	if err != nil {
		return written, fmt.Errorf("%w; name a place where you may write", err)
	}
	defer os.RemoveAll(draft)

	written = Backup{Path: to, Database: store.FileName}
	if cfg.Database.URL == "" {
		err = store.BackUp(ctx, home, draft)
	} else {
		written.Database = dumpName
		err = store.WhileMarked(ctx, home, cfg.Database.URL, func() error {
			return dump(ctx, cfg, filepath.Join(draft, dumpName))
		})
	}
	if err != nil {
		return written, fmt.Errorf("copy the database: %w", cmp.Or(context.Cause(ctx), err))
	}
	if err := copyFiles(ctx, home, draft); err != nil {
		return written, fmt.Errorf("copy the data directory: %w", err)
	}
	return written, os.Rename(draft, to)
}

// resolve returns both paths without links, if a backup of the one can go to the other.
func resolve(home, to string) (realHome, realTo string, err error) {
	refuse := func(format string, args ...any) (string, string, error) {
		return "", "", &config.Error{Problems: []string{fmt.Sprintf(format, args...)}}
	}
	realHome, err = filepath.EvalSymlinks(home)
	if err != nil {
		return refuse("there is nothing to back up in %s; check OPENSWARM_HOME", home)
	}
	to, err = filepath.Abs(to)
	if err != nil {
		return "", "", err
	}
	if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
		return refuse("%s is taken; name a folder that does not exist yet", to)
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(to))
	if err != nil {
		return refuse("%s does not exist; make it first", filepath.Dir(to))
	}
	if inside, err := filepath.Rel(realHome, parent); err == nil && filepath.IsLocal(inside) {
		return refuse("%s is in the data directory, and would be lost with it; name a place outside", to)
	}
	return realHome, filepath.Join(parent, filepath.Base(to)), nil
}
