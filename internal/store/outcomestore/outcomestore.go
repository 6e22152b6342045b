// Package outcomestore holds the queries about what became of our pull requests.
package outcomestore

import (
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
)

// Record is an outcome as it is stored.
type Record struct {
	ID prstate.ID
	outcome.Outcome
	// ExamineAt is when to read the pull request's commits and reviews. It is zero once that is done.
	ExamineAt time.Time
	// MayRevert says that the base is still searched for a revert.
	MayRevert bool
}

const (
	columnNames   = `repository, number, ended_at, examine_at, may_revert, details`
	selectRecords = `SELECT ` + columnNames + ` FROM outcomes `
)

func columns(r *Record) []any {
	return []any{
		&r.ID.Repository, &r.ID.Number, store.Millis(&r.EndedAt), store.Millis(&r.ExamineAt), &r.MayRevert,
		store.JSON(&r.Outcome),
	}
}

// Save stores the one record that a pull request has.
func Save(ctx context.Context, tx *store.Tx, record Record) error {
	return tx.Exec(ctx, `INSERT INTO outcomes (`+columnNames+`) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (repository, number) DO UPDATE SET ended_at = $3, examine_at = $4, may_revert = $5, details = $6`,
		columns(&record)...)
}

// Drop forgets the outcome of a pull request that was reopened.
func Drop(ctx context.Context, tx *store.Tx, id prstate.ID) error {
	return tx.Exec(ctx, `DELETE FROM outcomes WHERE repository = $1 AND number = $2`, id.Repository, id.Number)
}

// Move gives an outcome the id that its pull request has since a rename, unless that id has an outcome already.
func Move(ctx context.Context, tx *store.Tx, from, to prstate.ID) error {
	err := tx.Exec(ctx, `UPDATE outcomes SET repository = $3, number = $4 WHERE repository = $1 AND number = $2
		AND NOT EXISTS (SELECT 1 FROM outcomes WHERE repository = $3 AND number = $4)`,
		from.Repository, from.Number, to.Repository, to.Number)
	if err != nil {
		return err
	}
	return Drop(ctx, tx, from)
}

// Find returns the record of a pull request, or the zero value.
func Find(ctx context.Context, db store.Queries, id prstate.ID) (Record, error) {
	return store.OrZero(store.One(ctx, db, columns,
		selectRecords+`WHERE repository = $1 AND number = $2`, id.Repository, id.Number))
}

// NextToExamine returns the record with the earliest ExamineAt, or the zero value if none has one.
func NextToExamine(ctx context.Context, db store.Queries) (Record, error) {
	return store.OrZero(store.One(ctx, db, columns, selectRecords+`WHERE examine_at <> 0 ORDER BY examine_at LIMIT 1`))
}

// ThatMayRevert returns the records whose base is still searched for a revert, oldest first.
func ThatMayRevert(ctx context.Context, db store.Queries) ([]Record, error) {
	return store.All(ctx, db, columns, selectRecords+`WHERE may_revert ORDER BY ended_at`)
}

// Ended is a pull request of ours that has ended.
type Ended struct {
	Record
	Memory prstate.Memory
}

// EndedSince returns our pull requests that ended at or after since, newest first.
func EndedSince(ctx context.Context, db store.Queries, since time.Time) ([]Ended, error) {
	recorded, err := store.All(ctx, db, func(e *Ended) []any { return append(columns(&e.Record), store.JSON(&e.Memory)) },
		`SELECT `+columnNames+`, memory FROM outcomes JOIN pulls USING (repository, number) WHERE ended_at >= $1`,
		store.Millis(&since))
	if err != nil {
		return nil, err
	}
	unrecorded, err := unrecordedSince(ctx, db, since)
	all := slices.Concat(recorded, unrecorded)
	slices.SortFunc(all, func(a, b Ended) int { return b.EndedAt.Compare(a.EndedAt) })
	return all, err
}

// unrecordedSince returns the pull requests that ended under an earlier release. That stored whether each was merged,
// and an event that tells when. It did not store the last head, so nothing else is known.
func unrecordedSince(ctx context.Context, db store.Queries, since time.Time) ([]Ended, error) {
	pulls, err := store.All(ctx, db,
		func(p *prstate.Pull) []any { return []any{&p.Repository, &p.Number, &p.State, store.JSON(&p.Memory)} },
		`SELECT repository, number, state, memory FROM pulls WHERE state IN ($1, $2) AND memory LIKE '%"openedBy":%'
		AND NOT EXISTS (SELECT 1 FROM outcomes WHERE repository = pulls.repository AND number = pulls.number)`,
		prstate.Merged, prstate.Closed)
	if err != nil || len(pulls) == 0 {
		return nil, err
	}
	endings, err := endingsSince(ctx, db, since)
	var found []Ended
	for _, pull := range pulls {
		endedAt, inPeriod := endings[pull.OpenedBy]
		if !inPeriod {
			continue
		}
		known := outcome.Outcome{EndedAt: endedAt, Fate: outcome.Merged}
		if pull.State == prstate.Closed {
			known.Fate = outcome.Closed
		}
		found = append(found, Ended{Record: Record{ID: pull.ID, Outcome: known}, Memory: pull.Memory})
	}
	return found, err
}

// endingsSince returns, by the task that opened it, when a pull request was last seen to end.
func endingsSince(ctx context.Context, db store.Queries, since time.Time) (map[string]time.Time, error) {
	type ending struct {
		taskID string
		at     time.Time
	}
	rows, err := store.All(ctx, db, func(e *ending) []any { return []any{&e.taskID, store.Millis(&e.at)} },
		`SELECT task_id, max(happened_at) FROM events WHERE kind IN ('pr_merged', 'pr_closed') AND happened_at >= $1
		GROUP BY task_id`, store.Millis(&since))
	endings := map[string]time.Time{}
	for _, row := range rows {
		endings[row.taskID] = row.at
	}
	return endings, err
}
