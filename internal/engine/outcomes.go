package engine

import (
	"context"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// intake is what a process remembers between its heartbeats, so that it need not read the task of every open issue.
type intake struct {
	sync.Mutex
	last outcomes
}

// outcomes has what came of each candidate at a heartbeat, by its source and key.
type outcomes map[task.Source]map[string]outcome

func (all outcomes) put(candidate *runner.Candidate, result outcome) {
	if all[candidate.Source] == nil {
		all[candidate.Source] = map[string]outcome{}
	}
	all[candidate.Source][candidate.Key] = result
}

// outcome is how a heartbeat has left a candidate and its task.
type outcome struct {
	version  uint64
	standing store.Standing
	record   runner.Record
	verdict  verdict
}

// verdict is all of a decision that a task depends on.
type verdict struct {
	rank                  int
	project               runner.Project
	workflow, stack, text string
}

func verdictOf(candidate *runner.Candidate, decision runner.Decision) verdict {
	v := verdict{
		rank: decision.Rank, workflow: decision.Workflow, stack: strings.Join(candidate.Stack.Tasks, " "),
		text: decision.Reason.Text,
	}
	if decision.Project != nil {
		v.project = *decision.Project
	}
	return v
}

// standingOf returns what [store.Queries.UnfinishedFrom] has of t. That is nothing if t is nil or has succeeded.
func standingOf(t *store.Task) store.Standing {
	if t == nil || t.Status == task.Succeeded {
		return store.Standing{}
	}
	return store.Standing{SourceKey: t.SourceKey, Status: t.Status, UpdatedAt: t.UpdatedAt.UnixMilli()}
}

// recall completes each candidate's Record. It reports, at the same index, whether the candidate and its task are as
// the last heartbeat left them.
func (tx *Txn) recall(ctx context.Context, found Findings, last outcomes) (unchanged []bool, err error) {
	standings := map[task.Source]map[string]store.Standing{}
	for source, known := range last {
		unfinished, err := tx.UnfinishedFrom(ctx, source)
		if err != nil {
			return nil, err
		}
		standings[source] = make(map[string]store.Standing, len(known))
		for _, standing := range unfinished {
			standings[source][standing.SourceKey] = standing
		}
	}
	unchanged = make([]bool, len(found.Candidates))
	for i := range found.Candidates {
		candidate := &found.Candidates[i]
		was := last[candidate.Source][candidate.Key]
		unchanged[i] = candidate.Version != 0 && candidate.Version == was.version &&
			standings[candidate.Source][candidate.Key] == was.standing
		if unchanged[i] {
			candidate.Record = was.record
			continue
		}
		t, err := tx.taskOf(ctx, candidate)
		if err != nil {
			return nil, err
		}
		candidate.Record, err = tx.recordOf(ctx, t, candidate)
		if err != nil {
			return nil, err
		}
	}
	return unchanged, nil
}

// recordOf returns a candidate's Record, completed from its task, which may be nil.
func (tx *Txn) recordOf(ctx context.Context, t *store.Task, candidate *runner.Candidate) (_ runner.Record, err error) {
	record := candidate.Record
	if t == nil {
		return record, nil
	}
	record.TaskID, record.Status, record.Reason, record.RunOpen = t.ID, t.Status, t.Reason, t.Progress.RunID != 0
	if t.Status == task.Succeeded && record.Revived {
		record.Revived, err = tx.AsksForMore(ctx, t, candidate)
	}
	return record, err
}
