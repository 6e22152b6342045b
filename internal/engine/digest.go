package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxDigestLines = 10

// sendDigest sends the digest if it is due: once, however many were missed.
func (a *admission) sendDigest(ctx context.Context) error {
	digest, state := a.node.Config().Autonomous.Digest, &a.settings.Digest
	if !digest.Enabled {
		if *state == (store.DigestState{}) {
			return nil
		}
		*state = store.DigestState{}
		return a.SaveSettings(ctx, a.settings)
	}
	if state.Since.IsZero() {
		state.Since = a.now
		if err := a.SaveSettings(ctx, a.settings); err != nil {
			return err
		}
	}
	due, err := NextFiring(digest.Schedule, digest.Timezone, state.Since)
	if a.wakeAt(due); err != nil || due.After(a.now) {
		return err
	}
	first := slices.MinFunc([]time.Time{state.Since, a.now.Add(-ratelimit.Day)}, time.Time.Compare)
	text, err := a.describeDay(ctx, cmp.Or(state.SentAt, first))
	if err != nil {
		return err
	}
	*state = store.DigestState{Since: a.now, SentAt: a.now}
	return errors.Join(a.SaveSettings(ctx, a.settings), a.tell(ctx, task.EventDigest, text))
}

func (c *change) describeDay(ctx context.Context, since time.Time) (string, error) {
	done, doneErr := c.TasksEndedSince(ctx, task.Succeeded, task.EventSucceeded, since)
	failed, failedErr := c.TasksEndedSince(ctx, task.Failed, task.EventFailed, since)
	waiting, waitingErr := c.TasksIn(ctx, task.NeedsInput, task.AwaitingApproval)
	calls, callsErr := c.AgentCallsSince(ctx, since)
	spent := agent.Usage{CostKnown: true}
	for _, call := range calls {
		if call.ReservedUSD == 0 { // one in progress is for the next digest
			spent = spent.Plus(call.Usage)
		}
	}
	text := listTasks("Done", done) + listTasks("Failed", failed) + listTasks("Waiting for you", waiting) + "Spent: " + spent.String()
	return text, errors.Join(doneErr, failedErr, waitingErr, callsErr)
}

func listTasks(heading string, tasks []store.Task) string {
	var list strings.Builder
	fmt.Fprintf(&list, "%s: %d\n", heading, len(tasks))
	for _, t := range tasks[:min(len(tasks), maxDigestLines)] {
		fmt.Fprintf(&list, "  %s %s (%s)\n", t.ID, markdown.Line(t.Title, maxSubjectLength), cmp.Or(string(t.Code), t.PullRequestURL, t.Branch))
	}
	if more := len(tasks) - maxDigestLines; more > 0 {
		fmt.Fprintf(&list, "  and %d more\n", more)
	}
	return list.String()
}
