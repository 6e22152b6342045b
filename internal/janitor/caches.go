package janitor

import (
	"context"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/cachedir"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// trimCaches keeps the build caches and the Code Registry's within retention.cacheMb.
func (j *Janitor) trimCaches(ctx context.Context) error {
	running, err := j.Engine.Store.TasksIn(ctx, task.Running)
	if err != nil {
		return err
	}
	home := j.Engine.Home
	bounds := cachedir.Bounds{
		MaxBytes: int64(j.Machine.Config().Retention.CacheMB) << 20, UsedSince: j.Engine.Now().Add(-unusedFor),
	}
	for i := range running { // between two of its processes, a run holds no lock on what its setup has downloaded
		bounds.Spared = append(bounds.Spared, workspace.CacheDir(home, running[i].Path))
	}
	return cachedir.Trim(ctx, bounds, filepath.Join(home, "caches"), filepath.Join(home, "registry"))
}
