package engine

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// OverlapHold returns why t must not run beside a running task that concerns the same file, or the zero reason.
func (tx *Txn) OverlapHold(ctx context.Context, t *store.Task) (task.Reason, error) {
	if len(t.Progress.TopFiles) == 0 || t.Progress.Publishing {
		return task.Reason{}, nil
	}
	running, err := tx.TasksIn(ctx, task.Running)
	if err != nil {
		return task.Reason{}, err
	}
	for i := range running {
		other := &running[i]
		if other.ID == t.ID || other.Path != t.Path {
			continue
		}
		for _, file := range t.Progress.TopFiles {
			if slices.Contains(other.Progress.TopFiles, file) {
				return task.Reasonf(task.ReasonOverlap,
					"It concerns %q, and so does %s, which is running. It starts when that stops.", file, other.ID), nil
			}
		}
	}
	return task.Reason{}, nil
}
