package learner

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/pkg/task"
)

// propose stores a proposal for the opener's project and tells people, unless it merges into a lesson that is there.
// The event belongs to no task, so that nothing which shows a task to an agent has the text.
func propose(ctx context.Context, tx *engine.Txn, opener *store.Task, proposal lesson.Lesson) error {
	known, err := lessonstore.OfProject(ctx, tx.Queries, opener.Path)
	if err != nil {
		return err
	}
	if twin := lesson.Twin(known, proposal); twin >= 0 {
		known[twin].Absorb(proposal)
		return lessonstore.Save(ctx, tx.Tx, &known[twin])
	}
	proposal.Path = opener.Path
	if err := lessonstore.Save(ctx, tx.Tx, &proposal); err != nil {
		return err
	}
	text := fmt.Sprintf("%s in %s, from %s:\n%s\nIt holds for %s.",
		proposal.ID(), opener.Project, proposal.Sources[0].Words(), proposal.Text, proposal.Scope())
	return tx.Broadcast(ctx, task.EventLessonProposed, text, proposal.Actions()...)
}
