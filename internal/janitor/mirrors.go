package janitor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// unusedFor is how long a mirror or a cache stays after its last use.
const unusedFor = 30 * 24 * time.Hour

// tidyMirrors repacks the mirrors of this data directory, and removes those that nothing needs. While a backup or
// another node is at them, it leaves them to the next period.
func (j *Janitor) tidyMirrors(ctx context.Context) error {
	lock := mirror.UpkeepLock(j.Engine.Home)
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer lock.Close()
	var failures []error
	for _, project := range mirror.All(j.Machine.Workspaces.Git, j.Engine.Home) {
		if err := j.tidyMirror(ctx, project); err != nil {
			failures = append(failures, fmt.Errorf("tidy %s: %w", project.Dir, err))
		}
	}
	return errors.Join(failures...)
}

func (j *Janitor) tidyMirror(ctx context.Context, project *mirror.Mirror) error {
	now := j.Engine.Now()
	isBorrowed := func() bool { return j.Machine.Workspaces.IsBorrowed(project) }
	if removed, err := project.RemoveIfUnused(ctx, now.Add(-unusedFor), isBorrowed); removed || err != nil {
		return err
	}
	return project.Tidy(ctx, now)
}
