package store

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// The queries here read a bounded part of the database, however large it is.

// FirstTasksIn returns up to limit tasks that have the status, in order of rank.
func (q Queries) FirstTasksIn(ctx context.Context, status task.Status, limit int) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE number IN
		(SELECT number FROM tasks WHERE status = $1 ORDER BY rank, number LIMIT $2) ORDER BY rank, number`, status, limit)
}

// CountRequests counts the tasks that wait for a person.
func (q Queries) CountRequests(ctx context.Context) (int, error) {
	return One(ctx, q, Single[int], `SELECT count(*) FROM tasks WHERE status IN ($1, $2)`,
		task.NeedsInput, task.AwaitingApproval)
}

// LatestTasks returns, newest first, up to limit tasks that came to a status by an event since the given time,
// and still have that status. It leaves out subtasks and replays.
func (q Queries) LatestTasks(
	ctx context.Context, status task.Status, by task.EventKind, since time.Time, limit int,
) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE status || '' = $1 AND parent || '' = '' AND `+isNoReplay+` AND id IN
		(SELECT task_id FROM events WHERE kind = $2 AND happened_at >= $3 ORDER BY happened_at DESC LIMIT $5)
		ORDER BY updated_at DESC LIMIT $4`, status, by, Millis(&since), limit, 10*limit)
}

// TasksWithWorktrees returns the tasks that may have a worktree, newest first.
func (q Queries) TasksWithWorktrees(ctx context.Context) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE id IN (SELECT task_id FROM removals
		UNION ALL SELECT id FROM tasks WHERE status IN ($1, $2, $3, $4, $5) AND details LIKE '%"baseCommit"%')
		ORDER BY number DESC`,
		task.AwaitingApproval, task.Queued, task.Running, task.Waiting, task.NeedsInput)
}

// NextEvents returns the first few events after the one with the given id.
func (q Queries) NextEvents(ctx context.Context, after int64, limit int) ([]task.Event, error) {
	return All(ctx, q, eventColumns, selectEvents+`WHERE id > $1 ORDER BY id LIMIT $2`, after, limit)
}

// CountEvents counts the events of a kind since the given time.
func (q Queries) CountEvents(ctx context.Context, kind task.EventKind, since time.Time) (int, error) {
	return One(ctx, q, Single[int], `SELECT count(*) FROM events WHERE kind = $1 AND happened_at >= $2`,
		kind, Millis(&since))
}

// FirstReviews counts the tasks that had their first verdict in a period.
type FirstReviews struct {
	All, Approved int
}

// FirstReviewsSince goes by the summaries with which the pair pipeline ends a review.
func (q Queries) FirstReviewsSince(ctx context.Context, since time.Time) (FirstReviews, error) {
	const verdicts = `stage = 'reviewer' AND kind = 'stage_finished'
	AND text NOT LIKE 'no verdict%' AND text NOT LIKE 'skipped%'`
	return One(ctx, q, func(r *FirstReviews) []any { return []any{&r.All, &r.Approved} },
		`SELECT count(*), count(CASE WHEN text = 'APPROVE' THEN 1 END) FROM events AS review WHERE `+verdicts+
			` AND happened_at >= $1
		AND NOT EXISTS (SELECT 1 FROM events WHERE `+verdicts+` AND task_id = review.task_id AND id < review.id)`,
		Millis(&since))
}

// CallSum is the calls that have a project, a role and a model in common.
type CallSum struct {
	Project, Role, Model string
	Calls                int
	Usage                agent.Usage
}

// SumCalls adds up the calls that ended at or after from, and before to.
func (q Queries) SumCalls(ctx context.Context, from, to time.Time) ([]CallSum, error) {
	return All(ctx, q, func(s *CallSum) []any {
		u := &s.Usage
		return []any{
			&s.Project, &s.Role, &s.Model, &s.Calls, &u.InputTokens, &u.CachedTokens, &u.OutputTokens, &u.CostUSD, &u.CostKnown,
			&u.CostEstimated,
		}
	}, `SELECT project, role, coalesce(nullif(model, ''), adapter), count(*),
			sum(input_tokens), sum(cached_tokens), sum(output_tokens), sum(cost_usd),
			count(CASE WHEN cost_known THEN 1 END) = count(*), count(CASE WHEN cost_estimated THEN 1 END) > 0
		FROM `+everyCall+` WHERE ended_at >= $1 AND ended_at < $2 GROUP BY 1, 2, 3`, Millis(&from), Millis(&to))
}

// OldestUnsettledEffect returns the time of the oldest event that has an unsettled effect, or the zero time.
func (q Queries) OldestUnsettledEffect(ctx context.Context) (time.Time, error) {
	return One(ctx, q, func(at *time.Time) []any { return []any{Millis(at)} },
		`SELECT coalesce((SELECT happened_at FROM events WHERE id = (SELECT min(event_id) FROM effects WHERE `+unsettled+
			`)), 0)`)
}
