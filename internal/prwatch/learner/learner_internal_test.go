package learner

import (
	"errors"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestOnlyAFailureThatPassesPostponesTheCall(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for name, c := range map[string]struct {
		err   error
		wait  time.Duration
		tries int
	}{
		"a reply":           {},
		"a failed turn":     {err: &agent.Failure{Kind: agent.FailedWork}},
		"a bad reply":       {err: errors.New("unreadable")},
		"the task's budget": {err: flow.NeedsPerson(task.ReasonTaskBudget, "Spent.")},
		"its cap":           {err: &flow.StageError{Recovery: flow.RetryNow}},
		"the daily budget":  {err: &flow.StageError{Recovery: flow.Requeue, Reason: task.Reason{Until: now.Add(time.Hour)}}, wait: time.Hour},
		"a reserved budget": {err: &flow.StageError{Recovery: flow.Requeue}, wait: recheckInterval},
		"an outage":         {err: &flow.StageError{Cause: &agent.Failure{Kind: agent.Outage}}, wait: afterOutage, tries: 1},
	} {
		later, mayWork := postponed(lessonstore.Call{DueAt: now, Tries: 1}, c.err, now)
		if mayWork != (c.wait > 0) || (mayWork && (later.DueAt.Sub(now) != c.wait || later.Tries != c.tries)) {
			t.Errorf("%s: got %+v and %t, want a wait of %s and %d tries", name, later, mayWork, c.wait, c.tries)
		}
	}
}
