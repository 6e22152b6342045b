// Package queue is OpenSwarm's use of River: the kinds of job, their insertion within a transaction, and the
// [Consumer] that works them in a node. The names and arguments of jobs are stored, so they never change.
package queue

import (
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/openswarm/openswarm/internal/store"
)

// RunArgs name the run that a job drives, until the run ends or has to wait. The job goes to the queue of the node
// that admitted it, since worktrees are local.
type RunArgs struct {
	Task  string `json:"task"`
	Epoch int64  `json:"epoch"`
}

// Kind implements [river.JobArgs].
func (RunArgs) Kind() string { return "run" }

// DeliverArgs are the arguments of a job that delivers, in order, the effects of one task for one destination.
type DeliverArgs struct {
	// Task is empty for the effects of events about OpenSwarm as a whole.
	Task        string            `json:"task"`
	Destination store.Destination `json:"destination"`
}

// Kind implements [river.JobArgs].
func (DeliverArgs) Kind() string { return "deliver" }

// InsertOpts makes the job unique, which is what keeps its effects in order.
func (a DeliverArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: ForDestination(a.Destination), UniqueOpts: oneAtATime()}
}

// ForDestination names the queue of a destination's deliveries.
func ForDestination(to store.Destination) string { return "outbox_" + string(to) }

// unfinished are the states of a job that is yet to end.
var unfinished = []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable,
	rivertype.JobStateRunning, rivertype.JobStateScheduled,
}

// oneAtATime skips the insertion of a job while its queue has an unfinished one with the same arguments.
func oneAtATime() river.UniqueOpts {
	return river.UniqueOpts{ByArgs: true, ByQueue: true, ByState: unfinished}
}

// Upkeep names the queue of [UpkeepArgs].
const Upkeep = "upkeep"

// UpkeepArgs are the arguments of a periodic job,
// which gives a chore to each node that has a data directory to look after.
type UpkeepArgs struct {
	Chore string `json:"chore"`
}

// Kind implements [river.JobArgs].
func (UpkeepArgs) Kind() string { return "upkeep" }

// InsertOpts keeps the jobs from piling up while no node takes them.
func (UpkeepArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: Upkeep, MaxAttempts: 1, UniqueOpts: oneAtATime()}
}

// ChoreArgs name a chore for one node.
type ChoreArgs struct {
	Chore string `json:"chore"`
	Node  string `json:"node"`
}

// Kind implements [river.JobArgs].
func (ChoreArgs) Kind() string { return "chore" }

// InsertOpts allows one attempt, since the next period brings another.
func (a ChoreArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: a.Node, MaxAttempts: 1}
}

// Owner returns the node that last took a job, or "" if none has.
func Owner(job *rivertype.JobRow) string {
	if len(job.AttemptedBy) == 0 {
		return ""
	}
	return job.AttemptedBy[len(job.AttemptedBy)-1]
}
