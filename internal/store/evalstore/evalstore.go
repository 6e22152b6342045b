// Package evalstore has the queries for evals, their cases and their replays.
package evalstore

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Eval is one use of `eval run`.
type Eval struct {
	ID            string
	Number        int64
	Project, Path string
	CreatedAt     time.Time
	Details
}

// Details are the parts of an eval that no query looks into.
type Details struct {
	Arms    []config.Arm `json:"arms"`
	Repeats int          `json:"repeats"`
	// BudgetUSD is zero for an eval that has no budget of its own.
	BudgetUSD float64  `json:"budgetUsd,omitempty"`
	Caveats   []string `json:"caveats,omitempty"`
	// Digest stands for its cases, arms and repeats, so that asking for the same again goes on with it.
	Digest string `json:"digest"`
}

const selectEvals = `SELECT id, number, project, path, created_at, details FROM evals `

func evalColumns(e *Eval) []any {
	return []any{&e.ID, &e.Number, &e.Project, &e.Path, store.Millis(&e.CreatedAt), store.JSON(&e.Details)}
}

// Save stores an eval. A new one gets the next of E1, E2, ….
func Save(ctx context.Context, tx *store.Tx, e *Eval) (err error) {
	if e.ID == "" {
		e.Number, err = tx.Next(ctx, "eval")
		e.ID = fmt.Sprintf("E%d", e.Number)
	}
	if err != nil {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO evals (id, number, project, path, created_at, details) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET details = excluded.details`, evalColumns(e)...)
}

// Get returns the eval with the given id, in any letter case.
func Get(ctx context.Context, q store.Queries, id string) (Eval, error) {
	return store.One(ctx, q, evalColumns, selectEvals+`WHERE id = $1`, strings.ToUpper(id))
}

// Latest returns up to limit evals, newest first.
func Latest(ctx context.Context, q store.Queries, limit int) ([]Eval, error) {
	return store.All(ctx, q, evalColumns, selectEvals+`ORDER BY number DESC LIMIT $1`, limit)
}

// Case is a case as an eval has it. Its Base is a whole commit id.
type Case struct {
	eval.Case
	BaseTime time.Time `json:"baseTime"`
	// Site is set if only that machine has the base.
	Site string `json:"site,omitempty"`
}

// AddCase stores a case at a position, with the tests that no agent may see.
func AddCase(ctx context.Context, tx *store.Tx, evalID string, position int, c Case, hidden eval.Change) error {
	return tx.Exec(ctx, `INSERT INTO eval_cases (eval_id, id, position, details, hidden_tests) VALUES ($1, $2, $3, $4, $5)`,
		evalID, c.ID, position, store.JSON(&c), store.JSON(&hidden))
}

// Cases returns the cases of an eval, in order.
func Cases(ctx context.Context, q store.Queries, evalID string) ([]Case, error) {
	return store.All(ctx, q, store.SingleJSON[Case], `SELECT details FROM eval_cases WHERE eval_id = $1 ORDER BY position`, evalID)
}

// Key is what a case is graded by.
type Key struct {
	Case   Case
	Hidden eval.Change
}

// KeyOf returns the key of a case.
func KeyOf(ctx context.Context, q store.Queries, evalID, caseID string) (Key, error) {
	return store.One(ctx, q, func(k *Key) []any { return []any{store.JSON(&k.Case), store.JSON(&k.Hidden)} },
		`SELECT details, hidden_tests FROM eval_cases WHERE eval_id = $1 AND id = $2`, evalID, caseID)
}

// Replay is a replay with the id, status, reason and last change of its task.
type Replay struct {
	Task   task.Task
	Slot   eval.Slot
	Record eval.Record
}

const selectReplays = `SELECT id, status, reason_code, reason, updated_at, slot, record
	FROM eval_replays JOIN tasks ON tasks.id = task_id `

func replayColumns(r *Replay) []any {
	t := &r.Task
	return []any{&t.ID, &t.Status, &t.Code, &t.Text, store.Millis(&t.UpdatedAt), store.JSON(&r.Slot), store.JSON(&r.Record)}
}

// AddReplay makes a task the replay for a slot. It takes the place of any earlier one there.
func AddReplay(ctx context.Context, tx *store.Tx, evalID, taskID string, slot eval.Slot) error {
	return tx.Exec(ctx, `INSERT INTO eval_replays (task_id, eval_id, slot, record) VALUES ($1, $2, $3, '{}')`,
		taskID, evalID, store.JSON(&slot))
}

// ReplayOf returns the replay that a task is.
func ReplayOf(ctx context.Context, q store.Queries, taskID string) (Replay, error) {
	return store.One(ctx, q, replayColumns, selectReplays+`WHERE task_id = $1`, taskID)
}

// EditRecord changes what is noted of a replay.
func EditRecord(ctx context.Context, tx *store.Tx, taskID string, edit func(*eval.Record)) error {
	replay, err := ReplayOf(ctx, tx.Queries, taskID)
	if err != nil {
		return err
	}
	edit(&replay.Record)
	return tx.Exec(ctx, `UPDATE eval_replays SET record = $2 WHERE task_id = $1`, taskID, store.JSON(&replay.Record))
}

// Replays returns every replay of an eval, oldest first. That includes those whose place a later one has taken.
func Replays(ctx context.Context, q store.Queries, evalID string) ([]Replay, error) {
	return store.All(ctx, q, replayColumns, selectReplays+`WHERE eval_id = $1 ORDER BY number`, evalID)
}

// Calls returns what each agent call of an eval has used and reserved. A subtask's call has the id of its parent.
func Calls(ctx context.Context, q store.Queries, evalID string) ([]store.AgentCall, error) {
	return store.All(ctx, q, func(c *store.AgentCall) []any {
		u := &c.Usage
		return []any{
			&c.TaskID, &u.InputTokens, &u.CachedTokens, &u.OutputTokens, &u.CostUSD, &u.CostKnown, &u.CostEstimated,
			&c.ReservedUSD,
		}
	}, `SELECT replay, input_tokens, cached_tokens, output_tokens, cost_usd, cost_known, cost_estimated, reserved_usd
		FROM agent_calls JOIN (
			SELECT task_id AS caller, task_id AS replay FROM eval_replays WHERE eval_id = $1
			UNION ALL SELECT id, parent FROM tasks JOIN eval_replays ON task_id = parent WHERE eval_id = $1 AND parent <> ''
		) AS callers ON caller = agent_calls.task_id`, evalID)
}
