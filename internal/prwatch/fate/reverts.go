package fate

import (
	"context"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/store/outcomestore"
	"github.com/openswarm/openswarm/internal/workspace/pullhistory"
	"github.com/openswarm/openswarm/pkg/task"
)

// searchFor is how long after its merge a base that cannot be fetched is still tried.
const searchFor = 2 * outcome.RevertWindow

// base is a branch into which pull requests were merged.
type base struct {
	repository, path, branch string
}

// searchForReverts fetches each base once, however many pull requests were merged into it.
func (r Recorder) searchForReverts(ctx context.Context) {
	merges, err := r.mergesByBase(ctx)
	r.warn(ctx, "cannot search for reverts", err)
	for into, merged := range merges {
		r.warn(ctx, "cannot search "+into.branch+" of "+into.repository+" for reverts", r.searchBase(ctx, into, merged))
	}
}

// mergesByBase returns the merges that may yet be reverted, oldest first.
func (r Recorder) mergesByBase(ctx context.Context) (map[base][]outcomestore.Ended, error) {
	records, err := outcomestore.ThatMayRevert(ctx, r.Engine.Store.Queries)
	if err != nil {
		return nil, err
	}
	merges := map[base][]outcomestore.Ended{}
	for _, record := range records {
		pull, err := r.Engine.Store.Pull(ctx, record.ID)
		if err != nil {
			return nil, err
		}
		into := base{repository: pull.Repository, path: pull.Path, branch: pull.Base}
		merges[into] = append(merges[into], outcomestore.Ended{Record: record, Memory: pull.Memory})
	}
	return merges, nil
}

func (r Recorder) searchBase(ctx context.Context, into base, merges []outcomestore.Ended) error {
	began := r.Engine.Now()
	log, logErr := r.logOf(ctx, into, merges[0].EndedAt)
	for _, merged := range merges {
		until := merged.EndedAt.Add(outcome.RevertWindow)
		revert := log.RevertOf(pullhistory.Merge{
			Repository: into.repository, Number: merged.ID.Number,
			Commit: merged.MergeCommit, Published: merged.Memory.History.Published, Until: until,
		})
		stayed := logErr == nil && revert == "" && began.After(until)
		if revert == "" && !stayed && began.Sub(merged.EndedAt) < searchFor {
			continue
		}
		if err := r.endSearch(ctx, merged, revert, stayed); err != nil {
			return err
		}
	}
	return logErr
}

func (r Recorder) logOf(ctx context.Context, into base, since time.Time) (pullhistory.Log, error) {
	repository, err := r.Hosts.Named(into.repository)
	if err != nil {
		return nil, err
	}
	history, err := r.history(ctx, repository, into.path)
	if err != nil {
		return nil, err
	}
	return history.Log(ctx, into.branch, since)
}

// endSearch stores the result of the search for one pull request's revert, and tells people of a revert.
func (r Recorder) endSearch(ctx context.Context, merged outcomestore.Ended, revert string, stayed bool) error {
	return r.edit(ctx, merged.Record, func(tx *engine.Txn, current *outcomestore.Record) error {
		if !current.MayRevert {
			return nil
		}
		current.MayRevert, current.Revert, current.Stayed = false, revert, stayed
		if revert == "" {
			return nil
		}
		opener, err := tx.Task(ctx, merged.Memory.OpenedBy)
		if err != nil {
			return err
		}
		return tx.Record(ctx, &opener, task.EventReverted, fmt.Sprintf("%s was reverted by %.12s.", merged.Memory.URL, revert),
			task.FollowUp.To("have it done another way", opener.ID).WithText())
	})
}
