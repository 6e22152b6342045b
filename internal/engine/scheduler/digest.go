package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	maxDigestLines       = 10
	maxDigestPulls       = 5
	maxDigestTitleLength = 72
)

// sendDigest sends the digest if it is due: once, however many were missed.
func (r *round) sendDigest(ctx context.Context) error {
	tx, digest := r.tx, r.cfg.Autonomous.Digest
	saveState := func(state store.DigestState) error {
		if state == tx.Settings.Digest {
			return nil
		}
		tx.Settings.Digest = state
		return tx.SaveSettings(ctx, tx.Settings)
	}
	if !digest.Enabled {
		return saveState(store.DigestState{})
	}
	state := tx.Settings.Digest
	state.Since = cmp.Or(state.Since, tx.Now)
	due, err := NextFiring(store.Schedule{Cron: digest.Schedule, Timezone: digest.Timezone}, state.Since)
	if err != nil {
		return err
	}
	if due.After(tx.Now) {
		r.wakeAt(due)
		return saveState(state)
	}
	firstCovers := slices.MinFunc([]time.Time{state.Since, tx.Now.Add(-ratelimit.Day)}, time.Time.Compare)
	text, err := describePeriod(ctx, tx.Queries, cmp.Or(state.SentAt, firstCovers), tx.Now)
	if err != nil {
		return err
	}
	if err := saveState(store.DigestState{Since: tx.Now, SentAt: tx.Now}); err != nil {
		return err
	}
	return tx.Broadcast(ctx, task.EventDigest, text)
}

// describePeriod returns the text of a digest of all that has happened since the given time.
func describePeriod(ctx context.Context, db store.Queries, since, now time.Time) (string, error) {
	done, doneErr := db.TasksEndedSince(ctx, task.Succeeded, task.EventSucceeded, since)
	failed, failedErr := db.TasksEndedSince(ctx, task.Failed, task.EventFailed, since)
	waiting, waitingErr := db.TasksIn(ctx, task.NeedsInput, task.AwaitingApproval)
	calls, callsErr := db.AgentCallsSince(ctx, since)
	pulls, pullsErr := ownOpenPulls(ctx, db)
	if err := errors.Join(doneErr, failedErr, waitingErr, callsErr, pullsErr); err != nil {
		return "", err
	}
	spent := agent.Usage{CostKnown: true}
	for _, call := range calls {
		if call.ReservedUSD == 0 { // a call in progress is for the next digest
			spent = spent.Plus(call.Usage)
		}
	}
	lists := listTasks("Done", done) + listTasks("Failed", failed) + listTasks("Waiting for you", waiting)
	return lists + listPulls(pulls, now) + "Spent: " + spent.String(), nil
}

func listTasks(heading string, tasks []store.Task) string {
	var list strings.Builder
	fmt.Fprintf(&list, "%s: %d\n", heading, len(tasks))
	for _, t := range tasks[:min(len(tasks), maxDigestLines)] {
		title := markdown.Line(t.Title, maxDigestTitleLength)
		fmt.Fprintf(&list, "  %s %s (%s)\n", t.ID, title, cmp.Or(string(t.Code), t.PullRequestURL, t.Branch))
	}
	if more := len(tasks) - maxDigestLines; more > 0 {
		fmt.Fprintf(&list, "  and %d more\n", more)
	}
	return list.String()
}

// listPulls lists the pull requests that have been open longest. It returns "" if none is open.
func listPulls(pulls []prstate.Pull, now time.Time) string {
	if len(pulls) == 0 {
		return ""
	}
	slices.SortStableFunc(pulls, func(a, b prstate.Pull) int { return a.OpenedAt.Compare(b.OpenedAt) })
	var list strings.Builder
	fmt.Fprintf(&list, "Open pull requests, longest waiting first: %d\n", len(pulls))
	for _, pull := range pulls[:min(len(pulls), maxDigestPulls)] {
		fmt.Fprintf(&list, "  %s %s (%s)\n",
			pull.URL, markdown.Line(pull.Title, maxDigestTitleLength), describeAge(now.Sub(cmp.Or(pull.OpenedAt, now))))
	}
	return list.String()
}

func describeAge(age time.Duration) string {
	if age < 2*ratelimit.Day {
		return fmt.Sprintf("%d h", age/time.Hour)
	}
	return fmt.Sprintf("%d days", age/ratelimit.Day)
}
