package store

import (
	"cmp"
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// AgentCall is what one call to an agent has used. It is stored as the call
// begins and kept current, so that a crash cannot hide what was spent.
type AgentCall struct {
	ID                   int64
	TaskID               string
	Role, Adapter, Model string
	Usage                agent.Usage
	// ReservedUSD is the call's share of the daily budgets, until it ends.
	ReservedUSD float64
	// EndedAt is the last sign of life of a call that has not ended.
	EndedAt time.Time
}

const agentCallColumnNames = `id, task_id, role, adapter, model, input_tokens, cached_tokens, output_tokens,
	cost_usd, cost_known, cost_estimated, reserved_usd, ended_at`

func agentCallColumns(c *AgentCall) []any {
	u := &c.Usage
	return []any{
		&c.ID, &c.TaskID, &c.Role, &c.Adapter, &c.Model, &u.InputTokens, &u.CachedTokens, &u.OutputTokens,
		&u.CostUSD, &u.CostKnown, &u.CostEstimated, &c.ReservedUSD,
		Millis(&c.EndedAt),
	}
}

// AddAgentCall records the beginning of a call, and sets its ID.
func (tx *Tx) AddAgentCall(ctx context.Context, call *AgentCall) error {
	id, err := tx.Next(ctx, "agent call")
	if err != nil {
		return err
	}
	call.ID = id
	return tx.Exec(ctx, `INSERT INTO agent_calls (`+agentCallColumnNames+`) VALUES (`+placeholders(13)+`)`,
		agentCallColumns(call)...)
}

// SaveAgentCall stores what a call has used.
func (tx *Tx) SaveAgentCall(ctx context.Context, call AgentCall) error {
	return tx.Exec(ctx, `UPDATE agent_calls SET (`+agentCallColumnNames+`) = (`+placeholders(13)+`) WHERE id = $1`,
		agentCallColumns(&call)...)
}

// DropAgentCall forgets a call that never reached a model.
func (tx *Tx) DropAgentCall(ctx context.Context, id int64) error {
	return tx.Exec(ctx, `DELETE FROM agent_calls WHERE id = $1`, id)
}

// EndAgentCalls ends the calls that a task's driver left open, which releases their share of the budgets.
func (tx *Tx) EndAgentCalls(ctx context.Context, taskID string) error {
	return tx.Exec(ctx, `UPDATE agent_calls SET reserved_usd = 0 WHERE task_id = $1 AND reserved_usd > 0`, taskID)
}

// AgentCalls returns the calls of a task and of its subtasks, oldest first.
func (q Queries) AgentCalls(ctx context.Context, taskID string) ([]AgentCall, error) {
	return All(ctx, q, agentCallColumns, `SELECT `+agentCallColumnNames+` FROM agent_calls
		WHERE task_id IN (SELECT id FROM tasks WHERE id = $1 OR parent = $1) ORDER BY id`, taskID)
}

// BudgetUse returns what a task has used of its current budget.
func (q Queries) BudgetUse(ctx context.Context, t *Task) (agent.Usage, error) {
	calls, err := q.BudgetCalls(ctx, t)
	return TotalUsage(calls), err
}

// BudgetCalls returns the calls that count against a task's current budget, oldest first.
func (q Queries) BudgetCalls(ctx context.Context, t *Task) ([]AgentCall, error) {
	return All(ctx, q, agentCallColumns, `SELECT `+agentCallColumnNames+` FROM agent_calls
		WHERE task_id IN (SELECT id FROM tasks WHERE id IN ($1, $2) OR parent = $2 UNION SELECT id FROM operations
		WHERE root = $2) AND id > $3 ORDER BY id`,
		t.ID, cmp.Or(t.Progress.SharesBudgetWith, t.ID), t.Progress.BudgetAfterCall)
}

// ProjectCall is a call with the name of its task's project.
type ProjectCall struct {
	AgentCall
	Project string
}

// AgentCallsSince returns the calls that ended at or after since, the chat's too, oldest first.
func (q Queries) AgentCallsSince(ctx context.Context, since time.Time) ([]ProjectCall, error) {
	return All(ctx, q, func(c *ProjectCall) []any { return append(agentCallColumns(&c.AgentCall), &c.Project) },
		`SELECT `+agentCallColumnNames+`, project FROM `+everyCall+` WHERE ended_at >= $1 ORDER BY ended_at`,
		Millis(&since))
}

// SpendsOfDay returns all that counts against the daily budgets at now.
func (q Queries) SpendsOfDay(ctx context.Context, now time.Time) ([]ratelimit.Spend, error) {
	since := now.Add(-ratelimit.Day)
	return All(ctx, q, func(s *ratelimit.Spend) []any { return []any{Millis(&s.At), &s.Project, &s.USD, &s.ReservedUSD} },
		`SELECT ended_at, path, cost_usd, reserved_usd FROM agent_calls JOIN tasks ON tasks.id = task_id
		WHERE ended_at >= $1 AND (cost_usd > 0 OR reserved_usd > 0)
		UNION ALL
		SELECT ended_at, path, cost_usd, CASE WHEN reserved_until > $2 THEN reserved_usd ELSE 0 END FROM chat_calls
		WHERE ended_at >= $1 AND (cost_usd > 0 OR (reserved_usd > 0 AND reserved_until > $2))`,
		Millis(&since), Millis(&now))
}

// ProjectsWithUnpricedCalls returns the paths of the projects with a call since the given time whose cost is not known.
func (q Queries) ProjectsWithUnpricedCalls(ctx context.Context, since time.Time) ([]string, error) {
	return All(ctx, q, Single[string], `SELECT path FROM agent_calls JOIN tasks ON tasks.id = task_id
		WHERE ended_at >= $1 AND NOT cost_known
		UNION SELECT path FROM chat_calls WHERE ended_at >= $1 AND NOT cost_known`, Millis(&since))
}

// TotalUsage adds up calls.
func TotalUsage(calls []AgentCall) agent.Usage {
	total := agent.Usage{CostKnown: true}
	for _, call := range calls {
		total = total.Plus(call.Usage)
	}
	return total
}
